"""FFCV's writer encodes JPEGs anew, at 4:2:0."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from contestants.ffcv import epochs_of
from ffcv.fields import IntField, NDArrayField, RGBImageField, decoders
from ffcv.loader import Loader, OrderOption
from ffcv.writer import DatasetWriter
from PIL import Image
from works import CORES, Work

from . import BATCH_SIZE, Files


class Images:
    def __init__(self, files: Files) -> None:
        self.files = files

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, row: int) -> tuple[Any, int]:
        name, label = self.files[row]
        return Image.open(name).convert("RGB"), label


def _write(path: Path, fields: dict[str, Any], rows: Any) -> None:
    path.mkdir()
    writer = DatasetWriter(str(path / "data.beton"), fields, 1 << 25, num_workers=CORES)
    writer.from_indexed_dataset(rows)


def write_arrays(path: Path, arrays: Sequence[Any]) -> None:
    field = NDArrayField(arrays[0].dtype, arrays[0].shape)
    _write(path, {"array": field}, [(array,) for array in arrays])


def write_images(path: Path, files: Files, quality: int = 90) -> None:
    image = RGBImageField(write_mode="jpg", jpeg_quality=quality)
    _write(path, {"image": image, "label": IntField()}, Images(files))


def batches(path: Path, shuffle: bool) -> Iterator[Any]:
    loader = Loader(
        str(path / "data.beton"),
        BATCH_SIZE,
        num_workers=CORES,
        order=OrderOption.RANDOM if shuffle else OrderOption.SEQUENTIAL,
        pipelines={"image": [decoders.SimpleRGBImageDecoder()], "label": [decoders.IntDecoder()]},
    )
    return (images for images, _ in loader)


def stream(url: str, work: Work, workers: int) -> Any:
    return (images for images, _ in epochs_of(work, Path(url, "data.beton"), workers)())
