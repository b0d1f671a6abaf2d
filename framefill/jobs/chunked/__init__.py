"""Long jobs: made in chunks, here or on a cluster, and carried on after a stop."""
