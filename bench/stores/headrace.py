from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from works import WORKS

import headrace as hr
from headrace import transforms as T

from . import BATCH_SIZE, Files


def write_arrays(path: Path, arrays: Sequence[Any]) -> None:
    with hr.create(path, {"array": hr.Tensor("uint8", arrays[0].shape)}) as writer:
        for array in arrays:
            writer.append({"array": array})


def array_reader(path: Path) -> Callable[[int], Any]:
    dataset = hr.open(path)
    return lambda row: dataset[row]["array"]


def write_images(path: Path, files: Files, seek_points: bool = True) -> None:
    hr.convert(hr.open(Path(files[0][0]).parents[1]), path, seek_points=seek_points)


def image_reader(path: Path) -> Callable[[int], bytes]:
    dataset = hr.open(path).select("image", "label")
    return lambda row: dataset.raw(row)["image"]


def batches(path: Path, shuffle: bool) -> Iterator[Any]:
    loader = hr.Loader(hr.open(path), BATCH_SIZE, shuffle=shuffle, as_tuple=("image", "label"))
    return (images for images, _ in loader)


def stream(url: str, cache: bool = True) -> Iterator[Any]:
    work = WORKS["photos"]
    recipe = [T.RandomResizedCrop(work.side), T.RandomHorizontalFlip()]
    loader = hr.Loader(
        hr.open(url, storage={} if cache else {"cache_size": 0}),
        BATCH_SIZE,
        shuffle=True,
        transform=[*recipe, T.Normalize(work.mean, work.std)],
        as_tuple=("image", "label"),
    )
    return (images for images, _ in loader)
