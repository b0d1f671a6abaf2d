"""Reading packed files: their stored format, and rebuilding the frames that were dropped."""

ATTACHMENT = "framefill.latents"  # the name of the bitstream in a packed file
