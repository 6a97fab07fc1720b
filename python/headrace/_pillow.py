"""Images to and from Pillow, which is optional."""

import io
import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arguments, _native
from ._errors import Error

# Not all that Pillow knows: it hands some formats to other programs.
_FORMATS = ["BMP", "GIF", "TIFF", "PPM", "AVIF"]
_ORIENTATION = 0x0112
# Pillow turns some formats upright as it loads them, and drops the tag. These undo that.
_TURN_BACK = {
    2: "FLIP_LEFT_RIGHT",
    3: "ROTATE_180",
    4: "FLIP_TOP_BOTTOM",
    5: "TRANSPOSE",
    6: "ROTATE_90",
    7: "TRANSVERSE",
    8: "ROTATE_270",
}


def decode(data: bytes) -> tuple[NDArray[np.uint8], int] | str:
    """The pixels and EXIF orientation of a format that is not native, or why there are none."""
    try:
        import PIL.Image
    except ImportError:
        return "not a JPEG, PNG or WebP image; other formats need `pip install pillow`"
    PIL.Image.init()
    formats = [name for name in _FORMATS if name in PIL.Image.OPEN]
    try:
        with PIL.Image.open(io.BytesIO(data), formats=formats) as image:
            _native.check_image_size(*image.size)
            tag: Any = image.getexif().get(_ORIENTATION)
            orientation = int(tag) if tag in _TURN_BACK else 1
            image.load()
            if orientation != 1 and _ORIENTATION not in image.getexif():  # As for a TIFF.
                stored = image.transpose(PIL.Image.Transpose[_TURN_BACK[orientation]])
                return _to_8_bits(stored), orientation
            return _to_8_bits(image), orientation
    except PIL.UnidentifiedImageError:
        return f"not an image in a known format (JPEG, PNG, WebP, {', '.join(formats)})"
    except MemoryError:
        raise
    except Error as error:
        return str(error)
    except Exception as error:  # Pillow's decoders raise many kinds.
        return f"cannot decode the image: {error}"


def _to_8_bits(image: Any) -> NDArray[np.uint8]:
    if image.mode.startswith("I;16") or (image.mode == "I" and image.format == "PPM"):
        return np.asarray(np.asarray(image) >> 8, np.uint8)[..., None]
    if image.mode in ("I", "F"):
        raise ValueError("its 32-bit samples have no fixed range to scale to 8 bits")
    return np.asarray(image.convert("RGB"))


def is_image(value: object) -> bool:
    module = sys.modules.get("PIL.Image")
    return module is not None and isinstance(value, module.Image)


def to_array(image: Any) -> NDArray[Any]:
    """Height x width x channels. Palettes and other colour spaces become RGB."""
    if image.mode == "1":
        image = image.convert("L")
    elif image.mode not in ("RGB", "L", "RGBA", "LA", "F") and not image.mode.startswith("I"):
        image = image.convert("RGB")
    array = np.asarray(image)
    return array if array.ndim == 3 else array[..., None]


def from_array(array: NDArray[Any]) -> Any:
    module = _arguments.require("PIL.Image", "T.Pillow", "pillow")
    return module.fromarray(array[..., 0] if array.ndim == 3 and array.shape[2] == 1 else array)


@dataclass(frozen=True)
class Pillow:
    """Hands `function` the image as a Pillow image. It may return one, an array or a tensor."""

    function: Callable[..., Any]

    def __call__(self, image: Any, **options: Any) -> Any:
        return self.function(from_array(image), **options)
