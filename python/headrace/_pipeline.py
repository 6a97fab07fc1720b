"""A Loader's decoding and transforms, for samples that are in hand."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal

import numpy as np

from . import _arguments, _fields, _frameworks, _native, _streaming, _values
from ._cells import Cells
from ._columns import make_column
from ._dataset import Context, Dataset
from ._errors import ArgumentError, ArgumentTypeError, SampleError
from ._loader import Loader
from ._steps import plan_steps

_FILES = (bytes, bytearray, memoryview)


class Pipeline:
    """Decodes and transforms as a Loader does, bit for bit. Many threads may call it at once.

    It takes an image, as the bytes of a file or an array of height x width x channels, and returns
    one. A dict of columns gives a dict, and a list of either gives a batch.

    Args:
        transform: As for a Loader. An image alone is the column "image".
        batch_transform: As for a Loader.
        schema: The fields of some columns, such as `{"image": Image("L"), "boxes": Boxes()}`. The
            column "image" holds images unless it says otherwise.
        as_tuple: As for a Loader, for dicts.
        layout: As for a Loader.
        framework: As for a Loader.
        device: Where the framework puts the result.
        threads: For a batch. One image takes only the caller's thread.
        seed: Random transforms follow from it and from the number of samples so far.
        stack_images: False gives a list of images, which may then differ in size.
    """

    def __init__(
        self,
        transform: Any = None,
        *,
        batch_transform: Any = None,
        schema: Mapping[str, _fields.Field] | None = None,
        as_tuple: Sequence[str] | None = None,
        layout: Literal["NCHW", "NHWC", "channels_last"] = "NCHW",
        framework: Literal["numpy", "torch", "jax", "tensorflow"] = "numpy",
        device: Any = None,
        threads: int | None = None,
        seed: int = 0,
        stack_images: bool = True,
    ) -> None:
        self._given = {name: value for name, value in locals().items() if name != "self"}
        self._fields = {"image": _fields.Image(), **_fields.checked_schema(schema or {})}
        self._seed = _arguments.seed(seed)
        self._draws = 0
        self._lock = threading.Lock()
        self._loaders: dict[tuple[str, ...], Loader] = {}
        _arguments.choice("layout", layout, ("NCHW", "NHWC", "channels_last"))
        self._channels_last = layout == "channels_last"
        self._convert = _frameworks.converter(framework, device)
        self._native = self._native_for_images()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._given,)

    def _native_for_images(self) -> _native.Pipeline | None:
        """None if images need all that a Loader does."""
        given, field = self._given, self._fields["image"]
        alone = (
            given["batch_transform"] is None and given["stack_images"] and given["as_tuple"] is None
        )
        by_column = isinstance(given["transform"], Mapping) and set(given["transform"]) != {"image"}
        if (
            not alone
            or by_column
            or set(self._fields) != {"image"}
            or not isinstance(field, _fields.Image)
        ):
            return None
        steps = plan_steps(self._dataset([{"image": b""}]), given["transform"], None, None, False)
        if (
            steps.runs_python
            or steps.batch_natives
            or any(each.has_views for each in steps.natives)
        ):
            return None
        layout = _native.Layout.NCHW if given["layout"] == "NCHW" else _native.Layout.NHWC
        threads = (
            0
            if given["threads"] is None
            else _arguments.integer("threads", given["threads"], 1, 4096)
        )
        return _native.Pipeline(steps.natives, field._to_native(), layout, self._seed, threads)

    def __call__(self, samples: Any) -> Any:
        many = isinstance(samples, list | tuple)
        listed = list(samples) if many else [samples]
        if not listed:
            raise ArgumentError("a batch needs a sample")
        with self._lock:
            first, self._draws = self._draws, self._draws + len(listed)
        if all(isinstance(each, Mapping) for each in listed):
            batch = self._through_loader(listed, first)
            return batch if many else _first_row(batch)
        images = [_as_image(each) for each in listed]
        if self._native is None:
            batch = self._through_loader([{"image": each} for each in images], first)
            batch = (
                batch["image"] if isinstance(batch, dict) and list(batch) == ["image"] else batch
            )
            return batch if many else _first_row(batch)
        result = self._native.many(images, first) if many else self._native.one(images[0], first)
        return self._convert(np.moveaxis(result, -1, -3) if self._channels_last else result)

    def stream(
        self,
        samples: Iterable[Any],
        max_batch: int = 4,
        max_wait_ms: float | None = 2,
        *,
        shuffle_buffer: int = 0,
        on_error: Literal["raise", "skip"] = "raise",
    ) -> Iterator[Any]:
        """Batches a live source, which it reads on a thread and only a few batches ahead.

        Args:
            samples: Images or dicts, perhaps without end. Each is copied as it comes.
            max_batch: The most samples in a batch.
            max_wait_ms: How long a sample may wait for others. None waits for a full batch.
            shuffle_buffer: Holds this many samples, and passes one on at random for each new one.
                0 keeps the order.
            on_error: "skip" warns of a bad sample and goes on. Its index counts the source's.
        """
        return _streaming.stream(
            self, samples, max_batch, max_wait_ms, shuffle_buffer, on_error, self._seed
        )

    def _dataset(self, rows: list[Mapping[str, Any]]) -> Dataset:
        columns = []
        for index, row in enumerate(rows):
            if row.keys() != rows[0].keys():
                raise SampleError(
                    f"sample {index} has the columns {list(row)}, not {list(rows[0])}",
                    index,
                    "sample",
                )
        for name in _values.to_columns(rows[0]):
            cells, field = [row[name] for row in rows], self._fields.get(name)
            if field is None:
                columns.append(make_column(name, _values.column_values(name, cells)))
                continue
            if isinstance(field, _fields.Image):
                cells = [None if each is None else _as_image(each) for each in cells]
            elif not isinstance(field, _fields.Text | _fields.Bytes | _fields.Object):
                cells = list(map(Cells(name, field._to_native()).one, cells))
            columns.append(_native.Column.of_list(name, field._to_native(), cells))
        return Dataset(_native.Dataset(columns), Context(), self._dataset, rows)

    def _through_loader(self, rows: list[Mapping[str, Any]], first: int) -> Any:
        dataset, names = self._dataset(rows), tuple(rows[0])
        options = {key: value for key, value in self._given.items() if key != "schema"}
        # Python code in the transforms need not be thread-safe.
        with self._lock:
            if names not in self._loaders:
                self._loaders[names] = Loader(dataset, 1, distributed=False, **options)
            return self._loaders[names]._one_batch_of(
                dataset, (self._seed + first * 0x9E3779B97F4A7C15) % 2**64
            )


def _as_image(image: Any) -> Any:
    if isinstance(image, _FILES):
        return bytes(image)
    array = _values.to_cell(image)
    if not isinstance(array, np.ndarray):
        raise ArgumentTypeError(
            f"an image is the bytes of a file or an array, not {type(image).__name__}"
        )
    return array[..., None] if array.ndim == 2 else array


def _first_row(batch: Any) -> Any:
    if isinstance(batch, dict):
        return {name: _first_row(column) for name, column in batch.items()}
    if isinstance(batch, tuple):
        return tuple(map(_first_row, batch))
    # A list of one row has one entry, so a longer one holds views.
    return [view[0] for view in batch] if isinstance(batch, list) and len(batch) > 1 else batch[0]


def _unpickle(arguments: dict[str, Any]) -> Pipeline:
    return Pipeline(**arguments)
