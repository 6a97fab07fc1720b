from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.utils.data import DataLoader
from works import Work, image_files

from . import Epochs, torchvision_recipes
from .python_rows import Rows


class Files:
    def __init__(self, work: Work, folder: Path, decoder: str) -> None:
        self.files = image_files(folder)
        self.transform = torchvision_recipes.to_uint8(work, decoder)

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> tuple[torch.Tensor, int]:
        path, label = self.files[index]
        return self.transform(Path(path).read_bytes()), label


class Arrays:
    """Augments a whole batch with array operations, many times as fast as torchvision's."""

    def __init__(self, folder: Path) -> None:
        images = np.load(folder / "images.npy").transpose(0, 3, 1, 2)
        self.side = images.shape[-1]
        padded = np.pad(images, ((0, 0), (0, 0), (4, 4), (4, 4)))
        self.crops = np.lib.stride_tricks.sliding_window_view(padded, images.shape[2:], (2, 3))
        self.labels = torch.from_numpy(np.load(folder / "labels.npy"))

    def __len__(self) -> int:
        return len(self.labels)

    def __getitems__(self, rows: list[int]) -> tuple[torch.Tensor, torch.Tensor]:
        count = len(rows)
        top, left = np.random.randint(0, 9, (2, count))
        images = self.crops[rows, :, top, left]
        flipped = np.random.random(count) < 0.5
        images[flipped] = images[flipped][..., ::-1]
        holes = np.lib.stride_tricks.sliding_window_view(images, (8, 8), (2, 3), writeable=True)
        top, left = np.random.randint(0, self.side - 7, (2, count))
        holes[np.arange(count), :, top, left] = 0
        return torch.from_numpy(images), self.labels[rows]


def _unchanged(batch: Any) -> Any:
    return batch


def prepare(work: Work, folder: Path, workers: int, decoder: str = "") -> Epochs:
    torch.set_num_threads(1)
    options = {"shuffle": True, "drop_last": True, "num_workers": workers}
    options["persistent_workers"] = workers > 0
    if work.recipe == "python":
        return DataLoader(Rows(work, folder), work.batch_size, **options).__iter__
    if work.recipe == "small":
        loader = DataLoader(Arrays(folder), work.batch_size, collate_fn=_unchanged, **options)
    else:
        loader = DataLoader(Files(work, folder, decoder), work.batch_size, **options)

    return torchvision_recipes.normalizing(work, loader)
