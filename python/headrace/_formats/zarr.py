"""Zarr v2 and v3, and N5, through TensorStore.

It reads a local array itself. The chunks of a remote one are fetched by our store, with its
retries, credentials and cache, and handed over in memory.
"""

import itertools
import json
import os
from collections.abc import Iterator
from typing import Any

from .. import _arguments, _native
from .._errors import ArgumentError, DataError, NotFoundError
from .arrays import wanted_names
from .chunked import Array, table
from .files import blaming, each_at_once

ts: Any = _arguments.require("tensorstore", "reading Zarr or N5")

_NOTES = {".zarray": "zarr", "zarr.json": "zarr3", "attributes.json": "n5"}
_IMPORTER = os.getpid()


def _check_process() -> None:
    if os.getpid() != _IMPORTER:
        raise ArgumentError("TensorStore cannot run in a forked process; use workers=0")


class _Stored:
    def __init__(self, folder: _native.InputFile, path: str, name: str, notes: bytes) -> None:
        self._folder, self._path, self._name, self._notes = folder, path, name, notes
        self._driver, self._settings = _NOTES[name], json.loads(notes)
        local = {"driver": "file", "path": f"{path}/"}
        store = self._in_memory({}) if folder.remote else ts.KvStore.open(local).result()
        self._opened = self._open(store)

    def _open(self, store: Any) -> Any:
        return ts.open({"driver": self._driver}, kvstore=store, read=True).result()

    def _in_memory(self, chunks: dict[str, bytes | None]) -> Any:
        store = ts.KvStore.open({"driver": "memory"}).result()
        for key, data in {self._name: self._notes, **chunks}.items():
            if data is not None:
                store[key] = data
        return store

    def _keys(self, start: int, end: int) -> Iterator[str]:
        sizes, settings = self._opened.chunk_layout.write_chunk.shape, self._settings
        bounds = [(start, end), *((0, extent) for extent in self._opened.shape[1:])]
        axes = [range(a // size, -(-b // size)) for (a, b), size in zip(bounds, sizes, strict=True)]
        prefix, separator = (
            [],
            "/" if self._driver == "n5" else settings.get("dimension_separator", "."),
        )
        if encoding := settings.get("chunk_key_encoding"):
            prefix = [] if encoding["name"] == "v2" else ["c"]
            separator = encoding.get("configuration", {}).get("separator", "/" if prefix else ".")
        return (separator.join([*prefix, *map(str, index)]) for index in itertools.product(*axes))

    def _fetch(self, key: str) -> bytes | None:
        """An absent chunk has the fill value."""
        try:
            return self._folder.store.read([(f"{self._path}/{key}", 0, None)])[0]
        except NotFoundError:
            return None

    def read(self, start: int, end: int) -> Any:
        _check_process()
        opened = self._opened
        if self._folder.remote:
            keys = list(self._keys(start, end))
            chunks = dict(zip(keys, each_at_once(self._fetch, keys, True), strict=True))
            opened = self._open(self._in_memory(chunks))
        return opened[start:end].read().result()

    def array(self) -> Array:
        layout, dtype = self._opened.chunk_layout, self._opened.dtype.numpy_dtype
        if dtype.kind not in "biuf":
            raise DataError(f"{self._path} holds {dtype}; pass columns= to leave it out")
        chunk = layout.write_chunk if self._folder.remote else layout.read_chunk
        return Array(self._opened.shape, dtype, chunk.shape[0], self.read)


def _find(folder: _native.InputFile, name: str, depth: int = 0) -> Iterator[tuple[str, Any]]:
    """The arrays at and below a name, each with what makes it."""
    path = f"{folder.path}/{name}".rstrip("/")
    for notes_name in _NOTES:
        if file := folder.at(f"{path}/{notes_name}"):
            notes = bytes(file.read(0, file.size))
            with blaming(file.path):
                settings = json.loads(notes)
                if "shape" in settings or "dimensions" in settings:
                    if settings.get("shape") or settings.get("dimensions"):
                        yield name or "data", (folder, path, notes_name, notes)
                    return
    for child in sorted(folder.store.list(path)[1]) if depth < 8 else ():
        yield from _find(folder, f"{name}/{child}".lstrip("/"), depth + 1)


def columns(
    input: _native.Input, options: _native.OpenOptions, columns: Any = None
) -> list[_native.Column]:
    _check_process()
    files = []
    for folder in input.files:
        found = dict(_find(folder, ""))
        with blaming(folder.path):
            names = wanted_names(columns, found, folder.path)
            files.append({name: _Stored(*found[name]).array() for name in names})
    return table(input, files)
