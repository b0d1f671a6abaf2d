"""Watching a film while its frames are made."""
