"""Decoding and transforms for the contestants that take them from torchvision."""

import io
from collections.abc import Callable, Iterable
from typing import Any

import torch
from PIL import Image
from torchvision.io import decode_image
from torchvision.transforms import v2
from works import Work

from . import Epochs


def to_uint8(work: Work, decoder: str) -> Callable[[Any], torch.Tensor]:
    """From a file's bytes. Resizing uint8 is torchvision's fastest way."""
    recipes = {
        "train": [v2.RandomResizedCrop(work.side), v2.RandomHorizontalFlip()],
        "val": [v2.Resize(256), v2.CenterCrop(work.side)],
        "flip": [v2.RandomHorizontalFlip()],
    }
    transform = v2.Compose(recipes[work.recipe])

    def with_torchvision(data: bytes) -> torch.Tensor:
        return transform(decode_image(torch.frombuffer(data, dtype=torch.uint8), "RGB"))

    def with_pillow(data: bytes) -> torch.Tensor:
        image = Image.open(io.BytesIO(data))
        if decoder == "draft":  # At a quarter of the size, which leaves the smallest crop enough.
            image.draft("RGB", (image.width // 4, image.height // 4))
        return v2.functional.pil_to_tensor(transform(image.convert("RGB")))

    return with_torchvision if decoder == "torchvision" else with_pillow


def normalize(work: Work, images: torch.Tensor) -> torch.Tensor:
    """A whole batch of uint8 NCHW, which is faster than one image at a time."""
    mean, std = (torch.tensor(values).view(-1, 1, 1) * 255 for values in (work.mean, work.std))
    return images.contiguous().float().sub_(mean).mul_(1 / std)


def normalizing(work: Work, loader: Iterable[Any]) -> Epochs:
    return lambda: ((normalize(work, images), labels) for images, labels in loader)


def collate(samples: list[tuple[torch.Tensor, int]]) -> tuple[Any, Any]:
    """To uint8, since a quarter of the bytes then crosses from a worker."""
    images, labels = zip(*samples, strict=True)
    return torch.stack(images), torch.tensor(labels)
