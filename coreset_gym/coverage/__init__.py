"""Robots that cover moving clients."""
