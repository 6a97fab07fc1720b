"""Times one reader on numeric Parquet. run_formats.py starts it."""

import json
import sys
import time
from collections.abc import Iterator
from typing import Any

MIN_SECONDS = 3


def headrace(folder: str, batch_size: int) -> Iterator[Any]:
    import headrace as hr

    return (batch["label"] for batch in hr.Loader(hr.open(folder), batch_size, shuffle=True))


def pyarrow(folder: str, batch_size: int) -> Iterator[Any]:
    """In order, on all cores, and not even as NumPy arrays."""
    from pyarrow import dataset

    return iter(dataset.dataset(folder).to_batches(batch_size=batch_size))


def petastorm(folder: str, batch_size: int) -> Iterator[Any]:
    from petastorm import make_batch_reader
    from petastorm.pytorch import BatchedDataLoader

    reader = make_batch_reader(f"file://{folder}", workers_count=2)
    with BatchedDataLoader(reader, batch_size, shuffling_queue_capacity=300_000) as loader:
        yield from (batch["label"] for batch in loader)


def main(name: str, folder: str, batch_size: str) -> None:
    def epoch() -> int:
        return sum(map(len, globals()[name](folder, int(batch_size))))

    epoch()
    rows, start = 0, time.perf_counter()
    while (seconds := time.perf_counter() - start) < MIN_SECONDS:
        rows += epoch()
    print(json.dumps({"rows/s": rows / seconds}))


if __name__ == "__main__":
    main(*sys.argv[1:])
