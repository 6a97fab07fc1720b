"""Arrays that are stored in chunks, with their rows along the first axis."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _native, _values
from .._columns import field_of_array, make_column
from .._errors import DataError
from .._fields import Bytes, Field, Text
from .arrays import of_equal_rows
from .files import blaming

_GROUP_BYTES = 400_000
_MAX_GROUP_BYTES = 4 << 30
# Beside a larger array, one up to this size is read at once, whatever its chunks are.
_MAX_KEPT = 64 << 20


@dataclass
class Array:
    shape: tuple[int, ...]
    dtype: Any  # Of numbers, or `str` or `bytes`.
    chunk_rows: int
    read: Callable[[int, int], Any]  # From a row to another.

    @property
    def row_bytes(self) -> int:
        item = 64 if self.dtype in (str, bytes) else self.dtype.itemsize
        return max(math.prod(self.shape[1:]) * item, 1)

    def field(self, name: str) -> Field:
        if self.dtype in (str, bytes):
            return Text() if self.dtype is str else Bytes()
        return field_of_array(name, self.dtype, self.shape[1:])


def _kept(files: list[dict[str, Array]], name: str) -> _native.Column:
    parts = [file[name].read(0, file[name].shape[0]) for file in files]
    return make_column(name, _values.column_values(name, np.concatenate(parts)))


def table(input: _native.Input, files: list[dict[str, Array]]) -> list[_native.Column]:
    """A group is whole chunks of every array in it, so each chunk is decoded once."""
    paths, first = [file.path for file in input.files], files[0]
    for path, arrays in zip(paths, files, strict=True):
        of_equal_rows({name: array.shape[0] for name, array in arrays.items()}, path)
        if {n: a.field(n) for n, a in arrays.items()} != {n: a.field(n) for n, a in first.items()}:
            raise DataError(f"{path} does not have the arrays of {paths[0]}")
    rows = sum(next(iter(arrays.values())).shape[0] for arrays in files)
    largest = max(first, key=lambda name: first[name].row_bytes)
    names = [n for n in first if n == largest or first[n].row_bytes * rows > _MAX_KEPT]
    row_bytes = sum(first[name].row_bytes for name in names)
    groups: list[tuple[int, int, int]] = []
    for i, arrays in enumerate(files):
        step = math.lcm(*(arrays[name].chunk_rows for name in names))
        if step * row_bytes > _MAX_KEPT:
            step = arrays[largest].chunk_rows
        step *= max(_GROUP_BYTES // (step * row_bytes), 1)
        count = arrays[largest].shape[0]
        if min(step, count) * row_bytes > _MAX_GROUP_BYTES or count // step > 1 << 27:
            raise DataError(
                f"{paths[i]} is past the limit of 4 GiB in a row of chunks, or 2**27 such rows"
            )
        groups += [(i, start, min(start + step, count)) for start in range(0, count, step)]

    def read(group: int, wanted: list[int]) -> list[_native.Column]:
        i, start, end = groups[group]
        with blaming(f"{paths[i]}, in rows {start} to {end},"):
            parts = {names[k]: files[i][names[k]].read(start, end) for k in wanted}
        return [make_column(name, _values.column_values(name, v)) for name, v in parts.items()]

    specs = [(name, first[name].field(name)._to_native(), first[name].row_bytes) for name in names]
    sizes = [(i, end - start) for i, start, end in groups]
    grouped = dict(zip(names, _native.group_columns(input, specs, sizes, read, False), strict=True))
    with blaming(paths[0]):
        return [grouped.get(name) or _kept(files, name) for name in first]
