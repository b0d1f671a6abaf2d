"""TIFF images of any sample type, in a folder or as the pages of a stack."""
