"""A loader's state as a small dict that JSON can hold."""

from collections.abc import Mapping
from typing import Any

from . import _arguments, _native
from ._errors import ArgumentError

_VERSION = 1
_COUNTS = ("epoch", "position", "rows", "epoch_size")
# As text, since many readers of JSON round numbers of 64 bits.
_HASHES = ("dataset_fingerprint", "weights_fingerprint")


def to_dict(state: _native.LoaderState) -> dict[str, Any]:
    saved = {
        "version": _VERSION,
        "seed": state.seed if state.seed < 2**53 else str(state.seed),
        "shuffle": state.shuffle,
        **{name: getattr(state, name) for name in _COUNTS},
        **{name: f"{getattr(state, name):016x}" for name in _HASHES},
    }
    if state.blocks is not None:
        saved["block_rows"], saved["window_rows"] = state.blocks.rows, state.blocks.window
    if state.blocks is not None or state.dealings:
        saved["dealings"] = [list(dealing.fields()) for dealing in state.dealings]
    return saved


def from_dict(saved: Mapping[str, Any]) -> _native.LoaderState:
    state = _native.LoaderState()
    try:
        if saved["version"] != _VERSION:
            raise ValueError(
                f"its version is {saved['version']!r}, and this release reads {_VERSION}"
            )
        state.seed = int(saved["seed"])
        state.shuffle = saved["shuffle"]
        for name in _COUNTS:
            setattr(state, name, _arguments.integer(name, saved[name], 0, 2**62))
        for name in _HASHES:
            setattr(state, name, int(saved[name], 16))
        if state.shuffle == "blocks":
            state.blocks = _native.Blocks(saved["block_rows"], saved["window_rows"])
        if state.shuffle == "blocks" or "dealings" in saved:
            state.dealings = [_native.Dealing(*fields) for fields in saved["dealings"]]
    except KeyError as error:
        raise ArgumentError(f"this is not a Loader's state: it has no {error}") from None
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"cannot load the state: {error}") from None
    return state
