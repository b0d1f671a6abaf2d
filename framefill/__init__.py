"""Video frame interpolation by Local Quadrature Reconstruction.

The public names, which `__init__.pyi` lists, load on first use, so that the command starts quickly.
"""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
