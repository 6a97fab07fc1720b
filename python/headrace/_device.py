"""Brings batches to an accelerator ahead of need, as integers, and makes floats of them there."""

import contextlib
import os
from collections.abc import Iterator
from typing import Any

import numpy as np

from . import _frameworks, _native
from ._ahead import Ahead
from ._batches import BatchForm
from ._links import Link
from ._runners import Runner
from ._steps import Steps
from ._transform import is_scaling

_DEPTH = 2  # Batches on the device, beside the user's.


class Sender:
    """One for each loader."""

    def __init__(self, link: Link, form: BatchForm, interleaved: bool, steps: Steps) -> None:
        self.link = link
        self.cores = link.cores & os.sched_getaffinity(0)
        self.deferred: dict[str, list[_native.Transform]] = {}
        """The transforms of each column that run on the device."""
        self._form = form
        self._channel_axis = -1 if interleaved else -3
        self._scalings: dict[tuple[str, str, int], tuple[Any, Any, str]] = {}
        if steps.batch_natives or steps.batch_calls:
            return
        for column, listed in steps.phases[-1].items():
            count = next(
                (i for i, t in enumerate(reversed(listed)) if not is_scaling(t)),
                len(listed),
            )
            if count > 0:
                self.deferred[column] = [each._native for each in listed[-count:] if each._native]

    def without_deferred(
        self, phase: dict[str, list[_native.Transform]]
    ) -> dict[str, list[_native.Transform]]:
        # Something stays in their place, since any transform makes an image of an array.
        nothing = _native.make_transform("Compose", {"transforms": []})
        return {
            column: [*listed[: -len(self.deferred[column])], nothing]
            if column in self.deferred
            else listed
            for column, listed in phase.items()
        }

    @contextlib.contextmanager
    def near_device(self) -> Iterator[None]:
        """Threads and processes that start here stay on these cores, and so does their memory."""
        before = os.sched_getaffinity(0)
        os.sched_setaffinity(0, self.cores & before or before)
        try:
            yield
        finally:
            os.sched_setaffinity(0, before)

    def send(self, columns: dict[str, Any], images: set[str]) -> tuple[Any, list[Any], Any]:
        """The user's batch, its tensors and their fence."""
        tensors = []

        def convert(name: str, value: Any) -> Any:
            column = name.partition(_native.VIEW_MARK)[0]

            def one(array: Any) -> Any:
                tensor = self.link.send(array)
                if column in self.deferred:
                    tensor = self.link.scale(tensor, *self._scaling(column, array))
                tensors.append(tensor)
                return tensor

            return _frameworks.convert_column(value, one)

        with self.link.sending():
            batch = self._form.for_user(columns, images, convert)
            return batch, tensors, self.link.fence(tensors)

    def _scaling(self, column: str, array: Any) -> tuple[Any, Any, str]:
        dtype = "float32" if array.dtype.kind in "fV" else array.dtype.name
        key = (column, dtype, array.shape[self._channel_axis])
        if key not in self._scalings:
            gain, bias, result = _native.scaling_of(self.deferred[column], *key[1:])
            shape = (-1,) if self._channel_axis == -1 else (-1, 1, 1)
            on_device = [
                self.link.send(np.array(each, np.float32).reshape(shape)) for each in (gain, bias)
            ]
            self._scalings[key] = on_device[0], on_device[1], result
        return self._scalings[key]


class DeviceRunner:
    """Runs another on a thread that sends its batches on. They come out finished."""

    def __init__(self, inner: Runner, sender: Sender) -> None:
        self._inner = inner
        self._sender = sender
        self._ahead = Ahead(self._sent(), _DEPTH, "headrace-device")

    def _sent(self) -> Iterator[tuple[Any, ...]]:
        for columns, images, *rest in self._inner.batches():
            batch, tensors, fence = self._sender.send(columns, images)
            try:
                yield (batch, tensors, fence, *rest)
            finally:
                self._sender.link.finish(fence)  # Only then may the buffers return to their pool.
            del columns, batch, tensors, fence

    def batches(self) -> Iterator[tuple[Any, ...]]:
        for batch, tensors, fence, *rest in self._ahead:
            self._sender.link.receive(tensors, fence)
            held = [(batch, None, *rest)]
            del batch, tensors, fence
            yield held.pop()

    def close(self) -> None:
        self._ahead.close()
        self._inner.close()
        self._ahead.close(5)
