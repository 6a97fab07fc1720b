"""HDF5, through h5py."""

import functools
import os
from typing import Any

from .. import _arguments, _native
from .._errors import DataError
from .arrays import wanted_names
from .chunked import Array, table
from .files import StoreFile, blaming

h5py: Any = _arguments.require("h5py", "reading HDF5")


class _File:
    def __init__(self, file: _native.InputFile) -> None:
        self._file = file
        self._process = 0

    def open(self) -> Any:
        """Through our store, which notices a changed file. A forked process needs its own."""
        if self._process != os.getpid():
            self._opened = h5py.File(StoreFile(self._file), "r", rdcc_nbytes=0)
            self._process = os.getpid()
        return self._opened

    def read(self, name: str, text: bool, start: int, end: int) -> Any:
        array = self.open()[name]
        return (array.asstr() if text else array)[start:end]

    def arrays(self, columns: Any) -> dict[str, Array]:
        found: dict[str, Any] = {}
        with blaming(self._file.path):
            # It follows no link to another file.
            self.open().visititems(found.__setitem__)
            found = {n: a for n, a in found.items() if isinstance(a, h5py.Dataset) and a.shape}
            names = wanted_names(columns, found, self._file.path)
            return {name: self._array(name, found[name]) for name in names}

    def _array(self, name: str, array: Any) -> Array:
        text = h5py.check_string_dtype(array.dtype) is not None and array.ndim == 1
        if array.is_virtual or array.external or not (text or array.dtype.kind in "biuf"):
            raise DataError(
                f"{name!r} of {self._file.path} is not numbers or text that lie in that file; pass "
                "columns= to leave it out"
            )
        read = functools.partial(self.read, name, text)
        dtype = str if text else array.dtype.newbyteorder("=")
        return Array(array.shape, dtype, (array.chunks or [1])[0], read)


def columns(
    input: _native.Input, options: _native.OpenOptions, columns: Any = None
) -> list[_native.Column]:
    return table(input, [_File(file).arrays(columns) for file in input.files])
