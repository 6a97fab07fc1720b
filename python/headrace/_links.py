"""The ways to an accelerator. A link starts copies on one thread, and hands over on another."""

import contextlib
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from . import _arguments, _frameworks


class Link(Protocol):
    cores: set[int]
    """Those near the device. Empty if that is not known."""

    @property
    def allocate(self) -> Any:
        """Gives an array of so many bytes that is quick to copy. None if any memory will do."""

    def sending(self) -> contextlib.AbstractContextManager[Any]:
        """Surrounds the next three."""

    def send(self, array: NDArray[Any]) -> Any:
        """Starts a copy. The array must not change until the fence is passed."""

    def scale(self, tensor: Any, gain: Any, bias: Any, dtype: str) -> Any:
        """tensor * gain + bias in float32, in two steps. Both are tensors that `send` has made."""

    def fence(self, tensors: list[Any]) -> Any:
        """Marks the end of the work that makes them."""

    def finish(self, fence: Any) -> None:
        """Waits until the fence is passed."""

    def receive(self, tensors: list[Any], fence: Any) -> None:
        """Lets the user's work use them, after the fence. It does not wait."""


def cores_near(bus_id: str, devices: Path = Path("/sys/bus/pci/devices")) -> set[int]:
    try:
        text = (devices / bus_id / "local_cpulist").read_text()
    except OSError:  # As in some containers.
        return set()
    ranges = [part.split("-") for part in text.strip().split(",") if part]
    return {core for ends in ranges for core in range(int(ends[0]), int(ends[-1]) + 1)}


class TorchLink:
    """Copies from pinned memory, on a stream of its own."""

    def __init__(self, device: Any) -> None:
        self._torch = torch = _arguments.require("torch", 'framework="torch"')
        self._from_numpy = _frameworks.converter("torch")
        # "cuda" alone means the device that is current now, which other threads do not know.
        self._device = torch.empty(0, device=device).device
        self._stream = torch.cuda.Stream(self._device)
        facts = torch.cuda.get_device_properties(self._device)
        self.cores = set[int]()
        if hasattr(facts, "pci_bus_id"):
            self.cores = cores_near(
                f"{facts.pci_domain_id:04x}:{facts.pci_bus_id:02x}:{facts.pci_device_id:02x}.0"
            )

    def allocate(self, size: int) -> Any:
        with self._torch.cuda.device(self._device):
            return self._torch.empty(size, dtype=self._torch.uint8, pin_memory=True).numpy()

    def sending(self) -> Any:
        return self._torch.cuda.stream(self._stream)

    def send(self, array: NDArray[Any]) -> Any:
        # Small columns and what Python has made are not pinned yet. PyTorch keeps a copy that it
        # has pinned itself until the stream is past it.
        return self._from_numpy(array).pin_memory().to(self._device, non_blocking=True)

    def scale(self, tensor: Any, gain: Any, bias: Any, dtype: str) -> Any:
        return tensor.float().mul_(gain).add_(bias).to(getattr(self._torch, dtype))

    def fence(self, tensors: list[Any]) -> Any:
        event = self._torch.cuda.Event(blocking=True)
        event.record(self._stream)
        return event

    def finish(self, fence: Any) -> None:
        fence.synchronize()

    def receive(self, tensors: list[Any], fence: Any) -> None:
        stream = self._torch.cuda.current_stream(self._device)
        stream.wait_event(fence)
        for tensor in tensors:
            tensor.record_stream(stream)  # Or its memory could go to the next copy while in use.


class JaxLink:
    """JAX stages its copies, and orders them, by itself."""

    allocate = None

    def __init__(self, device: Any) -> None:
        self._jax = _arguments.require("jax", 'framework="jax"')
        self._convert = _frameworks.converter("jax", device)
        self.cores = set[int]()

    def sending(self) -> Any:
        return contextlib.nullcontext()

    def send(self, array: NDArray[Any]) -> Any:
        return self._convert(array)

    def scale(self, tensor: Any, gain: Any, bias: Any, dtype: str) -> Any:
        return (tensor.astype(np.float32) * gain + bias).astype(dtype)

    def fence(self, tensors: list[Any]) -> Any:
        return tensors

    def finish(self, fence: Any) -> None:
        self._jax.block_until_ready(fence)

    def receive(self, tensors: list[Any], fence: Any) -> None:
        pass


def link_to(framework: str, device: Any) -> Link | None:
    """None where a plain copy is all there is to do. The device is known to exist."""
    if framework == "torch" and device is not None:
        torch = _arguments.require("torch", 'framework="torch"')
        return TorchLink(device) if torch.device(device).type == "cuda" else None
    if framework == "jax" and device is not None:
        return None if getattr(device, "platform", device) == "cpu" else JaxLink(device)
    return None
