"""Times one image from a JPEG's bytes to normalized floats. run_scale.py starts it."""

import io
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from works import MEAN, STD

GAIN = (1 / (255 * np.float32(STD)))[:, None, None]
BIAS = (-np.float32(MEAN) / np.float32(STD))[:, None, None]


def with_headrace() -> Callable[[bytes], Any]:
    import headrace as hr
    from headrace import transforms as T

    return hr.Pipeline([T.Resize(256), T.CenterCrop(224), T.Normalize(MEAN, STD)])


def _normalized(pixels: Any) -> Any:
    result = np.ascontiguousarray(pixels.transpose(2, 0, 1)).astype(np.float32)
    result *= GAIN
    result += BIAS
    return result


def _middle(width: int, height: int) -> tuple[int, ...]:
    """Resizing only what the crop keeps is the quickest way."""
    side = min(width, height) * 224 // 256
    return (width - side) // 2, (height - side) // 2, (width + side) // 2, (height + side) // 2


def with_pillow() -> Callable[[bytes], Any]:
    from PIL import Image

    def run(data: bytes) -> Any:
        image = Image.open(io.BytesIO(data))
        image = image if image.mode == "RGB" else image.convert("RGB")
        return _normalized(
            np.asarray(image.resize((224, 224), Image.BILINEAR, _middle(*image.size)))
        )

    return run


def with_opencv() -> Callable[[bytes], Any]:
    import cv2

    cv2.setNumThreads(0)

    def run(data: bytes) -> Any:
        image = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR_RGB)
        left, top, right, bottom = _middle(*image.shape[1::-1])
        return _normalized(cv2.resize(image[top:bottom, left:right], (224, 224)))

    return run


def with_torchvision() -> Callable[[bytes], Any]:
    import torch
    from torchvision.io import ImageReadMode, decode_jpeg
    from torchvision.transforms.v2.functional import resize

    torch.set_num_threads(1)

    def run(data: bytes) -> Any:
        image = decode_jpeg(torch.frombuffer(data, dtype=torch.uint8), ImageReadMode.RGB)
        left, top, right, bottom = _middle(image.shape[2], image.shape[1])
        return _normalized(
            resize(image[:, top:bottom, left:right], [224, 224]).permute(1, 2, 0).numpy()
        )

    return run


def main(name: str, folder: str) -> None:
    run = globals()[f"with_{name}"]()
    files = [path.read_bytes() for path in sorted(Path(folder).glob("*.[jJ]*"))]
    assert all(run(data).shape == (3, 224, 224) for data in files)
    seconds = []
    for data in files * (2000 // len(files) + 1):
        start = time.perf_counter()
        run(data)
        seconds.append(time.perf_counter() - start)
    print(json.dumps({"median": np.median(seconds), "p99": np.percentile(seconds, 99)}))


if __name__ == "__main__":
    main(*sys.argv[1:])
