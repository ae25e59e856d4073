"""Writing files safely, and the cache of slow results."""
