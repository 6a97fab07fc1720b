"""Edits, lists, checks and tidies the versions of a native data set."""

import datetime
from typing import Any

from numpy.typing import ArrayLike

from . import _arguments, _fields, _native, _values, _writer
from ._arguments import PathLike
from ._cells import Cells
from ._columns import make_column
from ._storage import Place, Storage
from ._terminal import ProgressBar

_EPOCH = datetime.datetime.fromtimestamp(0, datetime.timezone.utc)


def delete_rows(
    path: PathLike, indices: ArrayLike, *, version: int | None = None, storage: Storage = None
) -> int:
    """Commits a version without these rows, and returns its number.

    `indices` count the rows of `version`, which is the newest by default. If anything but an append
    has been committed since, it raises ConflictError.
    """
    rows = _arguments.rows(indices, "delete_rows")
    return _native.delete_rows(Place(path, storage).native, rows, _version(version))


def add_column(
    path: PathLike,
    name: str,
    values: Any,
    *,
    field: _fields.Field | None = None,
    compression: _writer.Codec | None = None,
    version: int | None = None,
    storage: Storage = None,
) -> int:
    """Commits a version with one more column, and returns its number.

    `values` has one for each row of `version`, as for `delete_rows`. Rows that were appended since
    get missing values. By default `field` follows from the values.
    """
    if field is None:
        field = _fields.from_native(make_column(name, _values.column_values(name, values)).field)
        field = _fields.Json() if isinstance(field, _fields.Object) else field
    (column,) = _writer.column_specs(_fields.checked_schema({name: field}), compression)
    cells = Cells(name, column.field).many(values)
    return _native.add_column(Place(path, storage).native, column, cells, _version(version))


def history(path: PathLike, *, storage: Storage = None) -> list[dict[str, Any]]:
    """For each version, the oldest first: its version, id, operation, time, rows and dropped."""
    return [
        {
            "version": commit.version,
            "id": commit.id,
            "operation": commit.operation,
            "time": (_EPOCH + datetime.timedelta(microseconds=commit.time)).isoformat(),
            "rows": commit.rows,
            "dropped": commit.dropped,
        }
        for commit in _native.history(Place(path, storage).native)
    ]


def gc(path: PathLike, *, keep: int | None = None, storage: Storage = None) -> dict[str, int]:
    """Removes the files that no version and no running writer needs.

    With `keep`, it first drops all but that many of the newest versions. Returns the numbers of
    versions, files and bytes that went.
    """
    count = None if keep is None else _arguments.integer("keep", keep, 1, 2**62)
    versions, files, size = _native.collect_garbage(Place(path, storage).native, count)
    return {"versions": versions, "files": files, "bytes": size}


def verify(path: PathLike, *, version: int | None = None, storage: Storage = None) -> list[str]:
    """Checks every byte of one version, or of all. Returns a line for each damaged file."""
    with ProgressBar("verify") as bar:
        return _native.verify(Place(path, storage).native, _version(version), bar.show)


def _version(version: int | None) -> int | None:
    return None if version is None else _arguments.integer("version", version, 1, 2**62)
