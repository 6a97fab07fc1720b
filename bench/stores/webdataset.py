import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import webdataset as wds

from . import CORES, Files
from .with_torch import in_workers


def _writer(path: Path) -> Any:
    path.mkdir()
    return wds.ShardWriter(f"{path}/%05d.tar", maxsize=200e6, verbose=0)


def write_arrays(path: Path, arrays: Sequence[Any]) -> None:
    with _writer(path) as writer:
        for row, array in enumerate(arrays):
            writer.write({"__key__": str(row), "npy": array})


def write_images(path: Path, files: Files) -> None:
    with _writer(path) as writer:
        for row, (name, label) in enumerate(files):
            writer.write({"__key__": str(row), "jpg": Path(name).read_bytes(), "cls": label})


def batches(path: Path, shuffle: bool) -> Any:
    shards = sorted(map(str, path.iterdir()))
    if shuffle:
        random.shuffle(shards)

    def share(worker: int) -> Iterator[bytes]:
        dataset = wds.WebDataset(shards[worker::CORES], shardshuffle=False, workersplitter=None)
        return (sample["jpg"] for sample in dataset.shuffle(1000 if shuffle else 0))

    return in_workers(share)
