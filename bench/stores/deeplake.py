import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import deeplake
from works import Work

from . import ENDPOINT, Files


def _reader(path: Path, name: str) -> Callable[[int], Any]:
    dataset = deeplake.open_read_only(str(path))
    held = dataset, dataset[name]  # A column does not keep its data set alive.
    return lambda row: held[1][row]


def write_arrays(path: Path, arrays: Sequence[Any]) -> None:
    dataset = deeplake.create(str(path))
    dataset.add_column("array", deeplake.types.Array("uint8", shape=list(arrays[0].shape)))
    for start in range(0, len(arrays), 10):
        dataset.append({"array": arrays[start : start + 10]})
    dataset.commit()


def array_reader(path: Path) -> Callable[[int], Any]:
    return _reader(path, "array")


def write_images(path: Path, files: Files) -> None:
    dataset = deeplake.create(str(path))
    dataset.add_column("image", deeplake.types.Bytes())
    dataset.add_column("label", deeplake.types.Int64())
    for start in range(0, len(files), 256):
        names, labels = zip(*files[start : start + 256], strict=True)
        dataset.append({"image": [Path(n).read_bytes() for n in names], "label": list(labels)})
    dataset.commit()


def image_reader(path: Path) -> Callable[[int], bytes]:
    return _reader(path, "image")


def _share(path: Path, shuffle: bool, worker: int) -> Iterator[bytes]:
    from .with_torch import row_batches

    dataset = deeplake.open_read_only(str(path))
    for rows in row_batches(range(len(dataset)), worker, shuffle=shuffle):
        yield from dataset["image"][rows if shuffle else slice(rows[0], rows[-1] + 1)]


def batches(path: Path, shuffle: bool) -> Any:
    from .with_torch import in_workers

    return in_workers(partial(_share, path, shuffle), "spawn")


def _samples(url: str, work: Work, worker: int, count: int) -> Iterator[tuple[bytes, int]]:
    from .with_torch import row_batches

    keys = {
        name.lower(): os.environ[name] for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
    }
    access = {**keys, "endpoint_url": ENDPOINT, "s3_force_path_style": "true"}
    dataset = deeplake.open_read_only(url, access if url.startswith("s3://") else None)
    rows = range(len(dataset))
    if work.kept_labels is not None:
        (rows,) = (dataset["label"][:] < work.kept_labels).nonzero()
    batches = row_batches(rows, worker, count, work.batch_size)
    columns = dataset["image"], dataset["label"]
    pending = ([column.get_async(rows) for column in columns] for rows in batches)
    for asked, _ in pairwise(chain(pending, [None])):  # One batch ahead.
        yield from zip(*(future.result() for future in asked), strict=True)


def stream(url: str, work: Work, workers: int) -> Any:
    from .with_torch import training

    return training(work, partial(_samples, url, work), workers, "forkserver")
