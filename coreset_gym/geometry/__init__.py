"""Distances, spanning trees, enclosing balls and the projection onto limits."""
