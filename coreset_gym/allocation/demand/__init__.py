"""Where the tasks of an episode come from: drawn, listed in a file, or from a generator."""
