"""Numba's kernels, their cache, and SIMD vectors for them."""
