"""Reruns the experiments of both theses: ``python -m experiments --help``."""
