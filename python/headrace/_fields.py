"""What a column holds."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _arguments, _native
from ._errors import ArgumentTypeError

MODES = ("L", "LA", "RGB", "RGBA")  # By the number of channels, from 1.


class Field:
    """The base of the classes that describe a column."""

    def _to_native(self) -> _native.Field:
        raise NotImplementedError


@dataclass(frozen=True)
class Image(Field):
    """Images. Files are decoded to `mode` ("RGB" or "L"), and turned upright if `orient` is set."""

    mode: str = "RGB"
    orient: bool = True

    def __post_init__(self) -> None:
        _arguments.choice("mode", self.mode, MODES)

    def _to_native(self) -> _native.Field:
        return _native.Field.image(MODES.index(self.mode) + 1, bool(self.orient))


@dataclass(frozen=True, repr=False)
class ClassLabel(Field):
    """An int64 that stands for one of `names`."""

    names: Sequence[str]

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", [str(name) for name in self.names])

    def __repr__(self) -> str:
        shown = ", ".join(map(repr, self.names[:5]))
        more = f", ... {len(self.names)} in all" if len(self.names) > 5 else ""
        return f"ClassLabel(names=[{shown}{more}])"

    def _to_native(self) -> _native.Field:
        return _native.Field.class_label(self.names)


@dataclass(frozen=True)
class Tensor(Field):
    """Arrays. `shape` has None for a ragged axis, and is () for a number."""

    dtype: Any
    shape: Sequence[int | None] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "dtype", np.dtype(self.dtype).name)
        object.__setattr__(self, "shape", tuple(self.shape))

    def _to_native(self) -> _native.Field:
        return _native.Field.tensor(self.dtype, [-1 if n is None else n for n in self.shape])


@dataclass(frozen=True)
class Text(Field):
    """Strings."""

    def _to_native(self) -> _native.Field:
        return _native.Field.text()


@dataclass(frozen=True)
class Bytes(Field):
    """Byte strings."""

    def _to_native(self) -> _native.Field:
        return _native.Field.bytes()


@dataclass(frozen=True)
class Json(Field):
    """Values that JSON can hold. A batch holds them as a list."""

    def _to_native(self) -> _native.Field:
        return _native.Field.json()


@dataclass(frozen=True)
class Boxes(Field):
    """N x 4 float32, in pixels of the upright image, as "xyxy", "xywh" or "cxcywh"."""

    format: str = "xyxy"

    def __post_init__(self) -> None:
        self._to_native()

    def _to_native(self) -> _native.Field:
        return _native.Field.boxes(str(self.format))


@dataclass(frozen=True)
class Mask(Field):
    """Height x width, or one of those for each object."""

    dtype: Any = "uint8"

    def __post_init__(self) -> None:
        object.__setattr__(self, "dtype", np.dtype(self.dtype).name)

    def _to_native(self) -> _native.Field:
        return _native.Field.mask(self.dtype)


@dataclass(frozen=True)
class Keypoints(Field):
    """Points x (x, y) or (x, y, visibility) as float32, or one of those for each object.

    A flip swaps the points whose `names` differ only in left and right, or in an "l" and an "r" at
    the start or after a final "_".
    """

    names: Sequence[str] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "names", tuple(_arguments.names("names", self.names)))

    def _to_native(self) -> _native.Field:
        return _native.Field.keypoints(list(self.names))


@dataclass(frozen=True)
class Object(Field):
    """Other Python values, which must pickle. A batch holds them as a list."""

    def _to_native(self) -> _native.Field:
        return _native.Field.object()


def checked_schema(schema: Any) -> dict[str, Field]:
    if not isinstance(schema, Mapping):
        raise ArgumentTypeError(f"schema must be a dict of fields by column, not {schema!r}")
    for name, field in schema.items():
        if not isinstance(name, str) or not isinstance(field, Field):
            raise ArgumentTypeError(
                f"schema[{name!r}] must be a named field such as Image(), not {field!r}"
            )
    return dict(schema)


def from_native(field: _native.Field) -> Field:
    match field.kind:
        case _native.FieldKind.IMAGE:
            return Image(MODES[field.channels - 1], field.orient)
        case _native.FieldKind.CLASS_LABEL:
            return ClassLabel(field.names)
        case _native.FieldKind.TENSOR:
            return Tensor(field.dtype, [None if n < 0 else n for n in field.shape])
        case _native.FieldKind.TEXT:
            return Text()
        case _native.FieldKind.BYTES:
            return Bytes()
        case _native.FieldKind.JSON:
            return Json()
        case _native.FieldKind.BOXES:
            return Boxes(field.format)
        case _native.FieldKind.MASK:
            return Mask(field.dtype)
        case _native.FieldKind.KEYPOINTS:
            return Keypoints(field.names)
    return Object()
