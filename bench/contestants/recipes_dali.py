"""It is spared MixUp and CutMix, which it lacks."""

from pathlib import Path
from typing import Any

from nvidia.dali import fn, pipeline_def, types
from nvidia.dali.auto_aug import trivial_augment
from nvidia.dali.pipeline import do_not_convert
from works import Work

from . import Epochs
from .dali import epochs_of, normalized, read

CROP = {"random_area": [0.08, 1], "random_aspect_ratio": [3 / 4, 4 / 3]}


def _chance(probability: float) -> Any:
    return fn.random.coin_flip(probability=probability, dtype=types.BOOL)


def _view(work: Work, files: Any, decoding: dict[str, Any]) -> Any:
    size = [work.side] * 2
    image = fn.resize(fn.decoders.image_random_crop(files, **CROP, **decoding), size=size)
    if work.recipe == "resnet":
        image = trivial_augment.trivial_augment_wide(image, interp_type=types.INTERP_LINEAR)
        if _chance(0.1):
            anchor, shape = (fn.random.uniform(range=r, shape=2) for r in ((0, 0.5), (0.15, 0.55)))
            image = fn.erase(image, anchor=anchor, shape=shape, normalized=True, axes=(0, 1))
        return normalized(work, image, fn.random.coin_flip())
    if _chance(0.8):
        factors = ("brightness", "contrast", "saturation")
        amounts = {name: fn.random.uniform(range=(0.2, 1.8)) for name in factors}
        image = fn.color_twist(image, hue=fn.random.uniform(range=(-72, 72)), **amounts)
    if _chance(0.2):
        image = fn.saturation(image, saturation=0)
    if _chance(0.5):
        image = fn.gaussian_blur(image, sigma=fn.random.uniform(range=(0.1, 2)))
    return normalized(work, image, fn.random.coin_flip())


def _detection(work: Work, folder: Path, decoding: dict[str, Any]) -> tuple[Any, ...]:
    files, boxes, labels = fn.readers.coco(
        file_root=str(folder),
        annotations_file=str(folder / "instances.json"),
        ratio=True,
        ltrb=True,
        shuffle_after_epoch=True,
        name="reader",
    )
    # Its crop of boxes draws a side where torchvision draws an area. The mean area is the same.
    start, size, boxes, labels = fn.random_bbox_crop(
        boxes,
        labels,
        scaling=[0.4, 0.95],
        aspect_ratio=[3 / 4, 4 / 3],
        allow_no_crop=False,
        bbox_layout="xyXY",
    )
    size *= 0.995  # Or rounding may take it past the edge, which the decoder refuses.
    image = fn.resize(fn.decoders.image_slice(files, start, size, **decoding), size=[work.side] * 2)
    mirror = fn.random.coin_flip()
    return normalized(work, image, mirror), fn.bb_flip(boxes, ltrb=True, horizontal=mirror), labels


def prepare(work: Work, folder: Path, threads: int, fast_idct: bool) -> Epochs:
    decoding = {"device": "cpu", "output_type": types.RGB, "use_fast_idct": fast_idct}

    @pipeline_def(
        batch_size=work.batch_size, num_threads=threads, device_id=None, enable_conditionals=True
    )
    def graph() -> Any:
        if work.recipe == "detection":
            return _detection(work, folder, decoding)
        files, labels = do_not_convert(read)(folder)
        return *(_view(work, files, decoding) for _ in range(1 + (work.recipe == "simclr"))), labels

    return epochs_of(graph(), work)
