import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import boto3
import webdataset as wds
from works import CORES, Work

from . import Files
from .with_torch import Samples, in_workers, training


def _writer(path: Path, size: float = 200e6) -> Any:
    path.mkdir()
    return wds.ShardWriter(f"{path}/%05d.tar", maxsize=size, verbose=0)


def write_arrays(path: Path, arrays: Sequence[Any]) -> None:
    with _writer(path) as writer:
        for row, array in enumerate(arrays):
            writer.write({"__key__": str(row), "npy": array})


def write_images(path: Path, files: Files, shard_bytes: float = 200e6) -> None:
    with _writer(path, shard_bytes) as writer:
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


def _shards(url: str) -> list[str]:
    """On S3, as signed URLs, which is faster than a pipe from the AWS command."""
    if not url.startswith("s3://"):
        return sorted(map(str, Path(url).iterdir()))
    client, (bucket, prefix) = boto3.client("s3"), url.removeprefix("s3://").split("/", 1)
    return [
        client.generate_presigned_url("get_object", {"Bucket": bucket, "Key": each["Key"]})
        for each in client.list_objects_v2(Bucket=bucket, Prefix=f"{prefix}/")["Contents"]
    ]


def stream(url: str, work: Work, workers: int) -> Any:
    shards = _shards(url)
    random.shuffle(shards)

    def share(worker: int, count: int) -> Samples:
        dataset = wds.WebDataset(shards[worker::count], shardshuffle=False, workersplitter=None)
        return dataset.shuffle(1000).to_tuple("jpg", "cls")

    return training(work, share, workers)
