"""All that touches Numba's internals, and nothing else."""
