"""The jobs that every contestant does. All end in shuffled batches of float32 NCHW and labels."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)

CORES = len(os.sched_getaffinity(0))


@dataclass(frozen=True)
class Work:
    data: str  # See image_data.py.
    # "train": RandomResizedCrop(224), flip. "val": Resize(256), CenterCrop(224). "flip": flip.
    # "small": crop after padding by 4, flip, cutout of 8. "python": a __getitem__ with Pillow.
    recipe: str
    side: int
    batch_size: int = 64
    channels: int = 3
    kept_labels: int | None = None  # A filter: only the labels below this.

    def keeps(self, label: int) -> bool:
        return self.kept_labels is None or label < self.kept_labels

    @property
    def mean(self) -> tuple[float, ...]:
        return MEAN[: self.channels]

    @property
    def std(self) -> tuple[float, ...]:
        return STD[: self.channels]


WORKS = {
    "photos": Work("photos", "train", 224),
    "noise": Work("noise", "flip", 256),
    "validation": Work("photos", "val", 224),
    "large": Work("large", "train", 224),
    **{f"cifar-{n}": Work("cifar", "small", 32, n) for n in (16, 128, 1024)},
    **{f"mnist-{n}": Work("mnist", "small", 28, n, 1) for n in (16, 128, 1024)},
    "python-small": Work("tiny", "python", 32),
    "python-large": Work("photos", "python", 224),
}

# Inputs that nothing was tuned on.
ODD = {
    **{name: Work(name, "train", 224) for name in ("progressive", "png", "webp")},
    "tiny": Work("tiny", "flip", 32),
    "batch-1": Work("some", "train", 224, 1),
    "batch-4096": Work("tiny", "flip", 32, 4096),
    "tiny-png": Work("tiny-png", "flip", 32),
    "million": Work("million", "flip", 32, 256),
    "huge": Work("huge", "train", 224, 4),
    "tenfold": Work("tenfold", "train", 224),
}
WORKS |= ODD

# "resnet": torchvision's second recipe for ResNet-50: RandomResizedCrop, flip, TrivialAugmentWide,
# erasing, and MixUp or CutMix. "simclr": two views, each cropped, flipped, jittered, grayed and
# blurred. "detection": RandomResizedCrop and flip, with boxes and labels.
RECIPES = {
    "resnet": Work("some", "resnet", 176),
    "simclr": Work("some", "simclr", 224),
    "detection": Work("detection", "detection", 416),
}
CLASSES = 1000


def image_files(folder: Path, work: Work | None = None) -> list[tuple[str, int]]:
    classes = sorted(path for path in folder.iterdir() if path.is_dir())
    kept = ((label, each) for label, each in enumerate(classes) if not work or work.keeps(label))
    return [(f"{each}/{name}", label) for label, each in kept for name in sorted(os.listdir(each))]


def annotated_files(folder: Path) -> list[tuple[str, list[list[float]], list[int]]]:
    """Each with its boxes as corners, and their labels."""
    content = json.loads((folder / "instances.json").read_text())
    files = {each["id"]: (str(folder / each["file_name"]), [], []) for each in content["images"]}
    for note in content["annotations"]:
        x, y, width, height = note["bbox"]
        files[note["image_id"]][1].append([x, y, x + width, y + height])
        files[note["image_id"]][2].append(note["category_id"])
    return list(files.values())
