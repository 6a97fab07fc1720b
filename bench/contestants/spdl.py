import math
import random
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import spdl.io
import torch
from spdl.pipeline import PipelineBuilder
from works import Work, image_files

from . import Epochs, torchvision_recipes


def _filters(work: Work) -> str:
    """The recipe as an FFmpeg filter graph."""
    flip = ",hflip" if random.random() < 0.5 else ""
    if work.recipe == "flip":
        return f"format=rgb24{flip}"
    if work.recipe == "val":
        crop = "crop=0.875*min(iw\\,ih):0.875*min(iw\\,ih)"
        flip = ""
    else:
        area, ratio = random.uniform(0.08, 1), math.exp(random.uniform(-1, 1) * math.log(4 / 3))
        width = f"min(iw\\,sqrt(iw*ih*{area * ratio}))"
        height = f"min(ih\\,sqrt(iw*ih*{area / ratio}))"
        crop = f"crop={width}:{height}:(iw-ow)*{random.random()}:(ih-oh)*{random.random()}"
    return f"{crop},scale={work.side}:{work.side}:flags=bilinear,format=rgb24{flip}"


def prepare(work: Work, folder: Path, threads: int, decoder: str) -> Epochs:
    torch.set_num_threads(1)
    files = image_files(folder)
    to_uint8 = torchvision_recipes.to_uint8(work, "torchvision")

    def load(item: tuple[str, int]) -> tuple[torch.Tensor, int]:
        path, label = item
        if decoder == "torchvision":
            return to_uint8(Path(path).read_bytes()), label
        image = spdl.io.to_torch(spdl.io.load_image(path, filter_desc=_filters(work)))
        return image.permute(2, 0, 1), label

    def finish(samples: list[tuple[torch.Tensor, int]]) -> tuple[Any, Any]:
        images, labels = torchvision_recipes.collate(samples)
        return torchvision_recipes.normalize(work, images), labels

    def epoch() -> Iterator[Any]:
        pipeline = (
            PipelineBuilder()
            .add_source(random.sample(files, len(files)))
            .pipe(load, concurrency=threads)
            .aggregate(work.batch_size, drop_last=True)
            .pipe(finish)
            .add_sink(2)
            .build(num_threads=threads, max_failures=0)
        )
        with pipeline.auto_stop():
            yield from pipeline

    return epoch
