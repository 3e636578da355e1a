"""Statistics: arrays in, Estimates out.

`__init__.pyi` lists the public names. A name's module is loaded when it is first used.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
