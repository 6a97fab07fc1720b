"""Arrow's arrays as native columns, without a copy where their layout allows it."""

import itertools
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _arguments, _native
from .._errors import DataError
from .._fields import Bytes, ClassLabel, Field, Image, Object, Tensor, Text

pa: Any = _arguments.require("pyarrow", "reading Parquet or Arrow")


@dataclass
class Leaf:
    """A column. Structs are taken apart, so it may lie inside some."""

    path: tuple[str, ...]
    type: Any
    field: Field

    def __post_init__(self) -> None:
        self.name = ".".join(self.path)
        self.native = self.field._to_native()
        self._is_number = _is_number(self.type) and isinstance(self.field, Tensor)

    def column(self, table: Any, rows: int) -> _native.Column:
        """From a table that may lack it, or have it in a narrower type."""
        array = _array_at(table, self.path)
        if array is None or pa.types.is_null(array.type):
            return _native.Column.of_list(self.name, self.native, [None] * rows)
        # A short cut for most columns of a wide table.
        if self._is_number and array.type == self.type and not array.null_count:
            return _native.Column.of_array(self.name, self.native, _numbers(array))
        if isinstance(self.field, Image) and pa.types.is_struct(array.type):
            data = array.flatten()[array.type.get_field_index("bytes")]
            if data.null_count > array.null_count:
                raise DataError(f"column {self.name!r} has the paths of images, not their bytes")
            array = data
        array = _plain(array)
        if isinstance(self.field, Text | Bytes | Image):
            return self._of_binary(array)
        if isinstance(self.field, Object):
            return _native.Column.of_list(self.name, self.native, array.to_pylist())
        return self._of_numbers(array)

    def _of_binary(self, array: Any) -> _native.Column:
        array = array.cast(pa.large_string() if _is_text(array.type) else pa.large_binary())
        _, offsets, data = array.buffers()
        ends = np.frombuffer(offsets, np.int64)[array.offset :][: len(array) + 1]
        flat = np.frombuffer(data or b"", np.uint8)
        return self._ragged(array, flat, ends)

    def _of_numbers(self, array: Any) -> _native.Column:
        dtype, shape = np.dtype(self.native.dtype), self.native.shape
        values, offsets = array, None
        regular = -1 not in shape[1:]
        if shape[:1] == [-1]:
            lengths = array.value_lengths().fill_null(0).to_numpy()
            offsets = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
        for depth in itertools.count():
            if not _is_list(values.type) or not regular:
                break
            values = _plain(values.flatten())
            regular = values.null_count == 0 and depth < len(shape)
        if not regular:
            cells = [_array_of(cell, dtype, shape) for cell in array.to_pylist()]
            return _native.Column.of_list(self.name, self.native, cells)
        if values.null_count:
            values = values.drop_null()
        flat = _numbers(values) if _is_number(values.type) else values.to_numpy(False)
        flat = flat.astype(dtype, copy=False)
        if offsets is None:
            flat = flat.reshape(len(array) - array.null_count, *shape)
            if not array.null_count:
                return _native.Column.of_array(self.name, self.native, flat)
            present, flat = flat, np.zeros((len(array), *shape), dtype)
            flat[array.is_valid().to_numpy(zero_copy_only=False)] = present
        return self._ragged(array, flat.reshape(-1).view(np.uint8), offsets)

    def _ragged(self, array: Any, flat: NDArray[np.uint8], offsets: Any) -> _native.Column:
        missing = None
        if array.null_count:
            missing = array.is_null().to_numpy(zero_copy_only=False).view(np.uint8)
        return _native.Column.of_ragged(self.name, self.native, len(array), flat, offsets, missing)


def leaves_of(schema: Any) -> list[Leaf]:
    """With the images and class names that Hugging Face's `datasets` notes in a schema."""
    try:
        features = json.loads(schema.metadata[b"huggingface"])["info"]["features"]
    except (TypeError, KeyError, ValueError):
        features = {}
    return list(_leaves(schema, (), features))


def _leaves(fields: Any, path: tuple[str, ...], features: Any) -> Iterator[Leaf]:
    for each in fields:
        feature = features.get(each.name) if isinstance(features, Mapping) else None
        feature = feature if isinstance(feature, Mapping) else {}
        kind, own_path = _plain_type(each.type), (*path, each.name)
        names = feature.get("names") if feature.get("_type") == "ClassLabel" else None
        names = names or json.loads((each.metadata or {}).get(b"classes", "null"))
        if feature.get("_type") == "Image":
            yield Leaf(own_path, kind, Image("L" if feature.get("mode") == "L" else "RGB"))
        elif pa.types.is_struct(kind) and kind.num_fields:
            yield from _leaves(kind, own_path, feature)
        elif names and pa.types.is_integer(kind):
            yield Leaf(own_path, kind, ClassLabel(names))
        else:
            yield Leaf(own_path, kind, _field_of(each.type, feature))


def _field_of(given: Any, feature: Mapping[str, Any]) -> Field:
    kind = _plain_type(given)
    if _is_text(kind) or pa.types.is_null(kind):
        return Text()
    if "binary" in str(kind).partition("[")[0] and not kind.num_fields:
        return Bytes()
    shape: list[int | None] = []
    while _is_list(kind):
        shape.append(getattr(kind, "list_size", None))
        kind = _plain_type(kind.value_type)
    numeric = _is_number(kind) or pa.types.is_boolean(kind)
    if not numeric or len(shape) > 6:
        return Object()
    if isinstance(given, pa.FixedShapeTensorType) and _keeps_axes(given.permutation or []):
        shape = list(given.shape)
    elif len(feature.get("shape") or ()) == len(shape) > 0:
        shape = list(feature["shape"])
    return Tensor(kind.to_pandas_dtype(), shape)


def _keeps_axes(permutation: list[int]) -> bool:
    return permutation == sorted(permutation)


def _is_number(kind: Any) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def _numbers(array: Any) -> NDArray[Any]:
    """Of an array without holes. `to_numpy` would import pandas, which holds up the first batch."""
    dtype = np.dtype(array.type.to_pandas_dtype())
    start = array.offset * dtype.itemsize
    numbers = np.frombuffer(array.buffers()[1] or b"", dtype, len(array), start)
    return numbers if numbers.flags.aligned else numbers.copy()


def _is_text(kind: Any) -> bool:
    return bool(kind in (pa.string(), pa.large_string(), pa.string_view()))


def _is_list(kind: Any) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and not (
        pa.types.is_map(kind)
    )


def _plain_type(kind: Any) -> Any:
    kind = getattr(kind, "storage_type", kind)
    return kind.value_type if pa.types.is_dictionary(kind) else kind


def _plain(array: Any) -> Any:
    array = getattr(array, "storage", array)
    if not pa.types.is_dictionary(array.type):
        return array
    values = array.dictionary
    return (values.cast(pa.large_string()) if _is_text(values.type) else values).take(array.indices)


def _array_at(table: Any, path: tuple[str, ...]) -> Any:
    index = table.schema.get_field_index(path[0])
    if index < 0:
        return None
    array = table.column(index)
    if isinstance(array, pa.ChunkedArray):
        array = array.chunk(0) if array.num_chunks == 1 else array.combine_chunks()
    for name in path[1:]:
        array = _plain(array)
        index = array.type.get_field_index(name) if pa.types.is_struct(array.type) else -1
        if index < 0:
            return None
        array = array.flatten()[index]
    return array


def _array_of(cell: Any, dtype: Any, shape: list[int]) -> Any:
    """Lists with a hole, or of unequal lengths, stay lists."""
    if cell is None:
        return None
    items = np.array(cell, object)
    if items.size == 0:
        return np.empty(items.shape + (0,) * (len(shape) - items.ndim), dtype)
    whole = items.ndim == len(shape) and not np.equal(items, None).any()  # type: ignore[call-overload]
    return items.astype(dtype) if whole else cell


def row_bytes(leaf: Leaf, total: int, rows: int) -> int:
    """`total` is what the column takes where its values differ in size."""
    if isinstance(leaf.field, ClassLabel | Tensor) and -1 not in leaf.native.shape:
        return int(np.prod(leaf.native.shape, dtype=int)) * np.dtype(leaf.native.dtype).itemsize
    return total // max(rows, 1) + 8


def unified(schemas: list[Any], paths: list[str]) -> Any:
    """A column that some files lack is missing there, and a narrower type is widened."""
    whole = schemas[0]
    for schema, path in zip(schemas[1:], paths[1:], strict=True):
        if schema.equals(whole, check_metadata=True):
            continue
        ours, theirs = _classes(whole), _classes(schema)
        both = {*whole.names} & {*schema.names}
        if any(ours.get(key) != theirs.get(key) for key in {*ours, *theirs} if key[0] in both):
            raise DataError(f"{path} has other classes than {paths[0]}; open each and concat them")
        try:
            if schema != whole:
                whole = pa.unify_schemas([whole, schema], promote_options="permissive")
        except pa.ArrowException as error:
            raise DataError(f"{path} does not have the columns of {paths[0]}: {error}") from None
    return whole


def _classes(schema: Any) -> dict[tuple[str, ...], ClassLabel]:
    return {
        each.path: each.field for each in leaves_of(schema) if isinstance(each.field, ClassLabel)
    }
