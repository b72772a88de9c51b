"""One memory that many AI agents share."""

import lazy_loader

# The public names are in __init__.pyi. Each is imported on first use, so that the command starts quickly.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
