"""One transform at a time, on one thread: from uint8 images in memory into a batch.

Each module has `cases(side)`, a dict of transforms by name, and `prepare(transform, images, ...)`,
which returns a function that transforms all the images once.
"""

BATCH_SIZE = 16


def shared_cases(module: object, side: int) -> dict[str, object]:
    """For the libraries that have torchvision's names. `side` is the shorter one of the images."""
    bilinear = {"interpolation": 2}
    calls = {
        "RandomResizedCrop": ("RandomResizedCrop", [side * 3 // 5], {}),
        "Resize": ("Resize", [(side // 2, side // 2)], {}),
        "Resize, bicubic": ("Resize", [(side // 2, side // 2), 3], {}),
        "RandomCrop": ("RandomCrop", [side * 3 // 5], {}),
        "RandomHorizontalFlip": ("RandomHorizontalFlip", [1], {}),
        "RandomVerticalFlip": ("RandomVerticalFlip", [1], {}),
        "Pad": ("Pad", [side // 16], {}),
        "Pad, reflect": ("Pad", [side // 16], {"padding_mode": "reflect"}),
        "RandomRotation": ("RandomRotation", [30], {}),
        "RandomRotation, bilinear": ("RandomRotation", [30], bilinear),
        "RandomRotation, bicubic": ("RandomRotation", [30], {"interpolation": 3}),
        "RandomAffine": ("RandomAffine", [15, (0.1, 0.1), (0.8, 1.2), 10], bilinear),
        "RandomPerspective": ("RandomPerspective", [0.5, 1], {}),
        "ColorJitter": ("ColorJitter", [0.4, 0.4, 0.4, 0.1], {}),
        "Grayscale": ("Grayscale", [], {}),
        "RandomGrayscale": ("RandomGrayscale", [1], {}),
        "GaussianBlur": ("GaussianBlur", [9], {}),
        "GaussianNoise": ("GaussianNoise", [], {}),
        "RandomSolarize": ("RandomSolarize", [128, 1], {}),
        "RandomPosterize": ("RandomPosterize", [4, 1], {}),
        "RandomEqualize": ("RandomEqualize", [1], {}),
        "RandomAutocontrast": ("RandomAutocontrast", [1], {}),
        "RandomAdjustSharpness": ("RandomAdjustSharpness", [2, 1], {}),
        "RandomErasing": ("RandomErasing", [1], {}),
        "RandAugment": ("RandAugment", [], {}),
        "TrivialAugmentWide": ("TrivialAugmentWide", [], {}),
        "AutoAugment": ("AutoAugment", [], {}),
        "RandomZoomOut": ("RandomZoomOut", [0, (2, 2), 1], {}),
        "ScaleJitter": ("ScaleJitter", [(side, side), (0.8, 0.8)], {}),
        "MixUp": ("MixUp", [], {"num_classes": 1000}),
        "CutMix": ("CutMix", [], {"num_classes": 1000}),
    }
    return {key: getattr(module, name)(*args, **more) for key, (name, args, more) in calls.items()}
