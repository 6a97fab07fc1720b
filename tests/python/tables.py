"""Native data sets to test with."""

import io

import numpy as np
from pictures import picture

import headrace as hr

SCHEMA = {
    "image": hr.Image(),
    "label": hr.ClassLabel(["cat", "dog", "ëel"]),
    "score": hr.Tensor("float32"),
    "vector": hr.Tensor("int16", (3,)),
    "tokens": hr.Tensor("int32", (None,)),
    "volume": hr.Tensor("uint16", (None, None, 2)),
    "text": hr.Text(),
    "blob": hr.Bytes(),
    "meta": hr.Json(),
    "boxes": hr.Boxes("xywh"),
    "mask": hr.Mask(),
    "points": hr.Keypoints(),
}


def jpeg(width=160, height=120, seed=0, **options):
    stream = io.BytesIO()
    picture(width, height, seed=seed).save(stream, "JPEG", **{"quality": 95, **options})
    return stream.getvalue()


def ramp(*shape, dtype):
    return (np.arange(np.prod(shape, dtype=int)) % 251).astype(dtype).reshape(shape)


def every_field(i, image_file):
    """Row i, by arithmetic alone. Between them, the rows have every form of cell."""
    row = {
        "image": ramp(5 + i, 90, 3, dtype=np.uint8) if i % 2 else image_file,
        "label": i % 3,
        "score": np.float32(i / 8),
        "vector": np.int16([i, -i, 7]),
        "tokens": ramp(i * 60, dtype=np.int32),
        "volume": ramp(*((300, 900) if i == 4 else (i, 3)), 2, dtype=np.uint16),
        "text": "ünï\0" * (i * 40),
        "blob": bytes(range(i)) * (i * 20),
        "meta": {"i": [i, None, "x"]},
        "boxes": ramp(i % 4, 4, dtype=np.float32),
        "mask": ramp(6, 7 + i, dtype=np.uint8),
        "points": ramp(i % 3, 5, 3, dtype=np.float32),
    }
    return {
        n: None if n != "vector" and (i + k) % 7 == 6 else v for k, (n, v) in enumerate(row.items())
    }


def assert_same_rows(found, expected):
    assert len(found) == len(expected)
    for ours, theirs in zip(found, expected, strict=True):
        assert list(ours) == list(theirs)
        for name, value in theirs.items():
            if isinstance(value, np.ndarray):
                np.testing.assert_array_equal(ours[name], value, strict=True, err_msg=name)
            else:
                assert (ours[name] is None) == (value is None) and ours[name] == value, name


def raw_rows(dataset):
    return [dataset.raw(row) for row in range(len(dataset))]


def add_ids(path, ids, **options):
    """Creates or appends to a data set whose payload follows from its ids."""
    schema = {"id": hr.Tensor("int64"), "payload": hr.Bytes()}
    writer = hr.append(path, **options) if path.exists() else hr.create(path, schema, **options)
    with writer:
        writer.extend({"id": list(ids), "payload": [payload(i) for i in ids]})
    return writer.version


def payload(number):
    return b"%09d" % number * 150


def checked_ids(path, version=None):
    dataset = hr.open(path, version=version)
    ids = dataset["id"].tolist()
    assert dataset["payload"] == [payload(i) for i in ids]
    return ids


def files_of(path):
    return sorted(file for file in path.rglob("*") if file.is_file())


def size_of(path):
    return sum(file.stat().st_size for file in files_of(path))
