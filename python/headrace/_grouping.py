"""The values by which `group_by` brings rows together."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arguments
from ._dataset import Dataset
from ._fields import ClassLabel, Image, Tensor


def values_of(dataset: Dataset, group_by: Any) -> NDArray[np.float64]:
    if isinstance(group_by, str):
        dataset._native.column(group_by)
        field = dataset.schema[group_by]
        if isinstance(field, Image):
            heights, widths = dataset.image_sizes(group_by).T
            group_by = widths / np.maximum(heights, 1)
        elif isinstance(field, ClassLabel) or (isinstance(field, Tensor) and not field.shape):
            group_by = dataset[group_by]
        else:
            group_by = dataset.lengths(group_by)
    return _arguments.numbers("group_by", group_by, len(dataset))
