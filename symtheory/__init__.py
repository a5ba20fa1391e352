"""The bias-variance trade-off of symmetry: by formula, by simulation, and from data."""

import lazy_loader

# A script pays only for the libraries that it uses. The public names are listed in `__init__.pyi`.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
