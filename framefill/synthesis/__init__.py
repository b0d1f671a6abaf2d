"""The methods that make new frames, behind one interface."""
