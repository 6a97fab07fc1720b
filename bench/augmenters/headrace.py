from collections.abc import Callable
from typing import Any

import numpy as np

import headrace as hr
from headrace import transforms as T

from . import BATCH_SIZE, shared_cases


def cases(side: int) -> dict[str, Any]:
    return {**shared_cases(T, side), "Letterbox": T.Letterbox(side)}


def prepare(transform: Any, images: Any, layout: str) -> Callable[[], Any]:
    dataset = hr.from_arrays(image=images, label=np.arange(len(images)) % 1000)
    mixes = isinstance(transform, T.MixUp | T.CutMix)
    options = (
        {"transform": T.ToFloat(), "batch_transform": transform}
        if mixes
        else {"transform": transform}
    )
    loader = hr.Loader(dataset, BATCH_SIZE, threads=1, layout=layout, **options)
    return lambda: [None for _ in loader]
