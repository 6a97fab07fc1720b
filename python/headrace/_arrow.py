"""A Dataset as Arrow."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arguments, _fields, _native
from ._cells import Cells
from ._dataset import Dataset
from ._errors import ArgumentError

pa: Any = _arguments.require("pyarrow", "reading a data set as Arrow")

_BATCH_BYTES = 32 << 20
_MAX_BATCH_ROWS = 1 << 20


class _Column:
    def __init__(self, dataset: Dataset, name: str) -> None:
        self._name = name
        native = dataset._native.column(name).field
        self._field = field = _fields.from_native(native)
        self._dtype = np.dtype(native.dtype)
        self._shape = native.shape
        if isinstance(field, (_fields.Mask, _fields.Keypoints)):
            firsts = (dataset[row : row + 1][name][0] for row in range(len(dataset)))
            self._shape = [-1] * next((np.ndim(one) for one in firsts if one is not None), 2)
        as_json = isinstance(field, (_fields.Json, _fields.Object))
        self._cells = Cells(name, _native.Field.json() if as_json else native)
        self._numeric = False
        if isinstance(field, (_fields.Image, _fields.Bytes)):
            kind = pa.large_binary()
        elif as_json or isinstance(field, _fields.Text):
            kind = pa.large_string()
        else:
            self._numeric = True
            kind = pa.from_numpy_dtype(self._dtype)
            for extent in reversed(self._shape):
                kind = pa.list_(kind, extent) if extent > 0 else pa.large_list(kind)
        labels = isinstance(field, _fields.ClassLabel) and native.names
        notes = {"classes": json.dumps(native.names)} if labels else None
        self.field = pa.field(name, kind, metadata=notes)

    def read(self, dataset: Dataset) -> Any:
        cells = self._cells.many(dataset._column(self._name))
        if isinstance(self._field, _fields.Image):
            cells = [_native.encode_png(c) if isinstance(c, np.ndarray) else c for c in cells]
        if self._numeric:
            return self._nested(cells)
        try:
            return pa.array(cells, self.field.type)
        except UnicodeError as error:
            raise ArgumentError(f"column {self._name!r} has text that is not UTF-8") from error

    def _nested(self, cells: Any) -> Any:
        missing = None
        if isinstance(cells, np.ndarray):
            shapes = np.broadcast_to(
                np.array(cells.shape[1:], np.int64), (len(cells), cells.ndim - 1)
            )
            flat: NDArray[Any] = cells.reshape(-1)
        else:
            missing = np.array([cell is None for cell in cells], bool)
            blank = np.zeros([max(extent, 0) for extent in self._shape], self._dtype)
            arrays = [blank if cell is None else np.asarray(cell, self._dtype) for cell in cells]
            if any(array.ndim != blank.ndim for array in arrays):
                raise ArgumentError(f"the arrays of column {self._name!r} differ in their axes")
            shapes = np.array([array.shape for array in arrays], np.int64).reshape(len(cells), -1)
            flat = np.concatenate([array.reshape(-1) for array in arrays])
        result = pa.array(flat, mask=None if self._shape else missing)
        for axis in reversed(range(len(self._shape))):
            mask = None if axis > 0 or missing is None else pa.array(missing)
            if self._shape[axis] > 0:
                result = pa.FixedSizeListArray.from_arrays(result, self._shape[axis], mask=mask)
            else:
                lengths = np.repeat(shapes[:, axis], shapes[:, :axis].prod(axis=1))
                offsets = np.concatenate([[0], np.cumsum(lengths)])
                result = pa.LargeListArray.from_arrays(offsets, result, mask=mask)
        return result


def reader(dataset: Dataset) -> Any:
    """A RecordBatchReader, which reads each batch when it is asked for."""
    columns = [_Column(dataset, name) for name in dataset.schema]
    schema = pa.schema([column.field for column in columns])

    def batches() -> Iterator[Any]:
        start, size = 0, 4
        while start < len(dataset):
            part = dataset[start : start + size]
            batch = pa.record_batch([column.read(part) for column in columns], schema=schema)
            yield batch
            start += size
            fitting = _BATCH_BYTES * len(part) // (batch.nbytes + 1) + 1
            size = min(fitting, 8 * size, _MAX_BATCH_ROWS)

    return pa.RecordBatchReader.from_batches(schema, batches())
