"""The stages that improve on the draft. `framefill.settings.methods.STAGES` lists them."""
