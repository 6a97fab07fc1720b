"""Native columns from values in memory."""

from typing import Any

import numpy as np

from . import _native, _values
from ._fields import MODES, Field, Image, Object, Tensor


def field_of_array(name: str, dtype: Any, shape: tuple[int, ...]) -> Field:
    """`shape` is that of a row."""
    if name == "image" and dtype == np.uint8 and _values.has_image_shape(shape):
        return Image(MODES[shape[2] - 1])
    return Tensor(dtype, shape)


def make_column(name: str, values: Any) -> _native.Column:
    """`values` comes from `column_values`. An array is not copied."""
    if isinstance(values, np.ndarray):
        field = field_of_array(name, values.dtype, values.shape[1:])
        return _native.Column.of_array(name, field._to_native(), values)

    # An empty list has no type of its own.
    present = [cell for cell in values if cell is not None and getattr(cell, "shape", ()) != (0,)]
    fields = {_values.field_of(name, cell) for cell in {_kind(c): c for c in present}.values()}
    field = next(iter(fields)) if len(fields) == 1 else Object()
    tensors = [field for field in fields if isinstance(field, Tensor)]
    if len(tensors) == len(fields) and len({len(tensor.shape) for tensor in tensors}) == 1:
        dtype = np.result_type(*(tensor.dtype for tensor in tensors))
        if _values.holds_exactly(dtype, present):
            values = [None if cell is None else np.asarray(cell, dtype) for cell in values]
            field = Tensor(dtype, tensors[0].shape)
        else:
            field = Object()
    return _native.Column.of_list(name, field._to_native(), values)


def _kind(cell: Any) -> Any:
    """The same for two cells that have the same field."""
    if isinstance(cell, np.ndarray):
        return cell.dtype, cell.ndim, cell.shape[2:3] if _values.has_image_shape(cell.shape) else ()
    return (int, cell >= 2**63, -(2**63) <= cell < 2**64) if type(cell) is int else type(cell)


def typed_column(name: str, field: _native.Field, cells: Any) -> _native.Column:
    """From a list of cells that fit the field, or one array of them."""
    make = _native.Column.of_list if isinstance(cells, list) else _native.Column.of_array
    return make(name, field, cells)
