"""Test images, and Pillow's reading of them."""

import numpy as np
from PIL import Image, ImageOps


def picture(width, height, seed=0):
    """Smooth colour with noise and hard edges, from black to white."""
    rng = np.random.default_rng(seed)
    smooth = Image.fromarray(rng.integers(0, 256, (5, 5, 3), np.uint8)).resize((width, height))
    pixels = np.asarray(smooth) + rng.normal(0, 20, (height, width, 3))
    pixels[height // 3 : height // 2, : width // 2] = 255
    pixels[:, width // 4 : width // 3] = 0
    return Image.fromarray(pixels.clip(0, 255).astype(np.uint8))


def upright(path, mode="RGB"):
    with Image.open(path) as image:
        image = ImageOps.exif_transpose(image)
        if image.mode.startswith("I;16"):
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        image.info.pop("transparency", None)
        return image.convert(mode)


def distance(a, b):
    a, b = np.asarray(a, float), np.asarray(b, float)
    assert a.shape == b.shape
    return np.abs(a - b).max()
