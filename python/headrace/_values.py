"""Python's values as cells, and its rows as named columns."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _pillow
from ._errors import ArgumentError, ArgumentTypeError
from ._fields import MODES, Boxes, Bytes, Field, Image, Keypoints, Mask, Object, Tensor, Text

# The column of a row that is a bare value. Those of a tuple are "_0", "_1" and so on.
BARE = "_"
_EXACT = np.float64(2**53)  # From here on, a float64 skips integers.
_PLAIN = frozenset((int, float, bool, str, bytes, type(None)))


def to_columns(row: Any) -> dict[str, Any]:
    if isinstance(row, Mapping):
        if not all(isinstance(name, str) for name in row):
            raise ArgumentTypeError(f"the keys of a sample must be strings, not {list(row)}")
        return dict(row)
    if isinstance(row, (tuple, list)):
        return {f"_{i}": value for i, value in enumerate(row)}
    return {BARE: row}


def to_row(columns: dict[str, Any]) -> Any:
    """Undoes `to_columns`. An "index" after the columns of a tuple joins it."""
    if "_0" not in columns and BARE not in columns:
        return columns
    names = [name for name in columns if name != "index"]
    if names == [BARE] and len(columns) == 1:
        return columns[BARE]
    if names in ([BARE], [f"_{i}" for i in range(len(names))]):
        return tuple(columns.values())
    return columns


def to_cell(value: Any) -> Any:
    """Makes a NumPy array of anything that is one in all but name."""
    if type(value) in _PLAIN:
        return value
    if isinstance(value, np.ndarray):
        return value if value.dtype.isnative else value.astype(value.dtype.newbyteorder("="))
    if isinstance(value, np.generic):
        return value.item() if isinstance(value, (str, bytes)) else np.asarray(value)
    if _pillow.is_image(value):
        return to_cell(_pillow.to_array(value))
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(value, torch.Tensor):
        return value.numpy(force=True)
    return value


def has_image_shape(shape: tuple[int | None, ...]) -> bool:
    return len(shape) == 3 and shape[2] in range(1, len(MODES) + 1)


def is_image(name: str, value: Any) -> bool:
    """Whether a value that Python code supplies is taken for an image."""
    if isinstance(value, np.ndarray):
        return name == "image" and value.dtype == np.uint8 and has_image_shape(value.shape)
    return _pillow.is_image(value)


def field_of(name: str, value: Any) -> Field:
    """Describes a column from one value, so every axis of an array may be ragged."""
    cell = to_cell(value)
    if is_image(name, value):
        return Image(MODES[cell.shape[2] - 1])
    if (kind := type(value)).__module__.startswith("torchvision.tv_tensors"):
        if kind.__name__ == "BoundingBoxes" and np.shape(cell)[-1] == 4:
            return Boxes(value.format.name.lower())
        if kind.__name__ in ("Mask", "KeyPoints"):
            return Mask(cell.dtype) if kind.__name__ == "Mask" else Keypoints()
    if isinstance(cell, (int, float, np.ndarray)) and _is_numeric(np.asarray(cell)):
        return Tensor(np.asarray(cell).dtype, [None] * np.ndim(cell))
    if isinstance(cell, str):
        return Text()
    return Bytes() if isinstance(cell, bytes) else Object()


def _is_numeric(array: np.ndarray[Any, Any]) -> bool:
    return array.dtype.kind in "biuf"


def stack_if_alike(values: list[Any]) -> Any:
    """Numbers, or arrays of one shape, as one array of a type that holds them all."""
    alike = bool(values) and all(
        isinstance(value, (int, float, np.generic, np.ndarray))
        and _is_numeric(np.asarray(value))
        and np.shape(value) == np.shape(values[0])
        for value in values
    )
    return _exact_array(values) if alike else values


def _exact_array(numbers: Any) -> Any:
    """An array, or the list itself if no one type holds all its integers exactly."""
    array = np.array(numbers)
    small = _is_numeric(array) and (array.dtype.kind != "f" or not np.any(abs(array) >= _EXACT))
    exact = small or (_is_numeric(array) and holds_exactly(array.dtype, numbers))
    return array if exact else list(numbers)


def holds_exactly(dtype: np.dtype[Any], cells: Iterable[Any]) -> bool:
    """False if the type that NumPy finds for some numbers would round an integer among them."""
    integers = (each for each in map(np.asarray, cells) if each.dtype.kind in "iu")
    return dtype.kind != "f" or not any(np.any(abs(each * 1.0) >= _EXACT) for each in integers)


def whole_column(name: str, values: Any) -> Any:
    """Checks that it is one. Arrow's nulls, which NumPy would make NaN, become None."""
    if isinstance(values, (str, bytes, Mapping, set)) or not hasattr(values, "__len__"):
        raise ArgumentTypeError(
            f"column {name!r} must be an array or a list, not {type(values).__name__}"
        )
    if hasattr(values, "to_pylist") and hasattr(values, "null_count"):
        return values.to_pylist() if values.null_count else values.to_numpy(False)
    return values


def column_values(name: str, values: Any) -> Any:
    """A whole column as an array of numbers, without a copy if it is one, or as a list of cells."""
    values = whole_column(name, values)
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ArgumentError(
            f"column {name!r} has masked values; fill them, or give a list with None"
        )
    if hasattr(values, "__array__"):
        array = to_cell(np.asarray(values))
        if array.ndim == 0:
            raise ArgumentError(f"column {name!r} must have an axis of rows, but is one number")
        if _is_numeric(array):
            fits = array.flags.aligned and all(step % array.itemsize == 0 for step in array.strides)
            return array if fits else array.copy()
        if array.dtype.kind not in "OSUT":
            raise ArgumentTypeError(f"column {name!r} has the unsupported dtype {array.dtype}")
        values = array.tolist()
    if set(map(type, values)) <= {int, float, bool}:
        return _exact_array(values)
    return stack_if_alike([_listed_cell(value) for value in values])


def _listed_cell(value: Any) -> Any:
    if isinstance(value, (list, tuple)):
        return stack_if_alike([_listed_cell(item) for item in value]) if value else np.empty(0)
    return to_cell(value)
