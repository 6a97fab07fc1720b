"""Writes native data sets row by row."""

import os
import threading
import warnings
from collections.abc import Mapping
from typing import Any, Literal

from . import _arguments, _fields, _native, _values
from ._arguments import PathLike
from ._cells import Cells
from ._errors import ArgumentError, ColumnError
from ._storage import Place, Storage

Codec = Literal["raw", "lz4", "zstd"]
Compression = Codec | Mapping[str, Codec] | None
SHARD_SIZE = "256MiB"


class Writer:
    """Adds rows to a native data set. Get one from `create` or `append`.

    Leaving its `with` block commits, unless by an exception. A row that does not fit the schema is
    refused, and the writer stays usable.
    """

    def __init__(self, native: _native.Writer) -> None:
        self._native: _native.Writer | None = native
        self._lock = threading.Lock()
        self._pending: int | None = None  # The process that has added rows since the last commit.
        columns = native.schema()
        self._cells = {column.name: Cells(column.name, column.field) for column in columns}
        self.schema = {column.name: _fields.from_native(column.field) for column in columns}
        self.version: int | None = None
        """That of the last commit."""

    def __del__(self) -> None:
        if self._native is not None and self._pending == os.getpid():
            warnings.warn("a writer was never closed, so its rows are lost", RuntimeWarning, 1)
        if self._native is not None:
            self._native.abort()  # Which waits for the store without holding up other threads.

    def __enter__(self) -> "Writer":
        return self

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind is None:
            self.close()
        else:
            self.abort()

    def append(self, row: Mapping[str, Any]) -> None:
        """Adds a row, which names every column. None is a missing value."""
        given = self._checked(row)
        cells = [column.one(given[name]) for name, column in self._cells.items()]
        with self._lock:
            self._open().add_row(cells)
            self._pending = os.getpid()

    def extend(self, columns: Mapping[str, Any]) -> None:
        """Adds the rows of an array or a list for each column: all of them, or none."""
        given = self._checked(columns)
        cells = [column.many(given[name]) for name, column in self._cells.items()]
        with self._lock:
            self._open().add_rows(cells)
            self._pending = os.getpid()

    def commit(self) -> int:
        """Makes the rows so far a version, and returns its number. The writer stays open."""
        with self._lock:
            self.version = self._open().commit()
            self._pending = None
            return self.version

    def close(self) -> None:
        """Commits, and ends the writer."""
        try:
            if self._native is not None:
                self.commit()
        finally:
            self.abort()

    def abort(self) -> None:
        """Discards the rows that are not committed, and ends the writer."""
        with self._lock:
            if self._native is not None:
                self._native.abort()
            self._native = None

    def _open(self) -> _native.Writer:
        if self._native is None:
            raise ArgumentError("the writer is closed")
        return self._native

    def _checked(self, row: Any) -> Mapping[str, Any]:
        given = row if type(row) is dict else _values.to_columns(row)
        if given.keys() != self._cells.keys():
            for name in given:
                if name not in self._cells:
                    raise ColumnError(
                        f"no column {name!r}; the columns are {', '.join(self._cells)}"
                    )
            absent = next(name for name in self._cells if name not in given)
            raise ColumnError(f"column {absent!r} is not given; None is a missing value")
        return given


def create(
    path: PathLike,
    schema: Mapping[str, _fields.Field],
    *,
    compression: Compression = None,
    seek_points: bool = True,
    shard_size: int | str = SHARD_SIZE,
    storage: Storage = None,
) -> Writer:
    """Starts a native data set at a path that holds nothing.

    Args:
        path: A new or empty folder, on a disk or on S3.
        schema: The field of each column.
        compression: "raw", "lz4" or "zstd", or a dict of those by column. Image files are stored
            as they are.
        seek_points: Whether to check each JPEG to its end and store its seek points.
        shard_size: The bytes after which a new file is begun.
        storage: As for `open`.
    """
    columns = column_specs(_fields.checked_schema(schema), compression)
    options = write_options(seek_points, shard_size)
    return Writer(_native.Writer.create(Place(path, storage).native, columns, options))


def append(
    path: PathLike,
    *,
    seek_points: bool = True,
    shard_size: int | str = SHARD_SIZE,
    storage: Storage = None,
) -> Writer:
    """Adds rows to a native data set. Many processes may do so at once."""
    options = write_options(seek_points, shard_size)
    return Writer(_native.Writer.append(Place(path, storage).native, options))


def write_options(seek_points: bool, shard_size: int | str) -> _native.WriteOptions:
    size = _arguments.byte_size("shard_size", shard_size, 1)
    return _native.WriteOptions(bool(seek_points), size)


def codecs(schema: Mapping[str, Any], compression: Compression) -> dict[str, _native.Compression]:
    given = compression if isinstance(compression, Mapping) else dict.fromkeys(schema, compression)
    for name in given:
        _arguments.choice("a column of compression", name, schema)
    known = _native.Compression.__members__
    return {
        n: known[_arguments.choice("compression", given.get(n) or "raw", known)] for n in schema
    }


def column_specs(
    schema: Mapping[str, _fields.Field], compression: Compression
) -> list[_native.ColumnSpec]:
    chosen = codecs(schema, compression)
    return [_native.ColumnSpec(n, field._to_native(), chosen[n]) for n, field in schema.items()]
