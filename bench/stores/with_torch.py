"""For the peers that leave decoding to PyTorch's workers."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Any

import torch
from contestants import torchvision_recipes
from torch.utils.data import DataLoader, IterableDataset, get_worker_info
from torchvision.io import ImageReadMode, decode_jpeg
from works import CORES, Work

from . import BATCH_SIZE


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


def row_batches(
    rows: Any, worker: int, workers: int = CORES, size: int = BATCH_SIZE, shuffle: bool = True
) -> list[list[int]]:
    """A worker's share of some row numbers."""
    order = torch.as_tensor(rows)
    if shuffle:
        order = order[torch.randperm(len(rows), generator=torch.Generator().manual_seed(0))]
    return [batch.tolist() for batch in order.split(size)[worker::workers]]


Samples = Iterable[tuple[bytes, int]]


def training_batch(work: Work, samples: Samples) -> tuple[Any, Any] | None:
    transform = torchvision_recipes.to_uint8(work, "torchvision")
    kept = [(transform(data), int(label)) for data, label in samples if work.keeps(int(label))]
    return torchvision_recipes.collate(kept) if kept else None


def collate_dicts(work: Work, samples: list[Any]) -> Any:
    return training_batch(work, ((sample["image"], sample["label"]) for sample in samples))


def normalized(work: Work, batches: Iterable[Any]) -> Iterator[Any]:
    torch.set_num_threads(1)
    return (torchvision_recipes.normalize(work, batch[0]) for batch in batches if batch)


class TrainingShares(IterableDataset):
    def __init__(self, work: Work, share: Callable[[int, int], Samples]) -> None:
        self.work = work
        self.share = share

    def __iter__(self) -> Iterator[Any]:
        share = self.share(get_worker_info().id, get_worker_info().num_workers)
        samples = (sample for sample in share if self.work.keeps(int(sample[1])))
        while batch := list(islice(samples, self.work.batch_size)):
            yield training_batch(self.work, batch)


def training(
    work: Work, share: Callable[[int, int], Samples], workers: int, start: str = "fork"
) -> Any:
    """`share` gets a worker's number and their count."""
    options = {"num_workers": workers, "multiprocessing_context": start}
    return normalized(work, DataLoader(TrainingShares(work, share), None, **options))
