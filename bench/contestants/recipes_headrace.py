from pathlib import Path

from works import CLASSES, Work

import headrace as hr
from headrace import transforms as T

from . import Epochs


def prepare(work: Work, folder: Path) -> Epochs:
    crop = [T.RandomResizedCrop(work.side), T.RandomHorizontalFlip()]
    normalize = T.Normalize(work.mean, work.std)
    options = {"transform": [*crop, normalize], "as_tuple": ("image", "label")}
    if work.recipe == "detection":
        folder /= "instances.json"
        options["as_tuple"] = ("image", "boxes", "labels")
    elif work.recipe == "resnet":
        augment = T.TrivialAugmentWide(interpolation="bilinear")
        options["transform"] = [*crop, augment, normalize, T.RandomErasing(0.1)]
        options["batch_transform"] = T.RandomChoice([T.MixUp(0.2, CLASSES), T.CutMix(1, CLASSES)])
    else:
        view = [
            *crop,
            T.RandomApply([T.ColorJitter(0.8, 0.8, 0.8, 0.2)], 0.8),
            T.RandomGrayscale(0.2),
            T.RandomApply([T.GaussianBlur(23)], 0.5),
        ]
        options["transform"] = [T.Views([view, view]), normalize]
    loader = hr.Loader(
        hr.open(folder), work.batch_size, shuffle=True, drop_last=True, framework="torch", **options
    )
    return lambda: (
        (images[0] if type(images) is list else images, rest) for images, *rest in loader
    )
