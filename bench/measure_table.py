"""Times one reader on a folder of tables. run_formats.py starts it."""

import functools
import importlib
import json
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MIN_SECONDS = 3


def _format_of(folder: str) -> str:
    return next(Path(folder).iterdir()).suffix[1:].replace("jsonl", "json")


@functools.cache
def _converted(folder: str) -> Any:
    from datasets import load_dataset

    cache = os.environ["HEADRACE_CACHE"]
    table = load_dataset(_format_of(folder), data_dir=folder, split="train", cache_dir=cache)
    # NumPy would widen every text to the longest.
    return table if "text" in table.column_names else table.with_format("numpy")


def datasets(folder: str, batch_size: int) -> Iterator[Any]:
    """From the copy in Arrow that it makes at first."""
    return (batch["label"] for batch in _converted(folder).shuffle().iter(batch_size))


def headrace(folder: str, batch_size: int) -> Iterator[Any]:
    import headrace as hr

    return (batch["label"] for batch in hr.Loader(hr.open(folder), batch_size, shuffle=True))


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
        return sum(map(len, globals()[name](folder, int(batch_size))))

    sys.path.remove(os.path.dirname(__file__))  # Ours is not the `datasets` that is meant.
    importlib.import_module(name)
    start = time.perf_counter()
    epoch()
    first = time.perf_counter() - start
    rows, start = 0, time.perf_counter()
    while (seconds := time.perf_counter() - start) < MIN_SECONDS:
        rows += epoch()
    print(json.dumps({"rows/s": rows / seconds, "first epoch": first}))


if __name__ == "__main__":
    main(*sys.argv[1:])
