"""Finds this process's place among the ranks."""

import collections
import os
import sys
from typing import Any

from . import _arguments
from ._errors import ArgumentError, ArgumentTypeError

_checks: collections.Counter[int] = collections.Counter()


def _process_group() -> Any:
    """torch.distributed, if the program has initialised it."""
    module = sys.modules.get("torch.distributed")
    return module if module and module.is_available() and module.is_initialized() else None


def _variable(name: str) -> int | None:
    text = os.environ.get(name, "").strip()
    if text and not text.isdecimal():
        raise ArgumentError(f"the variable {name} must be a number, not {text!r}")
    return int(text) if text else None


def find(distributed: Any, final: bool) -> tuple[int, int]:
    """The rank and the world's size.

    A launcher may set WORLD_SIZE before the rank is known, which is an error only if `final`.
    """
    if isinstance(distributed, (tuple, list)) and len(distributed) == 2:
        rank, size = distributed
        return _arguments.integer("the rank", rank), _arguments.integer("the world's size", size, 1)
    if distributed is False:
        return 0, 1
    if distributed is not None and distributed is not True:
        raise ArgumentTypeError(
            f"distributed must be True, False or (rank, world_size), not {distributed!r}"
        )
    if group := _process_group():
        rank, size = group.get_rank(), group.get_world_size()
    else:
        rank, size = _variable("RANK"), _variable("WORLD_SIZE") or 1
    if size == 1:
        return 0, 1
    if distributed is None:
        raise ArgumentError(
            f"this process is one of {size} ranks; pass distributed=True to give each rank its "
            "share of the samples, or distributed=False to give this one all of them"
        )
    if rank is None and final:
        raise ArgumentError(
            f"WORLD_SIZE is {size}, but RANK is not set; pass distributed=(rank, world_size)"
        )
    return (0, 1) if rank is None else (rank, size)


def check_seed(seed: int, fingerprint: int, world: tuple[int, int]) -> bool:
    """Compares the seed with that of the first rank to get here, without waiting for any.

    Returns false if the ranks cannot see each other.
    """
    group = _process_group()
    if group is None or world != (group.get_rank(), group.get_world_size()):
        return False
    # The nth loader of a data set on one rank belongs with the nth on the others.
    _checks[fingerprint] += 1
    store = group.distributed_c10d._get_default_store()
    key = f"headrace/seed/{fingerprint}/{_checks[fingerprint]}"
    first = int(store.compare_set(key, "", str(seed)))
    if first != seed:
        raise ArgumentError(
            f"rank {world[0]} has seed={seed}, but another has seed={first}; with different seeds "
            "the ranks would repeat some samples and miss others, so give all the same one"
        )
    return True
