"""Design training curricula for recurrent networks, train many seeds, and see what transferred."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
