"""Makes batches of a live source: one thread reads it, and another works a batch ahead."""

import numbers
import time
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np

from . import _arguments, _runners, _values
from ._ahead import Ahead
from ._errors import ArgumentError, SampleError, SkippedSampleWarning


class _Arrival(NamedTuple):
    number: int
    sample: Any
    time: float


def stream(
    process: Callable[[list[Any]], Any],
    samples: Iterable[Any],
    max_batch: int,
    max_wait_ms: float | None,
    shuffle_buffer: int,
    on_error: str,
    seed: int,
) -> Iterator[Any]:
    """Checks its arguments at once, and starts its threads at the first `next`."""
    size = _arguments.integer("max_batch", max_batch, 1)
    held = _arguments.integer("shuffle_buffer", shuffle_buffer)
    skips = _arguments.skips(on_error)
    if max_wait_ms is not None and not (
        isinstance(max_wait_ms, numbers.Real) and 0 <= max_wait_ms < 1e12
    ):
        raise ArgumentError(
            f"max_wait_ms must be a number of at least 0, or None, not {max_wait_ms!r}"
        )
    numbered = ((number, _copied(each)) for number, each in enumerate(samples))
    mixed = _shuffled(numbered, held, seed) if held > 0 else numbered
    arrivals = (_Arrival(number, each, time.monotonic()) for number, each in mixed)

    def batches() -> Iterator[Any]:
        running = _Running(
            arrivals, size, None if max_wait_ms is None else max_wait_ms / 1000, process, skips
        )
        _runners.close_at_exit(running)
        try:
            for result in running.results:
                if isinstance(result, SampleError):
                    warnings.warn(f"skipped {result}", SkippedSampleWarning, stacklevel=2)
                else:
                    yield result
        finally:
            running.close()

    return batches()


def _copied(sample: Any) -> Any:
    """A camera or a socket may fill the same buffer again."""
    if isinstance(sample, Mapping):
        return {name: _copied(value) for name, value in sample.items()}
    cell = _values.to_cell(sample)
    if isinstance(cell, np.ndarray):
        return cell.copy()
    return bytes(cell) if isinstance(cell, bytearray | memoryview) else cell


def _shuffled(items: Iterable[Any], size: int, seed: int) -> Iterator[Any]:
    random, held = np.random.default_rng(seed), list[Any]()
    failure = None
    try:
        for item in items:
            held.append(item)
            if len(held) > size:
                place = random.integers(len(held))
                held[place], held[-1] = held[-1], held[place]
                yield held.pop()
    except Exception as error:  # What was read before it still comes.
        failure = error
    yield from (held[place] for place in random.permutation(len(held)))
    if failure is not None:
        raise failure


class _Running:
    def __init__(
        self,
        arrivals: Iterable[_Arrival],
        size: int,
        wait: float | None,
        process: Callable[[list[Any]], Any],
        skips: bool,
    ) -> None:
        self._source = Ahead(arrivals, size, "headrace-source")
        self._process = process
        self._skips = skips
        self.results = Ahead(self._results(size, wait), 1, "headrace-stream")

    def _results(self, size: int, wait: float | None) -> Iterator[Any]:
        for first in self._source:
            group, deadline = [first], None if wait is None else first.time + wait
            while len(group) < size and self._source.wait(deadline):
                group.append(next(self._source))
            yield from self._processed(group)

    def _processed(self, group: list[_Arrival]) -> Iterator[Any]:
        while group:
            try:
                yield self._process([each.sample for each in group])
                return
            except SampleError as error:
                place, cause = error.index, error.__cause__
                number = group[place].number
                reason = str(error).replace(f"(row {place})", f"(sample {number})")
            failure = SampleError(reason, number, "sample")
            if self._skips:
                del group[place]
                yield failure
            else:
                yield from self._processed(group[:place])
                raise failure.caused_by(cause) if isinstance(cause, Exception) else failure

    def close(self) -> None:
        self._source.close()
        self.results.close(5)
