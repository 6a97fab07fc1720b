"""Runs the code blocks of the manual, among the files and the names that they take for granted."""

import io
import json
import re
import shlex
import shutil
import tarfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import torch

import headrace as hr
from headrace import _cli, transforms

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks_of(page):
    return re.findall(r"^```(\w+)\n(.*?)^```$", page.read_text(), re.MULTILINE | re.DOTALL)


def write_files(folder):
    """Into the current directory."""
    for split in ("train", "val"):
        shutil.copytree(folder, f"imagenet/{split}")
    jpeg = (folder / "cat/00.jpg").read_bytes()
    for name in (
        "shards",
        "corpus",
        "coco/annotations",
        "coco/train2017",
        "annotations",
        "val2017",
    ):
        Path(name).mkdir(parents=True)
    for name in ("cat.jpg", "coco/train2017/a.jpg", "val2017/a.jpg"):
        Path(name).write_bytes(jpeg)
    for number in range(147):
        with tarfile.open(f"shards/{number:03}.tar", "w") as archive:
            for ending, data in (("jpg", jpeg), ("cls", b"1")):
                member = tarfile.TarInfo(f"{number}.{ending}")
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
    note = {"image_id": 1, "category_id": 1, "bbox": [9, 9, 50, 50]}
    coco = json.dumps({"images": [{"id": 1, "file_name": "a.jpg"}], "annotations": [note]})
    for name in ("coco/annotations/instances_train2017.json", "annotations/instances_val2017.json"):
        Path(name).write_text(coco)
    Path("train.csv").write_text("file,species\ncat.jpg,cat\n")
    pq.write_table(pa.table({"text": ["wörd1 wörd2", "wörd3"]}), "corpus/a.parquet")
    pq.write_table(pa.table({"URL": ["not a URL"]}), "laion.parquet")


def usual_names():
    images = hr.open("imagenet/train")
    boxed = images.with_column("boxes", [np.ones((i % 4, 4)) for i in range(30)]).declare(
        boxes=hr.Boxes()
    )
    hr.convert(images, "some.hr")
    jpeg = images.raw(0)["image"]
    return {
        **{"hr": hr, "T": transforms, "np": np, "mean": 0.5, "std": 0.25, "pad_id": 1},
        **{"dataset": images, "ds": boxed, "a": images[:10], "b": images[10:]},
        **{
            "path": "some.hr",
            "weights": np.ones(28),
            "loader": hr.Loader(images, 4, stack_images=False),
        },
        **{"jpeg_bytes": jpeg, "array": images[1]["image"], "camera": [jpeg] * 5},
        "events": [{"image": jpeg, "boxes": [[1, 2, 30, 40]]}] * 3,
    }


def run_page(page, names, bucket):
    """Also takes a batch from each loader that a block makes. The lines of `make` and `cmake` are
    what the build itself runs."""
    for language, code in blocks_of(page):
        code = code.replace("s3://bucket", bucket)
        if language == "sh":
            for words in (shlex.split(line, comments=True) for line in code.splitlines()):
                assert words[0] in ("headrace", "make", "cmake")
                arguments = ["imagenet/train" if word == "PATH" else word for word in words[1:]]
                assert words[0] != "headrace" or _cli.main(arguments) == 0, words
            continue
        assert language == "python"
        before = names.get("loader")
        exec(code if torch.cuda.is_available() else code.replace('"cuda"', '"cpu"'), names)
        if names.get("loader") is not before:
            next(iter(names["loader"]))
