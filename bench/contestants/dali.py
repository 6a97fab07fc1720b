from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from nvidia.dali import fn, math, pipeline_def, tfrecord, types
from works import Work, image_files

from . import Epochs


def read(folder: Path, work: Work | None = None, url: str = "") -> tuple[Any, Any]:
    """A folder of shards is named after their format. `url` is that of a copy on S3."""
    kind = folder.suffix
    shards = sorted(map(str, folder.glob(f"*{kind}")))
    indexes = [f"{shard[: -len(kind)]}.idx" for shard in shards]
    shuffled = {"random_shuffle": True, "name": "reader"}
    if kind == ".tar":
        return fn.readers.webdataset(paths=shards, ext=["jpg", "cls"], **shuffled)
    if kind == ".rec":
        return fn.readers.mxnet(path=shards, index_path=indexes, **shuffled)
    if kind == ".tfrecord":
        features = {
            "image": tfrecord.FixedLenFeature((), tfrecord.string, ""),
            "label": tfrecord.FixedLenFeature([1], tfrecord.int64, -1),
        }
        read = fn.readers.tfrecord(path=shards, index_path=indexes, features=features, **shuffled)
        return read["image"], read["label"]
    paths, labels = zip(*image_files(folder, work), strict=True)
    paths = [url + path.removeprefix(str(folder)) for path in paths] if url else paths
    return fn.readers.file(
        files=list(paths), labels=list(labels), shuffle_after_epoch=True, name="reader"
    )


def _decoded(work: Work, folder: Path, fast_idct: bool, url: str) -> tuple[Any, Any]:
    """Only the part of each image that the recipe keeps is decoded."""
    files, label = read(folder, work, url)
    options = {"device": "cpu", "output_type": types.RGB, "use_fast_idct": fast_idct}
    if work.recipe == "flip":
        return fn.decoders.image(files, **options), label
    if work.recipe == "train":
        crop = {"random_area": [0.08, 1], "random_aspect_ratio": [3 / 4, 4 / 3]}
        images = fn.decoders.image_random_crop(files, **crop, **options)
    else:
        shape = fn.peek_image_shape(files)
        side = math.floor(math.min(shape[0], shape[1]) * 0.875)
        images = fn.decoders.image_crop(files, crop_h=side, crop_w=side, **options)
    return fn.resize(images, size=[work.side, work.side]), label


def _augmented_arrays(work: Work, folder: Path) -> tuple[Any, Any]:
    arrays = np.load(folder / "images.npy"), np.load(folder / "labels.npy")

    def batches() -> Iterator[Any]:
        order = np.random.permutation(len(arrays[0]))
        for start in range(0, len(order) - work.batch_size + 1, work.batch_size):
            yield [array[order[start : start + work.batch_size]] for array in arrays]

    images, labels = fn.external_source(batches, num_outputs=2, cycle="quiet", layout=["HWC", ""])
    corner = fn.random.uniform(range=(-4, 4), shape=2, dtype=types.INT32)
    images = fn.slice(
        images, start=corner, shape=[work.side] * 2, axes=(0, 1), out_of_bounds_policy="pad"
    )
    hole = fn.random.uniform(range=(0, work.side - 8), shape=2)
    return fn.erase(images, anchor=hole, shape=[8, 8], axes=(0, 1)), labels


def prepare(
    work: Work, folder: Path, threads: int, fast_idct: bool = False, url: str = ""
) -> Epochs:
    @pipeline_def(batch_size=work.batch_size, num_threads=threads, device_id=None)
    def graph() -> Any:
        if work.recipe == "small":
            images, labels = _augmented_arrays(work, folder)
        else:
            images, labels = _decoded(work, folder, fast_idct, url)
        return normalized(
            work, images, 0 if work.recipe == "val" else fn.random.coin_flip()
        ), labels

    rows = len(np.load(folder / "labels.npy")) if work.recipe == "small" else None
    return epochs_of(graph(), work, rows)


def normalized(work: Work, images: Any, mirror: Any) -> Any:
    return fn.crop_mirror_normalize(
        images,
        dtype=types.FLOAT,
        output_layout="CHW",
        mean=[255 * value for value in work.mean],
        std=[255 * value for value in work.std],
        mirror=mirror,
    )


def epochs_of(pipeline: Any, work: Work, rows: int | None = None) -> Epochs:
    pipeline.build()
    if rows is None:
        (rows,) = pipeline.epoch_size().values()

    class Images:
        """Spares DALI the copy that makes one array of a batch."""

        dtype = "float32"

        def __init__(self, batch: Any) -> None:
            self.shape = (len(batch), *batch[0].shape())
            self.as_array = batch.as_array

    def epoch() -> Iterator[Any]:
        for _ in range(rows // work.batch_size):
            images, *labels = pipeline.run()
            yield Images(images), labels

    return epoch
