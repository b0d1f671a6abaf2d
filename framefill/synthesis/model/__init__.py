"""A network that the user brings. Only `rife`, `weights` and `runner` need PyTorch, and they are imported late."""
