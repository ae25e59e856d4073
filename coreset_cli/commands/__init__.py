"""A file per command, named after it."""
