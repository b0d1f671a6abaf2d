"""Exact timelines: which frames are wanted, and from which source frames."""
