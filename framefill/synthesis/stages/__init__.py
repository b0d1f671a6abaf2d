"""The stages that improve on the draft. `framefill.methods.STAGES` lists them."""
