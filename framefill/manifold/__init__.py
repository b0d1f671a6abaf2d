"""The mathematics of both theses, on arrays alone. Import from the modules: this file loads none of them."""
