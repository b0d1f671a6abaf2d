"""The compression round trip: drop frames, store their latents, and rebuild them."""
