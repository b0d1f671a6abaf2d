"""Motion between frames: the compiled code that measures it and moves pixels along it."""
