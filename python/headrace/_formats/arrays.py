"""NumPy's .npy and .npz. Nothing is unpickled."""

import collections
import io
import math
import re
import zipfile
from typing import IO, Any

import numpy as np

from .. import _native, _values
from .._columns import field_of_array, make_column
from .._errors import ArgumentError, DataError
from .._fields import Image, Tensor
from .files import StoreFile, blaming, check_inflation, name_of

# Arrays are loaded within their file's share of this, and else read row by row.
MAX_LOADED = 256 << 20


def stored_rows(
    file: _native.InputFile, name: str, offset: int, dtype: Any, shape: tuple[int, ...], files: int
) -> _native.Column:
    """A row-major array in one of so many files."""
    size = math.prod(shape) * dtype.itemsize
    if offset + size > file.size:
        raise DataError(f"{file.path} is cut off at byte {file.size}, before byte {offset + size}")
    if size * files <= MAX_LOADED:
        return make_column(
            name, np.require(file.read(offset, size).view(dtype), requirements="A").reshape(shape)
        )
    column = file.rows(name, Tensor(dtype, shape[1:])._to_native(), offset, shape[0])
    field = field_of_array(name, dtype, shape[1:])
    return _native.retyped(column, field._to_native()) if isinstance(field, Image) else column


def _column(
    file: _native.InputFile, name: str, source: IO[bytes], start: int | None, files: int
) -> Any:
    """`start` is where the .npy lies in the file, if it lies there as it is."""
    major, _ = np.lib.format.read_magic(source)
    read_header = getattr(np.lib.format, f"read_array_header_{min(major, 2)}_0")
    shape, column_major, dtype = read_header(source)
    if dtype.hasobject or dtype.kind not in "biufSU" or dtype.names:
        raise DataError(
            f"{file.path} holds {dtype} in {name!r}, not numbers or text; nothing is unpickled"
        )
    if not shape:
        return None
    if start is not None and dtype.isnative and dtype.kind in "biuf" and not column_major:
        return stored_rows(file, name, start + source.tell(), dtype, shape, files)
    check_inflation(file.path, file.size, math.prod(shape) * dtype.itemsize)
    source.seek(0)
    array = np.lib.format.read_array(source, allow_pickle=False)
    return make_column(name, _values.column_values(name, array))


def _of_npz(file: _native.InputFile, wanted: Any, files: int) -> list[_native.Column]:
    found = []
    with zipfile.ZipFile(io.BufferedReader(StoreFile(file), 1 << 16)) as archive:
        for member in archive.infolist():
            name = member.filename.removesuffix(".npy")
            if wanted is not None and name not in wanted:
                continue
            start = None
            # Small ones go through zipfile, which checks their CRC.
            if member.compress_type == zipfile.ZIP_STORED and member.file_size * files > MAX_LOADED:
                lengths = file.read(member.header_offset + 26, 4).view("<u2")
                start = member.header_offset + 30 + int(lengths.sum())
            with archive.open(member) as source:
                found.append(_column(file, name, source, start, files))
    return [column for column in found if column is not None]


def _of_npy(file: _native.InputFile, name: str, files: int) -> list[_native.Column]:
    if name_of(file).endswith(".gz"):
        column = _column(file, name, io.BytesIO(file.plain_bytes()), None, files)
    else:
        column = _column(file, name, io.BufferedReader(StoreFile(file)), 0, files)
    return [] if column is None else [column]


def _check_rows_pair_up(numbers: dict[str, list[list[int]]], path: str) -> None:
    """By name, 10 comes before 2. That is harmless only if all columns are cut alike."""
    first = next(iter(numbers.values()))
    for name, own in numbers.items():
        if own != sorted(own) and any(other != first for other in numbers.values()):
            raise ArgumentError(
                f"the files of {name!r} in {path} do not sort by their numbers, so its rows would "
                "not match those of the other columns; name them in order, as in {0..11}"
            )


def of_equal_rows(found: dict[str, int], path: str) -> None:
    if not found:
        raise DataError(f"{path} holds no array with rows")
    if len(set(found.values())) > 1:
        listed = ", ".join(f"{name} ({rows:,})" for name, rows in found.items())
        raise ArgumentError(
            f"the arrays of {path} differ in their rows: {listed}; pass columns= to name those of "
            "one table"
        )


def wanted_names(columns: Any, present: Any, path: str) -> list[str]:
    names = list(present if columns is None else [columns] if isinstance(columns, str) else columns)
    for name in names:
        if name not in present:
            raise ArgumentError(f"{path} has no array {name!r}; it has {', '.join(present)}")
    return names


def columns(
    input: _native.Input, options: _native.OpenOptions, columns: Any = None
) -> list[_native.Column]:
    """Files whose names differ only in numbers follow each other; other .npy files are columns."""
    stems = [re.sub(r"[-_. ]*\d+|\.np[yz](\.gz)?$", "", name_of(file)) for file in input.files]
    parts = collections.defaultdict(list)
    wanted = [columns] if isinstance(columns, str) else columns
    numbers = collections.defaultdict(list)
    files_of = collections.Counter(stems)
    for file, stem in zip(input.files, stems, strict=True):
        name = stem if len(files_of) > 1 or stem == "image" else "data"
        with blaming(file.path):
            if input.format == "npz":
                found = _of_npz(file, wanted, len(stems))
            else:
                found = _of_npy(file, name, files_of[stem])
        for column in found:
            parts[column.name].append(column)
            numbers[column.name].append([int(each) for each in re.findall(r"\d+", file.path)])
    path = input.files[0].root
    joined = {
        n: [_native.Dataset([c]) for c in parts[n]] for n in wanted_names(columns, parts, path)
    }
    of_equal_rows({name: sum(map(len, each)) for name, each in joined.items()}, path)
    _check_rows_pair_up({name: numbers[name] for name in joined}, path)
    schema, result = options.schema, []
    for name, each in joined.items():
        # The parts are retyped one by one, since a view of them cannot be.
        own = _native.OpenOptions()
        own.schema = {name: schema.pop(name)} if name in schema else {}
        each = [_native.apply_schema(part, input, own) for part in each]
        result.append((each[0] if len(each) == 1 else _native.concat(each)).column(name))
    options.schema = schema
    return result
