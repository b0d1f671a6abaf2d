"""Measuring the results: metrics, experiments and their plots."""
