import os
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import litdata
import torch
from litdata.streaming import downloader
from litdata.streaming.writer import BinaryWriter
from works import CORES, Work

from . import BATCH_SIZE, Files
from .with_torch import collate_dicts, decoded, normalized


def _write(path: Path, samples: Iterable[Any], shard_bytes: float = 64e6) -> None:
    """With the writer behind `optimize`, whose processes take seconds to start."""
    path.mkdir()
    writer = BinaryWriter(str(path), chunk_bytes=int(shard_bytes))
    for row, sample in enumerate(samples):
        writer[row] = sample
    writer.done()
    writer.merge()


def write_arrays(path: Path, arrays: Sequence[Any]) -> None:
    _write(path, ({"array": array} for array in arrays))


def array_reader(path: Path) -> Callable[[int], Any]:
    dataset = litdata.StreamingDataset(str(path))
    return lambda row: dataset[row]["array"]


def write_images(path: Path, files: Files, **options: float) -> None:
    samples = ({"image": Path(name).read_bytes(), "label": label} for name, label in files)
    _write(path, samples, **options)


def image_reader(path: Path) -> Callable[[int], bytes]:
    dataset = litdata.StreamingDataset(str(path))
    return lambda row: dataset[row]["image"]


def _collate(samples: list[Any]) -> Any:
    return decoded([sample["image"] for sample in samples])


def batches(path: Path, shuffle: bool) -> Any:
    torch.set_num_threads(1)
    dataset = litdata.StreamingDataset(str(path), shuffle=shuffle)
    return litdata.StreamingDataLoader(
        dataset, batch_size=BATCH_SIZE, num_workers=CORES, collate_fn=_collate
    )


def stream(url: str, work: Work, workers: int) -> Any:
    downloader._OBSTORE_CLIENT_OPTIONS["allow_http"] = True  # It has no setting for this.
    cache = os.environ["HEADRACE_CACHE"] if url.startswith("s3://") else None
    dataset = litdata.StreamingDataset(url, cache, shuffle=True)
    options = {
        "batch_size": work.batch_size,
        "num_workers": workers,
        "collate_fn": partial(collate_dicts, work),
    }
    return normalized(work, litdata.StreamingDataLoader(dataset, **options))
