"""Looks through a whole data set, of any format."""

from typing import NamedTuple

import numpy as np

from . import _native
from ._classes import classes_of
from ._dataset import Dataset
from ._errors import ArgumentTypeError, SampleError
from ._terminal import ProgressBar


class Survey(NamedTuple):
    unreadable: list[SampleError]
    duplicates: list[list[int]]
    """Groups of rows whose images have the same bytes. Without images, all values count."""
    empty_classes: list[str]


def survey(dataset: Dataset) -> Survey:
    """Decodes everything, and lists unreadable rows, exact duplicates and empty classes."""
    if not isinstance(dataset, Dataset):
        raise ArgumentTypeError(f"survey takes a Dataset, not {type(dataset).__name__}")
    with ProgressBar("verify") as bar:
        unreadable, duplicates = _native.survey(dataset._native, bar.show)
    # A class whose files are all bad has nothing to learn from either.
    bad = [error.index for error in unreadable]
    sound = dataset.take(np.delete(np.arange(len(dataset)), bad)) if bad else dataset
    classes = classes_of(sound)
    empty = (
        []
        if classes is None
        else [n for n, count in zip(classes.names, classes.counts, strict=True) if not count]
    )
    return Survey(unreadable, duplicates, empty)
