"""The IDX files of MNIST and its like. Images find their labels by the file's name."""

import math
import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native, _values
from .._columns import make_column
from .._errors import ArgumentError, DataError, NotFoundError
from .files import name_of

_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}


def _array_in(file: _native.InputFile) -> NDArray[Any]:
    data = file.plain_bytes()
    if len(data) < 4 or data[:2].any() or data[2] not in _TYPES or not 0 < data[3] < 8:
        raise DataError(f"{file.path} is damaged at byte 0: it has no IDX header")
    dtype, start = np.dtype(_TYPES[int(data[2])]), 4 + 4 * int(data[3])
    shape = data[4:start].view(">u4").tolist() if len(data) >= start else [1]
    if len(data) != (end := start + math.prod(shape) * dtype.itemsize):
        raise DataError(f"{file.path} ends at byte {len(data)}, but its header says {end}")
    array: NDArray[Any] = _values.column_values("data", data[start:].view(dtype).reshape(shape))
    return array


def _labels_of(images: _native.InputFile) -> _native.InputFile | None:
    name = re.sub(r"images(.)idx\d", r"labels\1idx1", name_of(images)).removesuffix(".gz")
    path = f"{images.path.rpartition('/')[0]}/{name}"
    return None if "labels" not in name else images.at(path) or images.at(f"{path}.gz")


def columns(
    input: _native.Input, options: _native.OpenOptions, split: str | None = None
) -> list[_native.Column]:
    files = [file for file in input.files if "labels" not in name_of(file)]
    by_split = {re.split(r".images", name_of(f))[0].replace("t10k", "test"): f for f in files}
    distinct = {file.path.removesuffix(".gz") for file in files or input.files}
    if len(distinct) > max(len(by_split), 1):
        raise ArgumentError(
            f"{' and '.join(sorted(distinct))} are of several data sets; open each and concat them"
        )
    if not files:
        return [make_column("label", _array_in(input.files[0]).astype(np.int64))]
    if split is not None and split not in by_split:
        raise NotFoundError(f"there is no split {split!r}; there are {', '.join(by_split)}")
    if split is None and len(by_split) > 1:
        raise ArgumentError(
            f"{files[0].root} holds {' and '.join(by_split)}; pass split= to say which"
        )
    file = by_split[split or next(iter(by_split))]
    array = _array_in(file)
    if array.dtype != np.uint8 or array.ndim not in (3, 4):
        return [make_column("data", array)]
    result = [make_column("image", array[..., None] if array.ndim == 3 else array)]
    given = [each for each in input.files if "labels" in name_of(each)]
    if labels := _labels_of(file) or (given[0] if len(input.files) == 2 and given else None):
        numbers = _array_in(labels).astype(np.int64)
        if len(numbers) != len(array):
            raise DataError(f"{labels.path} has {len(numbers)} labels for {len(array)} images")
        result.append(make_column("label", numbers))
    return result
