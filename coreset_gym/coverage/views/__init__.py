"""What policies see: the central observation, and each robot's own view."""
