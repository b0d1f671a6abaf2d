"""The names of the methods and of the stages, which `framefill.synthesis` implements."""

METHODS = ("motion", "lqr", "linear", "blend")
SKIPPABLE = ("grain", "letterbox", "static", "translucent", "second-search", "refiner", "deflicker", "extrapolation")
