"""All that touches Numba's internals, and nothing else.

Each trick says what it buys, on an AMD EPYC with AVX-512. `benchmarks/compiler_tricks.py` measures
that by switching it off. The processor was busy, so the figures are rough.
"""
