"""A second search, in colour, for what the optical flow has lost. What both frames show must show between them."""
