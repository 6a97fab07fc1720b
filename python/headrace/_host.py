"""Runs the user's Python for one pass, on one thread."""

import collections
import functools
import random
import sys
import threading
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _native, _python_table, _values
from ._batches import BatchForm
from ._errors import ArgumentError, ArgumentTypeError, SampleError
from ._steps import Call, NativeCall, Step, Steps
from ._targets import JointTransform

# Callables that take longer than this to return are left to end on their own.
_JOIN_SECONDS = 0.5


@dataclass
class Work:
    """The Python side of a loader, for one pass."""

    steps: Steps
    tables: Mapping[int, _python_table.PythonTable]
    form: BatchForm
    keeps_errors: bool


def _generator(key: int, place: int) -> np.random.Generator:
    return np.random.Generator(np.random.Philox(key=key << 64 | place))


class Host:
    """Serves a pass from a thread of its own, and joins its results to the pass's batches."""

    def __init__(self, native: _native.Pass, work: Work, seeds_globals: bool) -> None:
        self._native = native
        self._work = work
        self._seeds_globals = seeds_globals
        self._fetch_name = ", ".join(sorted({table.name for table in work.tables.values()}))
        self._closed = False
        self._seconds: dict[str, float] = collections.defaultdict(float)
        self._reported: dict[str, float] = {}
        self._causes: dict[int, Exception] = {}  # By row.
        self._finished: dict[int, Any] = {}  # By step: columns, or what a batch transform raised.
        self._fatal: BaseException | None = None
        self._thread = threading.Thread(target=self._serve, name="headrace-python", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._closed = True
        self._native.close()
        if self._thread is not threading.current_thread():
            self._thread.join(_JOIN_SECONDS)

    def batches(self) -> Iterator[tuple[Any, ...]]:
        """As `Pass.take` gives them, followed by the seconds spent in each callable."""
        while True:
            try:
                batch = self._native.take()
            except SampleError as error:
                if error.index not in self._causes:
                    raise
                cause = self._causes[error.index]
                raise error.caused_by(cause) from cause
            if self._fatal is not None:
                raise self._fatal
            if batch is None:
                return
            columns, images, step, *rest = batch
            if self._work.steps.batch_calls:
                columns, images = self._finished.pop(step), set()
                if isinstance(columns, Exception):
                    raise columns
            else:
                _stack_mixed_types(columns, images)
            seconds, before = dict(self._seconds), self._reported
            self._reported = seconds
            spent = {name: total - before.get(name, 0) for name, total in seconds.items()}
            yield columns, images, step, *rest, spent

    def _serve(self) -> None:
        try:
            while not self._closed and (work := self._native.take_host_work()) is not None:
                if batch := work.take_batch():
                    self._finish_batch(*batch[:3])
                    del batch
                for index in range(len(work)):
                    if self._closed:
                        return
                    self._run_sample(work, index)
                self._native.finish_host_work()
        except BaseException as error:  # Such as SystemExit from the user's code.
            self._fatal = error
            self._native.interrupt()

    def _run_sample(self, work: _native.HostWork, index: int) -> None:
        name = self._fetch_name
        start = time.monotonic()
        try:
            known = None
            # Most data sets give plain arrays and numbers, which need none of the work below.
            if (whole := work.whole_row(index)) and not self._work.steps.steps[whole[0]].calls:
                _, table, table_row, key = whole
                self._seed(key)
                cells = self._work.tables[table].read(table_row)
                if work.put_plain(index, cells):
                    self._count(name, start)
                    return
                known = {(table, table_row): cells}
            number, key, columns, images = work.get(index)
            step: Step = self._work.steps.steps[number]
            if step.fetches:
                if known is None:
                    self._seed(key)
                _python_table.resolve(columns, self._work.tables, known)
                _to_cells(columns, images)
                if step.calls:
                    _copy_arrays(columns)
                start = self._count(name, start)
            if step.calls:
                # Seeded anew, since the memory cache may have passed the fetch by.
                self._seed(key + (step.calls[0].place + 1) * 0x9E3779B97F4A7C15)
            for call in step.calls:
                name = call.name
                columns = _apply(call, key, columns, images)
                start = self._count(name, start)
            work.put(index, columns, images)
        except Exception as error:
            reason = f"{name} raised {type(error).__name__}: {error}"
            row = work.fail(index, reason.encode(errors="backslashreplace").decode())
            if self._work.keeps_errors:
                self._causes[row] = error

    def _finish_batch(self, columns: dict[str, Any], images: set[str], step: int) -> None:
        key = self._native.batch_key(step)
        start = time.monotonic()
        try:
            self._seed(key)
            _stack_mixed_types(columns, images)
            form = self._work.form
            batch = _values.to_row(form.for_batch_transform(columns, images))
            for call in self._work.steps.batch_calls:
                if isinstance(call, NativeCall):
                    apply = functools.partial(
                        self._native.transform_batch, call.native, call.place, step
                    )
                    batch = _values.to_row(
                        form.through_native(_values.to_columns(batch), images, apply)
                    )
                else:
                    batch = _invoke(call, key, batch)
                start = self._count(call.name, start)
            self._finished[step] = _values.to_columns(batch)
        except StopIteration as error:  # It would end the user's loop without a word.
            self._finished[step] = failure = RuntimeError("a batch transform raised StopIteration")
            failure.__cause__ = error
        except Exception as error:
            self._finished[step] = error

    def _seed(self, key: int) -> None:
        if self._seeds_globals:
            random.seed(key)
            np.random.seed(key % 2**32)
            if torch := sys.modules.get("torch"):
                torch.default_generator.manual_seed((key >> 32) % 2**32)

    def _count(self, name: str, start: float) -> float:
        end = time.monotonic()
        self._seconds[name] += end - start
        return end


def _invoke(call: Call, key: int, value: Any) -> Any:
    if call.takes_rng:
        result = call.function(value, rng=_generator(key, call.place))
    else:
        result = call.function(value)
    if result is None and value is not None:
        raise ArgumentTypeError(f"{call.name} returned None; it must return its result")
    return result


def _apply(call: Call, key: int, columns: dict[str, Any], images: set[str]) -> dict[str, Any]:
    if call.column is None:
        columns = _values.to_columns(_invoke(call, key, _values.to_row(columns)))
        _to_cells(columns, images)
        return columns
    before = getattr(columns[call.column], "shape", ())[:2]
    if isinstance(call.function, JointTransform):
        changed = _invoke(call, key, columns) if columns[call.column] is not None else {}
    else:
        changed = {call.column: _invoke(call, key, columns[call.column])}
    columns.update({name: _to_cell(name, value, images) for name, value in changed.items()})
    after = getattr(columns[call.column], "shape", before)
    for name in call.leaves_behind:
        if name in columns and before not in (after[:2], after[-2:]):
            raise ArgumentError(
                f"it has changed the size of the image, but not {name!r}; use a native transform, "
                "or one that takes the whole sample"
            )
    return columns


def _stack_mixed_types(columns: dict[str, Any], images: set[str]) -> None:
    """Python code may give 1 for one row and 0.5 for the next."""
    for name, value in columns.items():
        if type(value) is list and name not in images:
            types = {getattr(cell, "dtype", type(cell)) for cell in value}
            columns[name] = _values.stack_if_alike(value) if len(types) > 1 else value


def _copy_arrays(columns: dict[str, Any]) -> None:
    """Callables may work in place, so they must not get a data set's own arrays."""
    for name, value in columns.items():
        if isinstance(value, np.ndarray):
            columns[name] = value.copy() if value.ndim > 0 else value[()]


def _to_cells(columns: dict[str, Any], images: set[str]) -> None:
    for name, value in columns.items():
        columns[name] = _to_cell(name, value, images)


def _to_cell(name: str, value: Any, images: set[str]) -> Any:
    """Also updates `images`: an image stays one while it is an array that looks like one."""
    if name in images and isinstance(value, np.ndarray):
        value = value[..., None] if value.ndim == 2 else value
        if not _values.has_image_shape(value.shape) or value.dtype.kind not in "biuf":
            images.discard(name)
    elif _values.is_image(name, value):
        images.add(name)
    else:
        images.discard(name)
    return _values.to_cell(value)
