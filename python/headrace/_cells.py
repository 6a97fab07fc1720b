"""Gives users' values the exact types that their fields store. The library checks their shapes."""

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _fields, _native, _pillow, _values
from ._errors import ArgumentError, NotFoundError


class Cells:
    """For one column."""

    def __init__(self, name: str, field: _native.Field) -> None:
        self.name = name
        self._field = _fields.from_native(field)
        self._dtype = np.dtype(field.dtype)
        self._shape = field.shape
        self._classes = {text: number for number, text in enumerate(field.names)}
        by_kind: dict[type, Callable[[Any], Any]] = {
            _fields.Image: self._image,
            _fields.ClassLabel: self._label,
            _fields.Text: _text,
            _fields.Bytes: _bytes,
            _fields.Json: _json,
        }
        self._convert: Callable[[Any], Any] = by_kind.get(type(self._field)) or self._array

    def one(self, value: Any) -> Any:
        try:
            return None if value is None else self._convert(value)
        except FileNotFoundError as error:
            raise NotFoundError(f"column {self.name!r}: no such file: {error.filename}") from None
        except (OSError, OverflowError, RecursionError, TypeError, ValueError) as error:
            raise ArgumentError(f"column {self.name!r}: {error}") from None

    def many(self, values: Any) -> Any:
        """A list of cells, or one array of them."""
        values = _values.whole_column(self.name, values)
        if isinstance(values, np.ma.MaskedArray) and values.ndim == 1:
            values = values.tolist()
        numeric = self._convert in (self._array, self._label)
        if numeric and isinstance(values, (list, range)) and set(map(type, values)) <= {int, float}:
            values = _values.column_values(self.name, values) if values else values
        if (
            not numeric
            or not hasattr(values, "__array__")
            or np.asarray(values).dtype.kind in "OUT"
        ):
            return [self.one(value) for value in values]
        try:
            return _exactly(values, self._dtype)
        except ValueError as error:
            raise ArgumentError(f"column {self.name!r}: {error}") from None

    def _array(self, value: Any) -> NDArray[Any]:
        array = _exactly(value, self._dtype)
        if array.shape == (0,) and len(self._shape) > 1:  # An empty list has no other axes.
            last = 2 if isinstance(self._field, _fields.Keypoints) else max(self._shape[-1], 0)
            return array.reshape(0, *(max(extent, 0) for extent in self._shape[1:-1]), last)
        return array

    def _label(self, value: Any) -> Any:
        if not isinstance(value, str):
            return value if type(value) is int and abs(value) < 2**63 else self._array(value)
        if value not in self._classes:
            raise ValueError(f"it has no class {value!r}")
        return self._classes[value]

    def _image(self, value: Any) -> Any:
        if isinstance(value, (bytes, bytearray, memoryview)):
            return bytes(value)
        if isinstance(value, (str, os.PathLike)):
            return Path(value).read_bytes()
        assert isinstance(self._field, _fields.Image)
        if _pillow.is_image(value) and value.mode != "F" and not value.mode.startswith("I"):
            value = value.convert(self._field.mode)
        array = np.asarray(_values.to_cell(value))
        if array.dtype != np.uint8:
            raise ValueError(f"an image is bytes, a path or an array of uint8, not {array.dtype}")
        array = array[..., None] if array.ndim == 2 else array
        if array.ndim == 3 and array.shape[2] == 1 and self._field.mode == "RGB":
            array = array.repeat(3, axis=2)
        return np.ascontiguousarray(array)


def _exactly(value: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Floats may be rounded to narrower floats. Any other change of a number is an error."""
    if np.ma.is_masked(value):
        raise ValueError("it has masked numbers; give None for a missing value")
    array = np.asarray(_values.to_cell(value), order="C")
    if array.dtype == dtype:
        return array if array.flags.aligned else array.copy()
    if array.dtype.kind not in "biuf":
        raise ValueError(f"it holds {dtype}, not {type(value).__name__} of {array.dtype}")
    with np.errstate(all="ignore"):
        result = array.astype(dtype)
        if array.dtype.kind == "f" and dtype.kind == "f":
            changed = np.isinf(result) != np.isinf(array)
        else:
            changed = (result.astype(array.dtype) != array) | (result != array)
    if changed.any():
        raise ValueError(f"{dtype} cannot hold {array[changed].flat[0]}")
    return result


def _text(value: Any) -> str:
    if not isinstance(value, str):
        raise TypeError(f"it holds text, not {type(value).__name__}")
    return value


def _bytes(value: Any) -> bytes:
    if not isinstance(value, (bytes, bytearray, memoryview)):
        raise TypeError(f"it holds bytes, not {type(value).__name__}")
    return bytes(value)


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), allow_nan=False, default=_plain)


def _plain(value: Any) -> Any:
    if not isinstance(value, (np.ndarray, np.generic)):
        raise TypeError(f"JSON cannot hold {type(value).__name__}")
    return value.tolist()
