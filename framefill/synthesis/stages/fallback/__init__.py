"""Where motion is lost, show the nearer source frame. A viewer forgives a thing that is late, and not one in pieces."""
