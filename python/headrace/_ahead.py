"""Runs an iterator on a thread of its own, a few items ahead of its user."""

import collections
import threading
import time
from collections.abc import Iterable
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Ahead(Generic[Item]):
    """What the iterator raises comes after the items before it. The thread ends with `close`, or,
    if it is then waiting inside the iterator, when that wait is over."""

    def __init__(self, items: Iterable[Item], depth: int, name: str) -> None:
        self._ready: collections.deque[Item] = collections.deque()
        self._depth = depth
        self._changed = threading.Condition()
        self._end: BaseException | None = None
        self._closed = False
        self._thread = threading.Thread(target=self._fill, args=(items,), name=name, daemon=True)
        self._thread.start()

    def _fill(self, items: Iterable[Item]) -> None:
        end: BaseException = StopIteration()
        try:
            for item in items:
                with self._changed:
                    self._ready.append(item)
                    del item
                    self._changed.notify_all()
                    self._changed.wait_for(lambda: self._closed or len(self._ready) < self._depth)
                    if self._closed:
                        break
        except BaseException as error:
            end = error
        with self._changed:
            self._end = end
            self._changed.notify_all()

    def __iter__(self) -> "Ahead[Item]":
        return self

    def __next__(self) -> Item:
        self.wait(None)
        with self._changed:
            if self._closed or not self._ready:
                raise StopIteration if self._closed or self._end is None else self._end
            self._changed.notify_all()
            return self._ready.popleft()

    def wait(self, deadline: float | None) -> bool:
        """Whether an item is there, once one is, the iterator has ended or the deadline is past."""
        timeout = None if deadline is None else max(deadline - time.monotonic(), 0)
        with self._changed:
            self._changed.wait_for(lambda: self._ready or self._end or self._closed, timeout)
            return bool(self._ready)

    def close(self, seconds: float = 0) -> None:
        """Waits so long for the thread."""
        with self._changed:
            self._closed = True
            self._ready.clear()
            self._changed.notify_all()
        if seconds > 0 and self._thread is not threading.current_thread():
            self._thread.join(seconds)
