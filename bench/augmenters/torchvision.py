from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from PIL import Image
from torchvision.transforms import v2

from . import BATCH_SIZE, shared_cases


def cases(side: int) -> dict[str, Any]:
    return shared_cases(v2, side)


def prepare(transform: Any, images: Any, form: str) -> Callable[[], Any] | None:
    """`form` is "pillow", "planar" or "interleaved". None if the transform does not take it."""
    torch.set_num_threads(1)
    tensors = torch.from_numpy(images).permute(0, 3, 1, 2)
    tensors = tensors.contiguous() if form == "planar" else tensors
    if isinstance(transform, v2.MixUp | v2.CutMix):
        labels = torch.arange(BATCH_SIZE)
        batches = tensors.split(BATCH_SIZE)
        return lambda: [transform(each.float().mul_(1 / 255), labels) and None for each in batches]
    bicubic_warp = isinstance(transform, v2.RandomRotation) and transform.interpolation == 3
    if form != "pillow":
        if bicubic_warp:
            return None
        inputs, function = list(tensors), transform
    elif isinstance(transform, v2.GaussianNoise):
        return None
    else:
        inputs = [Image.fromarray(image) for image in images]

        def function(image: Any) -> torch.Tensor:
            return torch.from_numpy(np.asarray(transform(image)))

    places = [torch.empty_like(function(inputs[0])) for _ in range(BATCH_SIZE)]
    return lambda: [places[i % BATCH_SIZE].copy_(function(each)) for i, each in enumerate(inputs)]
