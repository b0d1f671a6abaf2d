"""Compiled kernels: Numba's cache, and SIMD vectors."""
