"""`framefill ui`: a server on this computer, and in `page/` what the browser shows."""
