"""The stages that improve on the draft. `framefill.synthesis.motion` lists them."""
