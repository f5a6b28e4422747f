"""The paper's method, in its order: descriptions, anonymization, generation, and what the model reads."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
