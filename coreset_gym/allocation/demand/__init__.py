"""Where the tasks of an episode come from, if the kernel does not draw them."""
