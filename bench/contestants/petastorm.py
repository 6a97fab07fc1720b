from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from petastorm import make_batch_reader
from torch.utils.data import DataLoader, IterableDataset, get_worker_info
from works import Work

from . import Epochs, torchvision_recipes


class Share(IterableDataset):
    """Its own process pool is slower than PyTorch's workers."""

    def __init__(self, work: Work, folder: Path) -> None:
        self.url = f"file://{folder}"
        self.transform = torchvision_recipes.to_uint8(work, "torchvision")

    def __iter__(self) -> Iterator[Any]:
        share = {"cur_shard": get_worker_info().id, "shard_count": get_worker_info().num_workers}
        with make_batch_reader(self.url, workers_count=1, shuffle_rows=True, **share) as reader:
            for group in reader:
                for image, label in zip(group.image, group.label, strict=True):
                    yield self.transform(bytes(image)), int(label)


def prepare(work: Work, folder: Path, workers: int) -> Epochs:
    torch.set_num_threads(1)
    options = {"num_workers": workers, "persistent_workers": True}
    loader = DataLoader(
        Share(work, folder), work.batch_size, collate_fn=torchvision_recipes.collate, **options
    )
    return torchvision_recipes.normalizing(work, loader)
