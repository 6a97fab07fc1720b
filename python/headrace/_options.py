"""Turns a Loader's arguments into the library's options."""

from collections.abc import Sequence
from typing import Any

from . import _albumentations, _arguments, _grouping, _native
from ._dataset import Dataset
from ._errors import ArgumentError, ArgumentTypeError
from ._steps import Steps

_SHUFFLES: dict[Any, _native.ShuffleKind] = {
    "exact": _native.ShuffleKind.EXACT,
    "blocks": _native.ShuffleKind.BLOCKS,
}


def set_shuffle(order: _native.OrderOptions, shuffle: Any, window: int | None) -> None:
    order.shuffle = bool(_arguments.choice("shuffle", shuffle, (False, True, *_SHUFFLES)))
    order.shuffle_kind = _SHUFFLES.get(shuffle, _native.ShuffleKind.AUTO)
    if window is not None:
        order.shuffle_window = _arguments.integer("shuffle_window", window, 1, 2**61)


def set_draws(
    order: _native.OrderOptions, dataset: Dataset, epoch_size: Any, weights: Any, group_by: Any
) -> None:
    if epoch_size is not None:
        order.epoch_size = _arguments.integer("epoch_size", epoch_size, 1, 2**62)
    if weights is not None:
        order.set_weights(_arguments.numbers("weights", weights, len(dataset)))
    if group_by is not None:
        order.set_group_by(_grouping.values_of(dataset, group_by))


def set_steps(
    options: _native.LoaderOptions,
    dataset: Dataset,
    steps: Steps,
    as_tuple: Sequence[str] | None,
    with_index: bool,
) -> tuple[str, ...] | None:
    """The transforms, and the columns that they and the user need. Returns those of a tuple."""
    options.phases = [
        {name: [each._native for each in listed if each._native] for name, listed in phase.items()}
        for phase in steps.phases
    ]
    options.batch_transforms = [each.native for each in steps.batch_natives]
    options.host_sees_samples = steps.sees_whole_samples
    options.host_finishes_batches = bool(steps.batch_calls)

    names = _tuple_names(as_tuple, with_index)
    schema = dataset.schema
    wants_index = names is not None and "index" in names and "index" not in schema
    sees_all = steps.sees_whole_samples or bool(steps.batch_calls)
    options.with_index = bool(with_index) or (wants_index and not sees_all)
    if with_index and "index" in schema:
        raise ArgumentError("with_index would replace the column 'index'; rename that one")
    options.columns = _columns_to_read(dataset, steps, names, wants_index)
    for call in steps.calls:
        if isinstance(call.function, _albumentations.Pipeline):
            call.function.check(options.columns or list(schema))
    return names


def _columns_to_read(
    dataset: Dataset, steps: Steps, names: tuple[str, ...] | None, with_index: bool
) -> list[str]:
    """Those that somebody will see; empty for all."""
    if names is None or steps.sees_whole_samples or steps.batch_calls:
        return []
    schema = dataset.schema
    used = {*names, *steps.columns} - ({"index"} if with_index else set())
    known = [name for name in schema if name in used]
    # A transform of batches may add the others.
    return known if steps.batch_natives else known + sorted(used - set(schema))


def _tuple_names(as_tuple: Sequence[str] | None, with_index: bool) -> tuple[str, ...] | None:
    if as_tuple is None:
        return None
    if not _arguments.names("as_tuple", as_tuple):
        raise ArgumentTypeError("as_tuple must name a column")
    return (*as_tuple, "index") if with_index and "index" not in as_tuple else tuple(as_tuple)
