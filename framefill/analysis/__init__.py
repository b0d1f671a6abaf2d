"""What the frames of a stream are to each other: cuts, repeats and segments."""
