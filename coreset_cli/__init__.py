"""The coreset-gym command."""
