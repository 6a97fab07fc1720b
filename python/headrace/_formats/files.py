"""The library's files, for packages that want Python's."""

import contextlib
import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from .. import _native
from .._errors import DataError, Error

T = TypeVar("T")
R = TypeVar("R")
_THREADS = 32


class StoreFile(io.RawIOBase):
    """Reads from `at_hand`, which has bytes by their offset, or else from the store."""

    def __init__(
        self, file: _native.InputFile, at_hand: Mapping[int, Any] | None = None, cached: bool = True
    ) -> None:
        self._file = file
        self._at_hand = at_hand or {}
        self._cached = cached
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        position = offset + (0, self._position, self._file.size)[whence]
        if position < 0:
            raise OSError("it is too short")
        self._position = position
        return position

    def read_buffer(self, size: int) -> memoryview:
        """pyarrow takes this without a copy."""
        size = max(min(size, self._file.size - self._position), 0)
        data = self._at_hand.get(self._position, b"")
        if len(data) < size:
            data = self._file.read(self._position, size, self._cached)
        self._position += size
        return memoryview(data)[:size]

    def readinto(self, buffer: Any) -> int:
        out = memoryview(buffer).cast("B")
        data = self.read_buffer(len(out))
        out[: len(data)] = data
        return len(data)


def name_of(file: _native.InputFile) -> str:
    return file.path.rpartition("/")[2]


def each_at_once(function: Callable[[T], R], items: Sequence[T], remote: bool) -> list[R]:
    if not remote or len(items) < 2:
        return list(map(function, items))
    pool = ThreadPoolExecutor(_THREADS)
    try:
        return list(pool.map(function, items))
    finally:
        pool.shutdown(cancel_futures=True)


@contextlib.contextmanager
def blaming(path: str, offset: Callable[[], int] | int | None = None) -> Iterator[None]:
    """Turns what a package raises on a bad file into an error that names the place."""
    try:
        yield
    except (Error, MemoryError):
        raise
    except Exception as error:
        where = offset() if callable(offset) else offset
        near = "" if where is None else f" near byte {where}"
        raise DataError(f"{path} is damaged or cut off{near}: {error}") from None


def check_inflation(path: str, stored: int, plain: int) -> None:
    if plain > _native.inflation_limit(stored):
        raise DataError(f"{path} inflates past the limit: {plain} bytes from {stored}")
