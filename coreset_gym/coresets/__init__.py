"""Small sets of points that stand for many."""
