"""Small, fast objects, which optical flow loses."""
