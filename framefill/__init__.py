"""Video frame interpolation by Local Quadrature Reconstruction."""
