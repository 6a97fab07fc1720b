from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import lance
import numpy as np
import pyarrow as pa
from works import Work

from . import ENDPOINT, Files


def write_arrays(path: Path, arrays: Sequence[Any]) -> None:
    schema = pa.schema({"array": pa.large_binary()})
    ends = pa.py_buffer(np.int64([0, arrays[0].nbytes]))
    columns = (
        pa.Array.from_buffers(pa.large_binary(), 1, [None, ends, pa.py_buffer(array)])
        for array in arrays
    )
    lance.write_dataset((pa.record_batch([c], schema=schema) for c in columns), path, schema)


def array_reader(path: Path) -> Callable[[int], Any]:
    dataset = lance.dataset(path)
    return lambda row: np.frombuffer(dataset.take([row])[0][0].as_buffer(), np.uint8)


def write_images(path: Path, files: Files) -> None:
    schema = pa.schema({"image": pa.large_binary(), "label": pa.int64()})

    def parts() -> Iterator[Any]:
        for start in range(0, len(files), 256):
            names, labels = zip(*files[start : start + 256], strict=True)
            yield pa.record_batch([[Path(n).read_bytes() for n in names], labels], schema=schema)

    lance.write_dataset(parts(), path, schema)


def image_reader(path: Path) -> Callable[[int], bytes]:
    dataset = lance.dataset(path)
    return lambda row: dataset.take([row])[0][0].as_py()


def _share(path: Path, shuffle: bool, worker: int) -> Iterator[bytes]:
    from .with_torch import row_batches

    dataset = lance.dataset(path)
    for rows in row_batches(range(dataset.count_rows()), worker, shuffle=shuffle):
        yield from dataset.take(rows)[0].to_pylist()


def batches(path: Path, shuffle: bool) -> Any:
    from .with_torch import in_workers

    return in_workers(partial(_share, path, shuffle), "spawn")  # Lance does not survive a fork.


def _samples(url: str, work: Work, worker: int, count: int) -> Iterator[tuple[bytes, int]]:
    from .with_torch import row_batches

    dataset = lance.dataset(url, storage_options={"aws_endpoint": ENDPOINT, "allow_http": "true"})
    rows = range(dataset.count_rows())
    if work.kept_labels is not None:
        (rows,) = (dataset.to_table(["label"])[0].to_numpy() < work.kept_labels).nonzero()
    batches = row_batches(rows, worker, count, work.batch_size)
    with ThreadPoolExecutor(2) as pool:
        for table in pool.map(dataset.take, batches):
            yield from zip(table["image"].to_pylist(), table["label"].to_pylist(), strict=True)


def stream(url: str, work: Work, workers: int) -> Any:
    from .with_torch import training

    return training(work, partial(_samples, url, work), workers, "forkserver")
