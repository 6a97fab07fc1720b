"""Petastorm keeps images and arrays as files in binary columns.

Its own schema is a pickle, so their first values tell instead what they are.
"""

from typing import Any

import numpy as np

from .. import _arguments, _native
from .._errors import SampleError
from .._fields import Image, Tensor
from .files import StoreFile, blaming

_SAMPLED = 64


def wrote(file: _native.InputFile) -> bool:
    folder = file.path.rpartition("/")[0]
    while "=" in folder.rpartition("/")[2]:
        folder = folder.rpartition("/")[0]
    notes = file.at(f"{folder}/_common_metadata")
    if notes is None:
        return False
    with blaming(notes.path):
        read_metadata = _arguments.require("pyarrow.parquet", "reading Parquet").read_metadata
        keys = read_metadata(StoreFile(notes)).metadata or {}
    return any(key.startswith(b"dataset-toolkit.unischema") for key in keys)


def decoded(columns: list[_native.Column], options: _native.OpenOptions) -> list[_native.Column]:
    """Images go into the schema of `options`, unless that names them."""
    schema = options.schema
    for i, column in enumerate(columns):
        if column.field.kind != _native.FieldKind.BYTES or column.name in schema:
            continue
        alone = _native.Dataset([column])
        first = alone.slice(0, min(len(alone), _SAMPLED), 1).values(column.name)
        cells = [cell for cell in first if cell is not None]
        if cells and (mode := _image_mode(cells[0])):
            schema[column.name] = Image(mode, orient=False)._to_native()
        elif cells and (field := _array_field(cells)):
            columns[i] = _native.npy_column(column, field._to_native())
    options.schema = schema
    return columns


def _image_mode(data: bytes) -> str | None:
    """A PNG file of 16 bits or with alpha stays bytes, since decoding it would lose some."""
    if data.startswith(b"\xff\xd8"):
        return "RGB"
    return {b"\x08\x00": "L", b"\x08\x02": "RGB"}.get(data[24:26]) if data[1:4] == b"PNG" else None


def _array_field(cells: list[bytes]) -> Tensor | None:
    try:
        arrays = [np.asarray(_array_in(cell)) for cell in cells]
    except SampleError:
        return None
    if len({(array.dtype, array.ndim) for array in arrays}) > 1:
        return None
    extents = zip(*(array.shape for array in arrays), strict=True)
    return Tensor(arrays[0].dtype, [each[0] if len(set(each)) == 1 else None for each in extents])


def _array_in(cell: bytes) -> Any:
    cells = _native.Column.of_list("cell", _native.Field.bytes(), [cell])
    return _native.Dataset([_native.npy_column(cells, _native.Field.object())]).raw(0)["cell"]
