from collections.abc import Callable
from typing import Any

import albumentations as A
import cv2
import numpy as np

from . import BATCH_SIZE


def cases(side: int) -> dict[str, Any]:
    """Its resizing does not antialias, which is less work."""
    crop, half = side * 3 // 5, side // 2
    return {
        "RandomResizedCrop": A.RandomResizedCrop((crop, crop)),
        "Resize": A.Resize(half, half),
        "Resize, bicubic": A.Resize(half, half, cv2.INTER_CUBIC),
        "Letterbox": A.Compose([A.LongestMaxSize(side), A.PadIfNeeded(side, side)]),
        "RandomCrop": A.RandomCrop(crop, crop),
        "RandomHorizontalFlip": A.HorizontalFlip(p=1),
        "RandomVerticalFlip": A.VerticalFlip(p=1),
        "Pad": A.Pad(side // 16),
        "Pad, reflect": A.Pad(side // 16, border_mode=cv2.BORDER_REFLECT_101),
        "RandomRotation": A.Rotate(30, cv2.INTER_NEAREST, p=1),
        "RandomRotation, bilinear": A.Rotate(30, p=1),
        "RandomRotation, bicubic": A.Rotate(30, cv2.INTER_CUBIC, p=1),
        "RandomAffine": A.Affine((0.8, 1.2), (-0.1, 0.1), rotate=(-15, 15), shear=(-10, 10), p=1),
        "RandomPerspective": A.Perspective(p=1),
        "ColorJitter": A.ColorJitter(0.4, 0.4, 0.4, 0.1, p=1),
        "Grayscale": A.ToGray(1, p=1),
        "RandomGrayscale": A.ToGray(p=1),
        "GaussianBlur": A.GaussianBlur((9, 9), (0.1, 2), p=1),
        "GaussianNoise": A.GaussNoise((0.1, 0.1), p=1),
        "RandomSolarize": A.Solarize(p=1),
        "RandomPosterize": A.Posterize(4, p=1),
        "RandomEqualize": A.Equalize(p=1),
        "RandomAutocontrast": A.AutoContrast(method="pil", p=1),
        "RandomAdjustSharpness": A.Sharpen(p=1),
        "RandomErasing": A.Erasing(p=1),
    }


def prepare(transform: Any, images: Any) -> Callable[[], Any]:
    cv2.setNumThreads(0)
    batch = np.stack([transform(image=images[0])["image"]] * BATCH_SIZE)
    return lambda: [
        np.copyto(batch[i % BATCH_SIZE], transform(image=image)["image"])
        for i, image in enumerate(images)
    ]
