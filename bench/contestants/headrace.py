from pathlib import Path

import numpy as np
from works import Work

import headrace as hr
from headrace import transforms as T

from . import Epochs
from .python_rows import Rows


def prepare(work: Work, folder: Path, threads: int | None = None, workers: int = 0) -> Epochs:
    options = {"shuffle": True, "drop_last": True, "framework": "torch", "threads": threads}
    if work.recipe == "python":
        dataset = hr.from_python(Rows(work, folder))
        return hr.Loader(dataset, work.batch_size, workers=workers, **options).__iter__
    if work.recipe == "small":
        images, labels = np.load(folder / "images.npy"), np.load(folder / "labels.npy")
        dataset = hr.from_arrays(image=images, label=labels)
    else:
        dataset = hr.open(folder, schema={"image": hr.Image()})
        dataset = dataset.rename(cls="label") if "cls" in dataset.schema else dataset
    return hr.Loader(
        dataset,
        work.batch_size,
        transform=transform_of(work),
        as_tuple=("image", "label"),
        **options,
    ).__iter__


def transform_of(work: Work) -> list[T.Transform]:
    recipes = {
        "train": [T.RandomResizedCrop(work.side), T.RandomHorizontalFlip()],
        "val": [T.Resize(256), T.CenterCrop(work.side)],
        "flip": [T.RandomHorizontalFlip()],
        "small": [T.RandomCrop(work.side, padding=4), T.RandomHorizontalFlip(), T.Cutout(8)],
    }
    return [*recipes[work.recipe], T.Normalize(work.mean, work.std)]
