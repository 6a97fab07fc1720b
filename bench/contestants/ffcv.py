"""FFCV reads only its own format. Its writer encodes JPEGs anew, at quality 90 and 4:2:0."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from ffcv import transforms
from ffcv.fields import IntField, RGBImageField, decoders
from ffcv.loader import Loader, OrderOption
from ffcv.reader import Reader
from ffcv.writer import DatasetWriter
from PIL import Image
from works import MEAN, STD, Work, image_files

from . import Epochs


class Samples:
    def __init__(self, work: Work, folder: Path) -> None:
        if work.recipe == "small":  # FFCV has no gray images.
            images = np.load(folder / "images.npy").repeat(3 // work.channels, axis=3)
            self.items = list(zip(images, np.load(folder / "labels.npy"), strict=True))
        else:
            self.items = image_files(folder)

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        image, label = self.items[index]
        return Image.open(image).convert("RGB") if isinstance(image, str) else image, label


def prepare(work: Work, folder: Path, mode: str, workers: int) -> Epochs:
    path = folder.with_name(f"{folder.name}-{mode}.beton")
    if not path.exists():
        fields = {"image": RGBImageField(write_mode=mode), "label": IntField()}
        draft = path.with_suffix(".draft")
        writer = DatasetWriter(str(draft), fields, page_size=1 << 25, num_workers=2)
        writer.from_indexed_dataset(Samples(work, folder))
        draft.rename(path)
    return epochs_of(work, path, workers)


def epochs_of(work: Work, path: Path, workers: int) -> Epochs:
    rows = None
    if work.kept_labels is not None:
        rows = np.flatnonzero(Reader(str(path)).metadata["f1"] < work.kept_labels)
    size, flip = (work.side, work.side), transforms.RandomHorizontalFlip()
    recipes = {
        "train": [decoders.RandomResizedCropRGBImageDecoder(size), flip],
        "val": [decoders.CenterCropRGBImageDecoder(size, 0.875)],
        "flip": [decoders.SimpleRGBImageDecoder(), flip],
        "small": [
            decoders.SimpleRGBImageDecoder(),
            transforms.RandomTranslate(4),
            flip,
            transforms.Cutout(8),
        ],
    }
    normalize = transforms.NormalizeImage(np.array(MEAN) * 255, np.array(STD) * 255, np.float32)
    loader = Loader(
        str(path),
        work.batch_size,
        num_workers=workers,
        order=OrderOption.RANDOM,
        indices=rows,
        os_cache=True,
        drop_last=True,
        pipelines={"image": [*recipes[work.recipe], normalize], "label": [decoders.IntDecoder()]},
    )

    def epoch() -> Iterator[Any]:
        for images, labels in loader:  # A view, which spares FFCV the move to NCHW.
            yield images.transpose(0, 3, 1, 2)[:, : work.channels], labels

    return epoch
