"""CIFAR-10 and -100: their binary and their Python batches, unpacked or in their archive."""

import collections
import io
import pickletools
import re
import tarfile
from typing import Any

import numpy as np

from .. import _arguments, _native
from .._columns import make_column
from .._errors import ArgumentError, DataError, NotFoundError
from .._fields import ClassLabel
from .files import blaming, name_of

_PIXELS = 3 * 32 * 32
_BATCH = re.compile(r"(data_batch_\d|train|test|test_batch)(\.bin)?")
_NOTES = (
    "batches.meta",
    "batches.meta.txt",
    "meta",
    "fine_label_names.txt",
    "coarse_label_names.txt",
)
_KEYS = ("data", "labels", "fine_labels", "coarse_labels", "filenames", "batch_label")
_KEYS_OF_NOTES = (
    "label_names",
    "fine_label_names",
    "coarse_label_names",
    "num_cases_per_batch",
    "num_vis",
)


def _constants(data: Any, path: str, keys: tuple[str, ...]) -> dict[str, list[Any]]:
    """The numbers and strings that follow each key in a pickle, which is only taken apart."""
    found: dict[str, list[Any]] = collections.defaultdict(list)
    source, key = io.BytesIO(data), ""
    with blaming(path, source.tell):
        for code, value, _ in pickletools.genops(source):
            if not re.search("INT|STRING|BYTES|BYTEARRAY|UNICODE", code.name):
                continue
            text = value.decode("latin-1") if isinstance(value, bytes | bytearray) else value
            if text in keys and text not in found:
                found[key := text] = []
            else:
                found[key].append(text)
    return found


def _of_pickle(data: Any, path: str) -> dict[str, Any]:
    found = _constants(data, path, _KEYS)
    labels = {
        name: np.array([each for each in found[key] if isinstance(each, int)], np.int64)
        for name, key in (
            ("label", "labels"),
            ("label", "fine_labels"),
            ("coarse_label", "coarse_labels"),
        )
        if key in found
    }
    pixels = max((each for each in found["data"] if isinstance(each, str)), key=len, default="")
    if not labels or any(len(each) * _PIXELS != len(pixels) for each in labels.values()):
        raise DataError(f"{path} is not a CIFAR batch: its labels do not fit its pixels")
    return {"image": np.frombuffer(pixels.encode("latin-1"), np.uint8), **labels}


def _of_binary(data: Any, path: str) -> dict[str, Any]:
    names = ["label"] if "batch" in path.rpartition("/")[2] else ["coarse_label", "label"]
    size = len(names) + _PIXELS
    if len(data) % size or not len(data):
        raise DataError(f"{path} is cut off at byte {len(data)}, inside a record of {size} bytes")
    records = np.frombuffer(data, np.uint8).reshape(-1, size)
    labels = {name: records[:, i].astype(np.int64) for i, name in enumerate(names)}
    return {"image": records[:, len(names) :], **dict(sorted(labels.items(), reverse=True))}


def _class_names(notes: dict[str, Any], path: str) -> dict[str, list[str]]:
    found: dict[str, list[Any]] = {}
    for name, data in notes.items():
        if name.endswith(".txt"):
            found[name.removesuffix(".txt")] = bytes(data).decode("latin-1").split()
        else:
            found |= _constants(data, path, _KEYS_OF_NOTES)
    fine = found.get("label_names") or found.get("fine_label_names") or found.get("batches.meta")
    names = {"label": fine, "coarse_label": found.get("coarse_label_names")}
    return {key: [n for n in each if isinstance(n, str)] for key, each in names.items() if each}


def _contents(input: _native.Input) -> dict[str, Any]:
    """By path: what gives the bytes of each batch and note."""
    first = input.files[0]
    if not re.search(r"\.tar(\.gz)?$", first.path):
        notes = (first.at(f"{first.path.rpartition('/')[0]}/{name}") for name in _NOTES)
        return {file.path: file.plain_bytes for file in (*input.files, *filter(None, notes))}
    if len(input.files) > 1:
        raise ArgumentError(f"{first.root} holds {first.path} and more; name one archive or folder")
    with (
        blaming(first.path),
        tarfile.open(fileobj=io.BytesIO(data := first.plain_bytes())) as archive,
    ):
        return {
            f"{first.path}/{each.name}": lambda each=each: data[each.offset_data :][: each.size]
            for each in archive
        }


def columns(
    input: _native.Input, options: _native.OpenOptions, split: str | None = None
) -> list[_native.Column]:
    _arguments.choice("split", split, (None, "train", "test"))
    batches, notes, root = collections.defaultdict(list), {}, input.files[0].root
    for path, read in sorted(_contents(input).items()):
        name = path.rpartition("/")[2]
        if name in _NOTES:
            notes[name] = read()
        elif _BATCH.fullmatch(name) or len(input.files) == 1 and name == name_of(input.files[0]):  # noqa: RUF021
            batches["test" if "test" in name else "train"].append((path, read))
    if split is None and len(batches) > 1:
        raise ArgumentError(f'{root} holds both splits; pass split="train" or "test"')
    chosen = batches.get(split or next(iter(batches), ""))
    if not chosen:
        raise NotFoundError(f"{root} holds no CIFAR batch{f' of {split}' if split else ''}")
    parts = [
        (_of_binary if path.endswith(".bin") else _of_pickle)(read(), path) for path, read in chosen
    ]
    if any(part.keys() != parts[0].keys() for part in parts):
        raise DataError(f"{root} mixes batches of CIFAR-10 and CIFAR-100")
    planes = [part.pop("image").reshape(-1, 3, 32, 32) for part in parts]
    result = [
        make_column("image", np.ascontiguousarray(np.concatenate(planes).transpose(0, 2, 3, 1)))
    ]
    classes = _class_names(notes, root)
    for name in parts[0]:
        labels = np.concatenate([part[name] for part in parts])
        if name not in classes:
            result.append(make_column(name, labels))
        elif labels.min() < 0 or labels.max() >= len(classes[name]):
            raise DataError(f"{root} has labels beyond its {len(classes[name])} classes")
        else:
            field = ClassLabel(classes[name])._to_native()
            result.append(_native.Column.of_array(name, field, labels))
    return result
