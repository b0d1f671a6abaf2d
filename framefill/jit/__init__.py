"""Kernels: functions that Numba compiles once, and that later runs load without it."""
