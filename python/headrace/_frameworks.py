"""Hands a batch's NumPy arrays to a framework, without a copy."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arguments, _native
from ._errors import ArgumentError

# How the native library gives bfloat16, which NumPy lacks.
RAW_BFLOAT16 = np.dtype([("bfloat16", np.uint16)])

Converter = Callable[[NDArray[Any]], Any]


def _is_bfloat16(array: NDArray[Any]) -> bool:
    return array.dtype.kind == "V" and (
        array.dtype == RAW_BFLOAT16 or array.dtype.name == "bfloat16"
    )


def _exported(array: NDArray[Any]) -> Any:
    """As something with `__dlpack__`."""
    array = np.require(array, requirements=["C", "W"])
    return _native.as_bfloat16(array.view(np.uint16)) if _is_bfloat16(array) else array


def _numpy(device: Any) -> Converter:
    if device not in (None, "cpu"):
        raise ArgumentError(f'device={device!r} needs a framework such as "torch"')

    def convert(array: NDArray[Any]) -> Any:
        if not _is_bfloat16(array):
            return array
        return array.view(_arguments.require("ml_dtypes", "bfloat16 in NumPy").bfloat16)

    return convert


def _torch(device: Any) -> Converter:
    torch = _arguments.require("torch", 'framework="torch"')
    if device is not None:
        torch.empty(0, device=device)

    def convert(array: NDArray[Any]) -> Any:
        if _is_bfloat16(array):
            tensor = torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
        else:
            try:
                tensor = torch.from_numpy(array)
            except ValueError:  # A batch transform may return a reversed view.
                tensor = torch.from_numpy(array.copy())
        return tensor if device is None else tensor.to(device)

    return convert


def _jax(device: Any) -> Converter:
    jax = _arguments.require("jax", 'framework="jax"')
    target = jax.devices(device)[0] if isinstance(device, str) else device

    def convert(array: NDArray[Any]) -> Any:
        if array.itemsize == 8 and array.dtype.kind in "iu" and not jax.config.x64_enabled:
            narrow = array.astype(f"{array.dtype.kind}4")
            if not np.array_equal(narrow, array):
                raise ArgumentError("JAX would cut integers to 32 bits; set jax_enable_x64")
            array = narrow
        result = jax.dlpack.from_dlpack(_exported(array))
        return result if target is None else jax.device_put(result, target)

    return convert


def _tensorflow(device: Any) -> Converter:
    tf = _arguments.require("tensorflow", 'framework="tensorflow"')

    def convert(array: NDArray[Any]) -> Any:
        if array.ctypes.data % 64 != 0:  # TensorFlow aborts on memory that is not aligned.
            tensor = tf.convert_to_tensor(_numpy(None)(array))
        else:
            tensor = tf.experimental.dlpack.from_dlpack(_exported(array).__dlpack__())
        if device is None:
            return tensor
        with tf.device(device):
            return tf.identity(tensor)

    return convert


_FRAMEWORKS = {"numpy": _numpy, "torch": _torch, "jax": _jax, "tensorflow": _tensorflow}


def converter(framework: str, device: Any = None) -> Converter:
    make = _FRAMEWORKS[_arguments.choice("framework", framework, _FRAMEWORKS)]
    try:
        return make(device)
    except (AssertionError, RuntimeError) as error:  # What frameworks raise for a missing device.
        raise ArgumentError(f"cannot use device={device!r}: {error}") from error


def convert_column(value: Any, convert: Converter) -> Any:
    """Converts an array of numbers, or those in a list, and leaves all else."""
    if isinstance(value, np.ndarray):
        return convert(value) if value.dtype.kind in "biufc" or _is_bfloat16(value) else value
    if type(value) is list:
        return [
            convert_column(item, convert)
            if type(item) is np.ndarray or _holds_arrays(item)
            else item
            for item in value
        ]
    return value


def _holds_arrays(item: Any) -> bool:
    return type(item) is list and bool(item) and type(item[0]) is np.ndarray
