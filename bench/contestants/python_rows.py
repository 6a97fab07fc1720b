"""The data set of the "python" works: a __getitem__ as people write them."""

import random
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from works import Work, image_files


class Rows:
    def __init__(self, work: Work, folder: Path) -> None:
        self.files = image_files(folder)
        self.side = work.side
        self.mean = np.float32(work.mean)[:, None, None] * 255
        self.gain = 1 / (np.float32(work.std)[:, None, None] * 255)

    def __len__(self) -> int:
        return len(self.files)

    def __getitem__(self, index: int) -> tuple[Any, int]:
        path, label = self.files[index]
        image = Image.open(path).convert("RGB").resize((self.side, self.side), Image.BILINEAR)
        if random.random() < 0.5:
            image = image.transpose(Image.FLIP_LEFT_RIGHT)
        pixels = np.asarray(image).transpose(2, 0, 1).astype(np.float32, order="C")
        pixels -= self.mean
        pixels *= self.gain
        return pixels, label
