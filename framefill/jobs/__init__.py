"""Whole jobs: the pipeline from file to file, in one piece or in chunks."""
