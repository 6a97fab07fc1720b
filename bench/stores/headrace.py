from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from contestants.headrace import transform_of
from works import Work

import headrace as hr

from . import BATCH_SIZE, Files


def write_arrays(path: Path, arrays: Sequence[Any]) -> None:
    with hr.create(path, {"array": hr.Tensor("uint8", arrays[0].shape)}) as writer:
        for array in arrays:
            writer.append({"array": array})


def array_reader(path: Path) -> Callable[[int], Any]:
    dataset = hr.open(path)
    return lambda row: dataset[row]["array"]


def write_images(path: Path, files: Files, **options: Any) -> None:
    hr.convert(hr.open(Path(files[0][0]).parents[1]), path, **options)


def image_reader(path: Path) -> Callable[[int], bytes]:
    dataset = hr.open(path).select("image", "label")
    return lambda row: dataset.raw(row)["image"]


def batches(path: Path, shuffle: bool) -> Iterator[Any]:
    loader = hr.Loader(hr.open(path), BATCH_SIZE, shuffle=shuffle, as_tuple=("image", "label"))
    return (images for images, _ in loader)


def stream(url: str, work: Work, workers: int | None = None, cache: bool = True) -> Iterator[Any]:
    dataset = hr.open(url, storage={} if cache else {"cache_size": 0})
    if work.kept_labels is not None:
        dataset = dataset.filter(label=list(range(work.kept_labels)))
    options = {"shuffle": True, "threads": workers, "as_tuple": ("image", "label")}
    loader = hr.Loader(dataset, work.batch_size, transform=transform_of(work), **options)
    return (images for images, _ in loader)
