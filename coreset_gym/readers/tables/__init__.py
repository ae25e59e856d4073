"""A table's cells and headings, and what they can be made to mean."""
