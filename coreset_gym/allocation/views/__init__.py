"""What a robot sees, and what it may do."""
