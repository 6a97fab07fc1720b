"""Times one reader on a folder of tables. run_formats.py starts it."""

import functools
import importlib
import itertools
import json
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MIN_SECONDS = 3
MAX_SECONDS = 8  # Longer epochs are cut off.
# What is imported before the clock starts.
MODULES = {
    "packed": "headrace",
    "anew": "headrace",
    "streaming": "datasets",
    "pyarrow": "pyarrow.dataset",
    "petastorm": "petastorm.pytorch",
}
_EPOCHS = itertools.count()


def _format_of(folder: str) -> str:
    return next(Path(folder).iterdir()).suffix[1:].replace("jsonl", "json")


@functools.cache
def _converted(folder: str) -> Any:
    from datasets import load_dataset

    cache = os.environ["HEADRACE_CACHE"]
    table = load_dataset(_format_of(folder), data_dir=folder, split="train", cache_dir=cache)
    return table.with_format("arrow")  # Its own way to NumPy is far slower.


def datasets(folder: str, batch_size: int) -> Iterator[Any]:
    """From the copy in Arrow that it makes at first."""
    for batch in _converted(folder).shuffle().iter(batch_size):
        yield [column.to_numpy() for column in batch.columns][-1]


def streaming(folder: str, batch_size: int) -> Iterator[Any]:
    """`datasets` in place, with its usual buffer."""
    from datasets import load_dataset

    table = load_dataset(_format_of(folder), data_dir=folder, split="train", streaming=True)
    for batch in table.with_format("arrow").shuffle().iter(batch_size):
        yield [column.to_numpy() for column in batch.columns][-1]


@functools.cache
def _loader(folder: str, batch_size: int) -> Any:
    import headrace as hr

    return hr.Loader(hr.open(folder), batch_size, shuffle=True)


def headrace(folder: str, batch_size: int) -> Iterator[Any]:
    loader = _loader(folder, batch_size)
    loader.set_epoch(next(_EPOCHS))
    return (batch["label"] for batch in loader)


def anew(folder: str, batch_size: int) -> Iterator[Any]:
    """Headrace with nothing kept from earlier epochs, as for a table that is too large for that."""
    _loader.cache_clear()
    return headrace(folder, batch_size)


def packed(folder: str, batch_size: int) -> Iterator[Any]:
    """Headrace, from the copy in its own format that it makes at first."""
    import headrace as hr

    copy = f"{os.environ['HEADRACE_CACHE']}/packed"
    if not os.path.exists(copy):
        hr.convert(hr.open(folder), copy)
    return headrace(copy, batch_size)


def pyarrow(folder: str, batch_size: int) -> Iterator[Any]:
    """In order, on all cores, and not even as NumPy arrays."""
    from pyarrow import dataset

    return iter(
        dataset.dataset(folder, format=_format_of(folder)).to_batches(batch_size=batch_size)
    )


def petastorm(folder: str, batch_size: int) -> Iterator[Any]:
    from petastorm import make_batch_reader
    from petastorm.pytorch import BatchedDataLoader

    reader = make_batch_reader(f"file://{folder}", workers_count=2)
    with BatchedDataLoader(reader, batch_size, shuffling_queue_capacity=300_000) as loader:
        yield from (batch["label"] for batch in loader)


def main(name: str, folder: str, batch_size: str) -> None:
    def epoch() -> int:
        rows, start = 0, time.perf_counter()
        for batch in globals()[name](folder, int(batch_size)):
            rows += len(batch)
            if time.perf_counter() - start > MAX_SECONDS:
                break
        return rows

    importlib.import_module(MODULES.get(name, name))
    start = time.perf_counter()
    next(globals()[name](folder, int(batch_size)))
    first = time.perf_counter() - start
    epoch()
    rows, start = 0, time.perf_counter()
    while (seconds := time.perf_counter() - start) < MIN_SECONDS:
        rows += epoch()
    print(json.dumps({"rows/s": rows / seconds, "start-up": first}))


if __name__ == "__main__":
    main(*sys.argv[1:])
