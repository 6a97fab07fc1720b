"""How well a shuffle of blocks mixes the labels of a batch, beside an exact shuffle."""

from dataclasses import dataclass

import numpy as np

from . import _fields, _native
from ._dataset import Dataset

POOR = 0.7
_BATCHES = 8
_CURE = (
    'Raise shuffle_window, pass shuffle="exact", or store the rows in random order, as with '
    "headrace.convert(ds.take(permutation), path)."
)


@dataclass(frozen=True)
class Mixing:
    block_rows: int
    window_rows: int
    blocks: float  # That a batch comes from, as a share of those under an exact shuffle.
    labels: float | None  # The same for its distinct labels, if they were looked at.

    @property
    def poor(self) -> bool:
        return self.labels is not None and self.labels < POOR

    def __str__(self) -> str:
        share, what = (self.blocks, "blocks") if self.labels is None else (self.labels, "labels")
        return (
            f"Blocks of {self.block_rows:,} rows are shuffled in windows of {self.window_rows:,}. "
            f"A batch has {share:.0%} as many distinct {what} as under an exact shuffle."
            + (f" {_CURE}" if self.poor else "")
        )


def measure(loader: _native.Loader, dataset: Dataset, always_labels: bool) -> Mixing | None:
    """Labels cost reads. By default they are looked at only if the blocks could mix them poorly."""
    blocks, steps = loader.blocks, len(loader)
    if blocks is None or steps == 0 or (dataset._native.mixed and not always_labels):
        return None
    picked = np.unique(np.linspace(0, max(steps - 2, 0), _BATCHES).astype(int))
    ours = [np.array(loader.rows_of(0, step)) for step in picked.tolist()]
    random = np.random.default_rng(0)
    # Rows from all over a large set would cost a read each, so by default the batches trade theirs.
    pool = (
        len(dataset) if always_labels or len(dataset) <= 256 * blocks.rows else np.concatenate(ours)
    )
    exact = [random.choice(pool, len(rows), replace=False) for rows in ours]

    def share(values: list[np.ndarray]) -> float:
        counts = [len(set(each.tolist())) for each in values]
        return min(sum(counts[: len(ours)]) / sum(counts[len(ours) :]), 1.0)

    by_block = share([rows // blocks.rows for rows in ours + exact])
    label = dataset.schema.get("label")
    numbered = isinstance(label, _fields.ClassLabel | _fields.Text) or (
        isinstance(label, _fields.Tensor) and not label.shape and "int" in str(label.dtype)
    )
    by_label = None
    # Blocks of one row still come from a window, which may be a narrow one.
    narrow = by_block < POOR + 0.1 or blocks.window < 256 * blocks.rows
    if numbered and (always_labels or narrow):
        labels = np.asarray(dataset.select("label").take(np.concatenate(ours + exact))["label"])
        by_label = share(np.split(labels, np.cumsum([len(rows) for rows in ours + exact])[:-1]))
    return Mixing(blocks.rows, blocks.window, by_block, by_label)
