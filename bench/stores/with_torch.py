"""For the peers that leave decoding to PyTorch's workers."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import torch
from contestants import torchvision_recipes
from torch.utils.data import DataLoader, IterableDataset, get_worker_info
from torchvision.io import ImageReadMode, decode_jpeg
from works import WORKS

from . import BATCH_SIZE, CORES


def decoded(files: list[bytes]) -> torch.Tensor:
    tensors = [torch.frombuffer(file, dtype=torch.uint8) for file in files]
    return torch.stack(decode_jpeg(tensors, ImageReadMode.RGB))


class Shares(IterableDataset):
    def __init__(self, share: Callable[[int], Iterable[bytes]]) -> None:
        self.share = share

    def __iter__(self) -> Iterator[torch.Tensor]:
        files = iter(self.share(get_worker_info().id))
        while batch := list(islice(files, BATCH_SIZE)):
            yield decoded(batch)


def in_workers(share: Callable[[int], Iterable[bytes]], start: str = "fork") -> Any:
    """`share` gives the files of one of CORES workers."""
    torch.set_num_threads(1)
    return DataLoader(Shares(share), None, num_workers=CORES, multiprocessing_context=start)


def row_batches(rows: int, worker: int, shuffle: bool, workers: int = CORES) -> list[list[int]]:
    generator = torch.Generator().manual_seed(0)
    order = torch.randperm(rows, generator=generator) if shuffle else torch.arange(rows)
    return [batch.tolist() for batch in order.split(BATCH_SIZE)[worker::workers]]


Samples = Iterable[tuple[bytes, int]]


def training_batch(samples: Samples) -> tuple[Any, Any]:
    transform = torchvision_recipes.to_uint8(WORKS["photos"], "torchvision")
    return torchvision_recipes.collate([(transform(data), int(label)) for data, label in samples])


def normalized(batches: Iterable[Any]) -> Iterator[Any]:
    torch.set_num_threads(1)
    return (torchvision_recipes.normalize(WORKS["photos"], images) for images, _ in batches)


class TrainingShares(IterableDataset):
    def __init__(self, share: Callable[[int, int], Samples]) -> None:
        self.share = share

    def __iter__(self) -> Iterator[Any]:
        samples = iter(self.share(get_worker_info().id, get_worker_info().num_workers))
        while batch := list(islice(samples, BATCH_SIZE)):
            yield training_batch(batch)


def training(share: Callable[[int, int], Samples], workers: int, start: str = "fork") -> Any:
    """`share` gets a worker's number and their count."""
    options = {"num_workers": workers, "multiprocessing_context": start}
    return normalized(DataLoader(TrainingShares(share), None, **options))
