import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from squirrel.driver import MessagepackDriver
from works import CORES, Work

from . import Files
from .with_torch import Samples, in_workers, training


def write_arrays(path: Path, arrays: Sequence[Any]) -> None:
    store = MessagepackDriver(str(path)).store
    for start in range(0, len(arrays), 20):
        shard = [{"array": array} for array in arrays[start : start + 20]]
        store.set(shard, f"{start:08}", compression=None)


def write_images(path: Path, files: Files, shard_bytes: float | None = None) -> None:
    store = MessagepackDriver(str(path)).store
    rows = int(shard_bytes / Path(files[0][0]).stat().st_size) + 1 if shard_bytes else 500
    for start in range(0, len(files), rows):
        shard = [
            {"image": Path(n).read_bytes(), "label": k} for n, k in files[start : start + rows]
        ]
        store.set(shard, f"{start:08}", compression=None)


def batches(path: Path, shuffle: bool) -> Any:
    driver = MessagepackDriver(str(path))
    keys = sorted(driver.keys())
    if shuffle:
        random.shuffle(keys)

    def share(worker: int) -> Iterator[bytes]:
        samples = driver.get_iter(
            keys_iterable=keys[worker::CORES],
            shuffle_item_buffer=1000 if shuffle else 1,
            get_kwargs={"compression": None},
        )
        return (sample["image"] for sample in samples)

    return in_workers(share)


def stream(url: str, work: Work, workers: int) -> Any:
    def share(worker: int, count: int) -> Samples:
        driver = MessagepackDriver(url)
        samples = driver.get_iter(
            keys_iterable=sorted(driver.keys())[worker::count],
            shuffle_item_buffer=1000,
            get_kwargs={"compression": None},
        )
        return ((sample["image"], sample["label"]) for sample in samples)

    return training(work, share, workers)
