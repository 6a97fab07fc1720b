"""Times single transforms, whole recipes and token masking beside their peers."""

import argparse
import json
import statistics
from pathlib import Path
from typing import Any

import image_data
import numpy as np
from harness import Contestant, compare, parse_options, python_of, run_script
from PIL import Image
from works import CORES, RECIPES

SIZES = {"single": (500, 375, 128), "single-small": (64, 64, 2048)}  # And the number of images.
AUGMENTERS = {
    "headrace": [{"layout": "NCHW"}, {"layout": "NHWC"}],
    "torchvision": [{"form": form} for form in ("planar", "interleaved", "pillow")],
    "albumentations": [{}],
}


def python_for(name: str, options: argparse.Namespace) -> Path:
    return python_of(None if name == "headrace" else "augment", options)


def run_all(
    script: str, name: str, what: Any, settings: list[Any], options: argparse.Namespace
) -> list[Any]:
    if options.only and name not in options.only:
        return []
    python = python_for(name, options)
    return [
        run_script(python, script, [name, str(what), json.dumps(s)], options.data) for s in settings
    ]


def single_transforms(name: str, options: argparse.Namespace) -> None:
    width, height, count = SIZES[name]
    photos = sorted(options.photos.glob("*.[jJ]*"))
    resized = [
        np.asarray(Image.open(path).convert("RGB").resize((width, height))) for path in photos
    ]
    np.save(path := options.data / f"{name}.npy", np.resize(resized, (count, height, width, 3)))
    runs = {
        library: run_all("measure_transforms.py", library, path, settings, options)
        for library, settings in AUGMENTERS.items()
    }
    print(f"\n{name}: microseconds for {width} x {height}; {', '.join(runs)}, ratio")
    ratios = []
    for case in runs["headrace"][0]:
        ours, *peers = (
            min((run[case] for run in each if case in run), default=np.inf)
            for each in runs.values()
        )
        ratios.append(min(peers) / ours)
        print(
            f"  {case:26}", *(f"{1e6 * each:9.1f}" for each in (ours, *peers)), f"{ratios[-1]:6.1f}"
        )
    print(f"  lowest {min(ratios):.2f}x, geometric mean {statistics.geometric_mean(ratios):.1f}x")


def masking(options: argparse.Namespace) -> None:
    forms = [{"tensors": t, "form": form} for t in ("pt", "np") for form in ("dicts", "arrays")]
    for longest in (128, 512):
        ours, theirs = (
            max(
                (
                    r["rows"]
                    for r in run_all("measure_masking.py", name, longest, settings, options)
                ),
                default=np.nan,
            )
            for name, settings in (("headrace", [{}]), ("collator", forms))
        )
        print(
            f"masking up to {longest} tokens: {ours:,.0f} rows/s, "
            f"{ours / theirs:.1f}x the collator's {theirs:,.0f}"
        )


def detection_data(options: argparse.Namespace) -> Path:
    """The images of a COCO file, repeated to about a thousand."""

    def fill(folder: Path) -> None:
        given = json.loads(options.coco.read_text())
        split = image_data.coco_images(options.coco)
        images, notes = [], []
        for number in range(1024):
            image = given["images"][number % len(given["images"])]
            data = (split / image["file_name"]).read_bytes()
            (folder / f"{number}.jpg").write_bytes(image_data.numbered(data, number))
            images.append({**image, "id": number, "file_name": f"{number}.jpg"})
            own = [note for note in given["annotations"] if note["image_id"] == image["id"]]
            notes += [
                {**note, "image_id": number, "id": len(notes) + i} for i, note in enumerate(own)
            ]
        content = {**given, "images": images, "annotations": notes}
        (folder / "instances.json").write_text(json.dumps(content))

    return image_data.ready(options.data / "detection", fill)


def recipe(name: str, options: argparse.Namespace) -> None:
    if name == "detection" and options.coco is None:
        return print("\ndetection: left out, since --coco is not given")
    work, counts = RECIPES[name], [CORES, CORES + 1]
    folder = (
        detection_data(options)
        if name == "detection"
        else image_data.make(work.data, options.data, options.photos)
    )
    field = [
        Contestant("Headrace", "recipes_headrace", None, {}),
        Contestant("DALI", "recipes_dali", "dali", {"threads": counts, "fast_idct": [False, True]}),
        Contestant(
            "torchvision",
            "recipes_pytorch",
            "augment",
            {"workers": counts, "library": ["torchvision", "pillow"]},
        ),
    ]
    if name != "resnet":  # It has no TrivialAugment.
        settings = {"workers": counts, "library": ["albumentations"]}
        field.append(Contestant("Albumentations", "recipes_pytorch", "augment", settings))
    print(f"\n{name}: images/s in later epochs, and in the first", flush=True)
    return compare(field, name, folder, options)


def main() -> None:
    options = parse_options(__doc__, [*SIZES, *RECIPES, "masking"])
    for name in options.works:
        if name == "masking":
            masking(options)
        else:
            (single_transforms if name in SIZES else recipe)(name, options)


if __name__ == "__main__":
    main()
