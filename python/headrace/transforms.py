"""Transforms. Names, parameters and distributions are those of torchvision v2.

They describe work that a Loader does natively, fused into as few passes over the pixels as can be.
"""

from ._pillow import Pillow
from ._tokenizing import Tokenize, masking_for
from ._transform import CLASSES, Transform

globals().update(CLASSES)
CLASSES["MaskTokens"].for_tokenizer = staticmethod(masking_for)

__all__ = ["Pillow", "Tokenize", "Transform"]
__all__ += CLASSES
