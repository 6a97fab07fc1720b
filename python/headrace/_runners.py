"""The three ways to run a pass: natively alone, with a Python thread, or in worker processes."""

import atexit
import os
import weakref
from collections.abc import Iterator
from typing import Any, Protocol

from . import _native
from ._host import Host, Work


class Runner(Protocol):
    def batches(self) -> Iterator[tuple[Any, ...]]:
        """As `Pass.take` gives them, followed by the seconds spent in each callable."""

    def close(self) -> None: ...


class NativeRunner:
    def __init__(self, native: _native.Pass) -> None:
        self._native = native

    def batches(self) -> Iterator[tuple[Any, ...]]:
        return map(_without_python, iter(self._native.take, None))

    def close(self) -> None:
        self._native.close()


def _without_python(batch: Any) -> tuple[Any, ...]:
    return (*batch, None)


# These must stop before the interpreter does, since their threads may call into Python.
_running: weakref.WeakSet[Any] = weakref.WeakSet()
close_at_exit = _running.add
os.register_at_fork(after_in_child=_running.clear)


@atexit.register
def _close_all() -> None:
    for runner in list(_running):
        runner.close()


def start(native: _native.Pass, work: Work, workers: int) -> Runner:
    runner: Runner
    if workers > 0:
        from ._workers import Workers  # Importing multiprocessing takes a while.

        runner = Workers(native, work, workers)
    elif work.steps.runs_python:
        runner = Host(native, work, seeds_globals=False)
    else:
        runner = NativeRunner(native)
    close_at_exit(runner)
    return runner
