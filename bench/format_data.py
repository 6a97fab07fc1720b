"""Makes the benchmarks' data in other formats. A folder's suffix names its format."""

import itertools
import json
import sys
from pathlib import Path

import image_data
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from pyarrow.csv import write_csv
from works import image_files

sys.path.append(str(Path(__file__).parents[1] / "tests/python"))
import writers

SHARDS = 4
Rows = list[tuple[bytes, int]]


def _tar(path: Path, rows: Rows) -> None:
    pairs = ([(f"{i}.jpg", data), (f"{i}.cls", b"%d" % n)] for i, (data, n) in enumerate(rows))
    writers.write_tar(path, itertools.chain(*pairs), writers.tarfile.GNU_FORMAT)


def _tfrecord(path: Path, rows: Rows) -> None:
    records = [writers.example(image=[data], label=[label]) for data, label in rows]
    writers.write_tfrecord(path, records)
    sizes = [len(record) + 16 for record in records]
    lines = (f"{end - size} {size}\n" for size, end in zip(sizes, np.cumsum(sizes), strict=True))
    path.with_suffix(".idx").write_text("".join(lines))  # For DALI.


def _rec(path: Path, rows: Rows) -> None:
    offsets = writers.write_recordio(path, (writers.image_record(n, data) for data, n in rows))
    path.with_suffix(".idx").write_text("".join(f"{i}\t{at}\n" for i, at in enumerate(offsets)))


def _parquet(path: Path, rows: Rows) -> None:
    """In row groups of 100, as Hugging Face writes images."""
    pq.write_table(pa.table(list(zip(*rows, strict=True)), ["image", "label"]), path, 100)


def photos(kind: str, root: Path, photo_folder: Path) -> Path:
    def fill(folder: Path) -> None:
        files = image_files(image_data.make("photos", root, photo_folder))
        write = {"tar": _tar, "tfrecord": _tfrecord, "rec": _rec, "parquet": _parquet}[kind]
        count = 1 if kind == "rec" else SHARDS  # DALI takes one index of RecordIO.
        for i in range(count):
            write(folder / f"{i}.{kind}", [(Path(f).read_bytes(), n) for f, n in files[i::count]])

    return image_data.ready(root / f"photos.{kind}", fill)


def numbers(root: Path) -> Path:
    """8 million rows of 20 floats and a label, 670 MB, as pyarrow writes them."""

    def fill(folder: Path) -> None:
        rng, rows = np.random.default_rng(0), 1_000_000
        for i in range(8):
            columns = {f"x{k}": rng.random(rows, np.float32) for k in range(20)}
            table = pa.table({**columns, "label": rng.integers(0, 10, rows)})
            pq.write_table(table, folder / f"{i}.parquet", 100_000)

    return image_data.ready(root / "numbers", fill)


def _wide(folder: Path, rng: np.random.Generator, named: bool, kind: str) -> None:
    rows = 5000
    for i in range(4):
        columns = {f"x{k}": rng.random(rows, np.float32).round(3) for k in range(2000)}
        columns |= {"name": [f"row {n}" for n in range(rows)]} if named else {}
        table = pa.table({**columns, "label": rng.integers(0, 10, rows)})
        (pq.write_table if kind == "parquet" else write_csv)(table, folder / f"{i}.{kind}")


def _texts(folder: Path, rng: np.random.Generator, kind: str) -> None:
    words = np.array(["".join(map(chr, rng.integers(97, 123, 2 + i % 9))) for i in range(30_000)])
    for i in range(4):
        texts = [" ".join(words[rng.zipf(1.2, 15_000) % len(words)].tolist()) for _ in range(500)]
        table = pa.table({"text": texts, "label": rng.integers(0, 10, len(texts))})
        if kind == "parquet":
            pq.write_table(table, folder / f"{i}.parquet", 100)
        else:
            (folder / f"{i}.jsonl").write_text("\n".join(map(json.dumps, table.to_pylist())))


def table(name: str, root: Path) -> Path:
    """20,000 rows of 2,000 floats, with a column of text or without; 2,000 texts of 100 KB."""
    what, kind = name.split(".")
    rng = np.random.default_rng(0)
    if what == "texts":
        return image_data.ready(root / name, lambda to: _texts(to, rng, kind))
    return image_data.ready(root / name, lambda to: _wide(to, rng, what == "mixed", kind))


def coco(root: Path, photo_folder: Path) -> Path:
    """As many images, objects and points as COCO's training set has."""

    def fill(folder: Path) -> None:
        rng, count = np.random.default_rng(0), 118_287
        (folder / "0.jpg").write_bytes(next(photo_folder.glob("*.[jJ]*")).read_bytes())
        image = {"license": 1, "height": 480, "width": 640, "date_captured": "2013-11-14 17:02:52"}
        images = [{**image, "file_name": f"{i}.jpg", "id": i} for i in range(count)]
        notes = [
            {
                "segmentation": [rng.uniform(0, 480, 2 * rng.integers(4, 47)).round(2).tolist()],
                "area": rng.uniform(0, 9999),
                "iscrowd": 0,
                "image_id": int(rng.integers(count)),
                "bbox": rng.uniform(0, 240, 4).round(2).tolist(),
                "category_id": 1 + i % 90,
                "id": i,
            }
            for i in range(860_001)
        ]
        (folder / "instances.json").write_text(json.dumps({"images": images, "annotations": notes}))

    return image_data.ready(root / "coco", fill) / "instances.json"
