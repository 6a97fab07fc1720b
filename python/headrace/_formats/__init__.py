"""The formats that other Python packages read. Each module has `columns(input, options, ...)`."""

import importlib
import inspect
from typing import Any

from .. import _native
from .._errors import ArgumentError

MODULES = {
    "parquet": "parquet",
    "arrow": "arrow_ipc",
    "npy": "arrays",
    "npz": "arrays",
    "tokens": "tokens",
    "idx": "idx",
    "cifar": "cifar",
    "zarr": "zarr",
    "n5": "zarr",
    "hdf5": "hdf5",
}


def open_input(
    input: _native.Input, options: _native.OpenOptions, own: dict[str, Any]
) -> _native.Dataset:
    """`own` are the options of the format."""
    columns = importlib.import_module(f"{__name__}.{MODULES[input.format]}").columns
    for name in own:
        if name not in list(inspect.signature(columns).parameters)[2:]:
            raise no_such_option(input, name)
    return _native.apply_schema(_native.Dataset(columns(input, options, **own)), input, options)


def no_such_option(input: _native.Input, name: str) -> ArgumentError:
    path = input.files[0].path
    return ArgumentError(f"the format of {path} is {input.format}, which has no option {name}")
