"""Carries batches from a worker process to its parent.

Arrays travel in shared memory, which the parent's arrays then point into. A block of it goes back
to the worker when the last of them is gone. Blocks have no names, so nothing is ever left on disk.
"""

import collections
import os
import pickle
import weakref
from multiprocessing import reduction
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native

_MIN_SHARED = 16 << 10  # Smaller arrays are cheaper to copy through the socket.
_AHEAD = 2  # Messages that a worker may send before the parent has taken one.
_SPARE = 3  # Blocks that a worker keeps unused.

Block = NDArray[np.uint8]


class Sender:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._blocks: dict[int, Block] = {}
        self._free: list[int] = []
        self._made = 0
        self._credit = _AHEAD

    def send(self, message: Any) -> None:
        large: list[memoryview] = []

        def keep_inline(buffer: pickle.PickleBuffer) -> bool:
            if buffer.raw().nbytes < _MIN_SHARED:
                return True
            large.append(buffer.raw())
            return False

        head = pickle.dumps(message, 5, buffer_callback=keep_inline)
        while self._credit == 0 or self._connection.poll():
            self._free += self._connection.recv()
            self._credit += 1
        self._credit -= 1

        spans, size = [], 0
        for view in large:
            spans.append((size, size + view.nbytes))
            size += -(-view.nbytes // 64) * 64
        number, descriptor = self._take_block(size) if large else (None, None)
        for view, (begin, end) in zip(large, spans, strict=True):
            self._blocks[number or 0][begin:end] = np.frombuffer(view, np.uint8)
        dropped, self._free = self._free[:-_SPARE], self._free[-_SPARE:]
        for old in dropped:
            del self._blocks[old]
        self._connection.send((head, number, size if descriptor is not None else 0, spans, dropped))
        if descriptor is not None:
            reduction.send_handle(self._connection, descriptor, os.getppid())
            os.close(descriptor)

    def _take_block(self, size: int) -> tuple[int, int | None]:
        """The number of a block, and its file descriptor if it is new."""
        for number in reversed(self._free):
            if size <= self._blocks[number].size:
                self._free.remove(number)
                return number, None
        descriptor = os.memfd_create("headrace-batch")
        os.posix_fallocate(descriptor, 0, size)
        self._made += 1
        self._blocks[self._made] = _native.map_shared(descriptor, size)
        return self._made, descriptor


class Receiver:
    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self._blocks: dict[int, Block] = {}
        self._released: collections.deque[int] = collections.deque()

    def receive(self) -> Any:
        """Raises EOFError or OSError if the worker has gone."""
        head, number, new_size, spans, dropped = self.connection.recv()
        for old in dropped:
            del self._blocks[old]
        if new_size:
            descriptor = reduction.recv_handle(self.connection)
            try:
                self._blocks[number] = _native.map_shared(descriptor, new_size)
            finally:
                os.close(descriptor)
        buffers = []
        if number is not None:
            # Through a memoryview, or NumPy would make the block itself the base of each slice.
            lease = np.frombuffer(self._blocks[number].data, np.uint8)
            weakref.finalize(lease, self._released.append, number)
            buffers = [lease.data[begin:end] for begin, end in spans]
        try:
            self.connection.send([self._released.popleft() for _ in range(len(self._released))])
        except OSError:  # A worker that has ended is noticed when more is expected of it.
            self._released.clear()
        return pickle.loads(head, buffers=buffers)
