"""PyTorch's DataLoader with torchvision's transforms, or with OpenCV and Albumentations."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.utils.data import DataLoader
from torchvision import tv_tensors
from torchvision.io import decode_image
from torchvision.transforms import v2
from works import CLASSES, Work, annotated_files, image_files

from . import Epochs
from .torchvision_recipes import normalize

# Each takes a row of its data set, and gives a list of uint8 views and the target.
Maker = Callable[..., tuple[list[torch.Tensor], Any]]


def _with_torchvision(work: Work, library: str) -> Maker:
    more = {
        "resnet": [v2.TrivialAugmentWide(interpolation=v2.InterpolationMode.BILINEAR)],
        "simclr": [
            v2.RandomApply([v2.ColorJitter(0.8, 0.8, 0.8, 0.2)], 0.8),
            v2.RandomGrayscale(0.2),
            v2.RandomApply([v2.GaussianBlur(23)], 0.5),
        ],
        "detection": [v2.SanitizeBoundingBoxes()],
    }
    crop = [v2.RandomResizedCrop(work.side), v2.RandomHorizontalFlip()]
    transform = v2.Compose([*crop, *more[work.recipe], v2.PILToTensor()])

    def make(path: str, *target: Any) -> tuple[list[torch.Tensor], Any]:
        image = (
            Image.open(path).convert("RGB") if library == "pillow" else decode_image(path, "RGB")
        )
        if work.recipe != "detection":
            return [transform(image) for _ in range(1 + (work.recipe == "simclr"))], target[0]
        size = v2.functional.get_size(image)
        corners = torch.tensor(target[0]).reshape(-1, 4)
        boxes = tv_tensors.BoundingBoxes(corners, format="XYXY", canvas_size=size)
        image, moved = transform(image, {"boxes": boxes, "labels": torch.tensor(target[1])})
        return [image], [each.numpy() for each in moved.values()]

    return make


def _with_albumentations(work: Work) -> Maker:
    import albumentations as A
    import cv2

    cv2.setNumThreads(0)
    steps = [A.RandomResizedCrop((work.side, work.side)), A.HorizontalFlip()]
    if work.recipe == "simclr":
        steps += [A.ColorJitter(0.8, 0.8, 0.8, 0.2, p=0.8), A.ToGray(p=0.2)]
        steps += [A.GaussianBlur(0, (0.1, 2))]  # It sizes the kernel by the deviation.
    boxes = A.BboxParams("pascal_voc", clip=True) if work.recipe == "detection" else None
    transform = A.Compose(steps, bbox_params=boxes)

    def make(path: str, *target: Any) -> tuple[list[torch.Tensor], Any]:
        image = cv2.imread(path, cv2.IMREAD_COLOR_RGB)
        if boxes is None:
            results = [transform(image=image) for _ in range(2)]
        else:
            rows = np.column_stack([np.reshape(target[0], (-1, 4)), target[1]])
            results = [transform(image=image, bboxes=rows)]
        views = [torch.from_numpy(each["image"]).permute(2, 0, 1) for each in results]
        return views, results[0].get("bboxes", target[0])

    return make


class Files:
    def __init__(self, work: Work, folder: Path, make: Maker) -> None:
        self.rows = (annotated_files if work.recipe == "detection" else image_files)(folder)
        self.make = make

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: int) -> tuple[list[torch.Tensor], Any]:
        return self.make(*self.rows[index])


def _collate(samples: list[tuple[list[torch.Tensor], Any]]) -> tuple[Any, Any]:
    views, targets = zip(*samples, strict=True)
    return [torch.stack(each) for each in zip(*views, strict=True)], targets


def prepare(work: Work, folder: Path, workers: int, library: str) -> Epochs:
    torch.set_num_threads(1)
    theirs = library == "albumentations"
    make = _with_albumentations(work) if theirs else _with_torchvision(work, library)
    options = {"shuffle": True, "drop_last": True, "persistent_workers": True}
    loader = DataLoader(
        Files(work, folder, make),
        work.batch_size,
        num_workers=workers,
        collate_fn=_collate,
        **options,
    )
    erase = v2.RandomErasing(0.1, inplace=True)
    mix = v2.RandomChoice(
        [v2.MixUp(alpha=0.2, num_classes=CLASSES), v2.CutMix(num_classes=CLASSES)]
    )

    def epoch() -> Iterator[Any]:
        for views, targets in loader:
            images, *_ = [normalize(work, each) for each in views]
            if work.recipe == "resnet":
                for image in images:
                    erase(image)
                images, targets = mix(images, torch.tensor(targets))
            yield images, targets

    return epoch
