"""Allocation: robots serve a stream of tasks, perhaps between walls."""
