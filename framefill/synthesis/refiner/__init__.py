"""The learned stage of `--quality best`: a small network that mends the draft's candidates and weighs their samples."""
