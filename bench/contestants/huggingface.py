from pathlib import Path
from typing import Any

import datasets
import torch
from torch.utils.data import DataLoader
from works import Work

from . import Epochs, torchvision_recipes


def prepare(work: Work, folder: Path, workers: int) -> Epochs:
    """From the Arrow copy that it makes, which is faster than streaming."""
    torch.set_num_threads(1)
    dataset = datasets.Dataset.from_parquet(sorted(map(str, folder.glob("*.parquet"))))
    transform = torchvision_recipes.to_uint8(work, "torchvision")

    def collate(rows: list[Any]) -> Any:
        return torchvision_recipes.collate([(transform(x["image"]), x["label"]) for x in rows])

    options = {"num_workers": workers, "persistent_workers": True, "collate_fn": collate}
    loader = DataLoader(dataset, work.batch_size, shuffle=True, drop_last=True, **options)
    return torchvision_recipes.normalizing(work, loader)
