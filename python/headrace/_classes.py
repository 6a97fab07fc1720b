"""Which rows belong to which class."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._dataset import Dataset
from ._fields import ClassLabel, Tensor, Text


@dataclass(frozen=True)
class Classes:
    names: list[str]
    counts: list[int]  # Of rows, or of objects where a row has several.
    _labels: NDArray[Any]  # Indexes into the names.
    _rows: NDArray[Any] | None  # That of each label, unless there is one for each row.

    def rows_of(self, index: int) -> NDArray[Any]:
        found = np.flatnonzero(self._labels == index)
        return found if self._rows is None else np.unique(self._rows[found])


def classes_of(dataset: Dataset) -> Classes | None:
    """By the column "label", or by the "labels" of objects. It reads that column."""
    schema = dataset.schema
    name = "labels" if "labels" in schema and "boxes" in schema else "label"
    field = schema.get(name)
    numbered = isinstance(field, Tensor) and "int" in field.dtype and len(field.shape) <= 1
    if not numbered and not isinstance(field, ClassLabel | Text):
        return None
    if isinstance(field, Text):
        dataset = dataset.select(name).encode_labels(name)
        field = dataset.schema[name]
    labels, rows = dataset[name], None
    if isinstance(labels, list) or labels.ndim > 1:
        cells = [np.ravel(() if each is None else each) for each in labels]
        rows = np.repeat(np.arange(len(cells)), [len(each) for each in cells])
        labels = np.concatenate([each for each in cells if len(each)] or [np.zeros(0, np.int64)])
    if isinstance(field, ClassLabel):
        names = list(field.names)
    else:
        values, labels = np.unique(labels, return_inverse=True)
        names = [str(each) for each in values]
    known = labels[(labels >= 0) & (labels < len(names))]
    return Classes(names, np.bincount(known, None, len(names)).tolist(), labels, rows)
