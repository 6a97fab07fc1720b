"""Image transforms. Names, parameters and distributions are those of torchvision v2.

They describe work that a Loader does natively, fused into one pass over the pixels where it can be.
A size is one number for a square, or (height, width).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _arguments, _native, _pillow
from ._errors import ArgumentError, Error

__all__ = [
    "CenterCrop",
    "Cutout",
    "Normalize",
    "Pillow",
    "RandomCrop",
    "RandomHorizontalFlip",
    "RandomResizedCrop",
    "Resize",
    "ToFloat",
    "Transform",
]

Size = int | Sequence[int]
PerChannel = float | Sequence[float]


class Transform:
    """The base of the native transforms. A bad parameter is an error as soon as one is made."""

    def _to_native(self) -> _native.Transform:
        raise NotImplementedError

    def __post_init__(self) -> None:
        name = type(self).__name__
        try:
            self._to_native()
        except (TypeError, ValueError) as error:
            named = isinstance(error, Error) and str(error).startswith(name)
            raise ArgumentError(str(error) if named else f"{name}: {error}") from None


@dataclass(frozen=True)
class RandomResizedCrop(Transform):
    """Crops a random share `scale` of the area, with an aspect in `ratio`, and resizes it."""

    size: Size
    scale: Sequence[float] = (0.08, 1.0)
    ratio: Sequence[float] = (3 / 4, 4 / 3)
    interpolation: Any = "bilinear"
    antialias: bool = True

    def _to_native(self) -> _native.Transform:
        return _native.random_resized_crop(
            _sides(self.size),
            _range("scale", self.scale),
            _range("ratio", self.ratio),
            _interpolation(self.interpolation, self.antialias),
        )


@dataclass(frozen=True)
class Resize(Transform):
    """Resizes to (height, width). One number sets the shorter side and keeps the aspect ratio,
    unless the longer side would pass `max_size`."""

    size: Size | None
    interpolation: Any = "bilinear"
    max_size: int | None = None
    antialias: bool = True

    def _to_native(self) -> _native.Transform:
        interpolation = _interpolation(self.interpolation, self.antialias)
        limit = None if self.max_size is None else _arguments.integer("max_size", self.max_size, 1)
        if self.size is None or len(_listed(self.size)) == 1:
            shorter = None if self.size is None else _sides(self.size)[0]
            return _native.resize_shorter(shorter, limit, interpolation)
        if limit is not None:
            raise ArgumentError("max_size goes only with a size of one number")
        return _native.resize(_sides(self.size), interpolation)


@dataclass(frozen=True)
class CenterCrop(Transform):
    """Crops the middle. A smaller image is padded with zeros."""

    size: Size

    def _to_native(self) -> _native.Transform:
        return _native.center_crop(_sides(self.size))


@dataclass(frozen=True)
class RandomCrop(Transform):
    """Pads, then crops at a random place.

    `padding` is one number, (left and right, top and bottom) or (left, top, right, bottom).
    `padding_mode` is "constant", which uses `fill`, "edge", "reflect" or "symmetric".
    """

    size: Size
    padding: int | Sequence[int] | None = None
    pad_if_needed: bool = False
    fill: PerChannel = 0
    padding_mode: str = "constant"

    def _to_native(self) -> _native.Transform:
        given = _listed(0 if self.padding is None else self.padding)
        if len(given) not in (1, 2, 4):
            raise ArgumentError(f"padding must be 1, 2 or 4 numbers, not {self.padding!r}")
        padding = [_arguments.integer("padding", side) for side in given] * (4 // len(given))
        modes = _native.PaddingMode.__members__
        mode = modes[_arguments.choice("padding_mode", self.padding_mode, modes)]
        return _native.random_crop(
            _sides(self.size), padding, bool(self.pad_if_needed), _numbers(self.fill), mode
        )


@dataclass(frozen=True)
class RandomHorizontalFlip(Transform):
    """Mirrors left and right with probability `p`."""

    p: float = 0.5

    def _to_native(self) -> _native.Transform:
        return _native.random_horizontal_flip(float(self.p))


@dataclass(frozen=True)
class Cutout(Transform):
    """With probability `p`, sets a rectangle at a random place inside the image to `fill`."""

    size: Size
    fill: PerChannel = 0
    p: float = 1.0

    def _to_native(self) -> _native.Transform:
        return _native.cutout(_sides(self.size), _numbers(self.fill), float(self.p))


@dataclass(frozen=True)
class ToFloat(Transform):
    """Converts to "float32", "float16" or "bfloat16". Integers are scaled to 0..1."""

    dtype: Any = "float32"

    def _to_native(self) -> _native.Transform:
        return _native.to_float(_dtype_name(self.dtype))


@dataclass(frozen=True)
class Normalize(Transform):
    """Does as ToFloat, then subtracts `mean` and divides by `std`, channel by channel."""

    mean: PerChannel
    std: PerChannel
    dtype: Any = "float32"

    def _to_native(self) -> _native.Transform:
        return _native.normalize(_numbers(self.mean), _numbers(self.std), _dtype_name(self.dtype))


@dataclass(frozen=True)
class Pillow:
    """Hands `function` the image as a Pillow image. It may return one, an array or a tensor."""

    function: Callable[..., Any]

    def __call__(self, image: Any, **options: Any) -> Any:
        return self.function(_pillow.from_array(image), **options)


def _listed(value: Any) -> list[Any]:
    return list(np.ravel(value).tolist())


def _sides(size: Size) -> list[int]:
    sides = [_arguments.integer("size", side, 1) for side in _listed(size)]
    if len(sides) not in (1, 2):
        raise ArgumentError(f"size must be one number or (height, width), not {size!r}")
    return sides * (2 // len(sides))


def _numbers(value: PerChannel) -> list[float]:
    return [float(number) for number in _listed(value)]


def _range(name: str, value: Sequence[float]) -> list[float]:
    if len(_listed(value)) != 2:
        raise ArgumentError(f"{name} must be (lowest, highest), not {value!r}")
    return _numbers(value)


def _interpolation(value: Any, antialias: bool) -> _native.Interpolation:
    """From a name, torchvision's InterpolationMode or Pillow's Resampling."""
    if antialias is False:
        raise ArgumentError("resizing always antialiases, as Pillow does")
    name = str(getattr(value, "name", value)).lower()
    name = {"0": "nearest", "2": "bilinear", "3": "bicubic"}.get(name, name)
    known = _native.Interpolation.__members__
    return known[_arguments.choice("interpolation", name, known)]


def _dtype_name(dtype: Any) -> str:
    """From a name, or a dtype of any framework."""
    name = getattr(dtype, "__name__", None) or getattr(dtype, "name", None) or str(dtype)
    return str(name).removeprefix("torch.")
