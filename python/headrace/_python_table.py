"""The rows of a Python object, as the native library refers to them."""

import copy
import itertools
import zlib
from collections.abc import Mapping
from typing import Any

from . import _native, _values
from ._errors import ArgumentError, ArgumentTypeError

_numbers = itertools.count()


class PythonTable:
    def __init__(self, rows: Any) -> None:
        if not (hasattr(rows, "__len__") and hasattr(rows, "__getitem__")):
            raise ArgumentTypeError(
                f"from_python needs __len__ and __getitem__, which {type(rows).__name__} lacks"
            )
        self.rows = rows
        self.number = next(_numbers)
        self.name = f"{type(rows).__name__}.__getitem__"
        size = len(rows)
        if size == 0:
            raise ArgumentError("from_python needs at least one row, to learn the columns from")
        first = _values.to_columns(_stand_in(rows)[0])
        self.keys = list(first)
        fingerprint = zlib.crc32(repr((type(rows).__name__, self.keys)).encode())
        self.columns = [
            _native.Column.of_host(
                name, _values.field_of(name, value)._to_native(), size, self.number, i, fingerprint
            )
            for i, (name, value) in enumerate(first.items())
        ]

    def read(self, row: int) -> list[Any]:
        item = self.rows[row]
        if type(item) is tuple and self.keys[0] == "_0" and len(item) == len(self.keys):
            return list(item)
        columns = _values.to_columns(item)
        if columns.keys() != set(self.keys):
            raise ValueError(f"it has the columns {list(columns)}, but row 0 has {self.keys}")
        return [columns[key] for key in self.keys]


def _stand_in(rows: Any) -> Any:
    """A shallow copy to read the first row from, if the object is a plain one.

    Data sets often open a file or a database at their first read, and keep it. That should happen
    on the thread or in the process that goes on to use it.
    """
    plain = hasattr(rows, "__dict__") and not isinstance(rows, (Mapping, list, tuple))
    special = ("__del__", "__copy__", "__setstate__", "__getattr__", "__array__")
    if not plain or any(hasattr(type(rows), name) for name in special):
        return rows
    try:
        return copy.copy(rows)
    except Exception:  # An object may refuse in any way.
        return rows


def resolve(
    columns: dict[str, Any],
    tables: Mapping[int, PythonTable],
    known: Mapping[tuple[int, int], list[Any]] | None = None,
) -> None:
    """Replaces each reference to a table with its value. A row is read once for all its columns.

    `known` has the rows that are read already, by table and row.
    """
    read = dict(known or {})
    for name, value in columns.items():
        if type(value) is _native.HostRow:
            place = (value.table, value.row)
            if place not in read:
                read[place] = tables[value.table].read(value.row)
            columns[name] = read[place][value.key]
