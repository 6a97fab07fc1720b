"""Data sets to and from Ray Data. It needs `pip install "ray[data]"`."""

import functools
import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

from . import _arguments, _arrow, _convert, _fields, _writer
from ._arguments import PathLike
from ._assembly import Assembly, Part
from ._dataset import Dataset
from ._errors import ArgumentError
from ._open import from_arrays, from_arrow, open
from ._storage import Place, Storage

_data: Any = _arguments.require("ray.data", "headrace.ray", '"ray[data]"')

__all__ = ["Datasink", "Datasource", "read", "write"]


class Datasource(_data.Datasource):  # type: ignore[misc]
    """The rows of any Dataset, as Arrow. Images come as the bytes of their files."""

    def __init__(self, dataset: Dataset) -> None:
        super().__init__()
        self._dataset = dataset

    def estimate_inmemory_data_size(self) -> int:
        some = self._dataset[:: max(len(self._dataset) // 16, 1)]
        return int(_arrow.reader(some).read_all().nbytes * len(self._dataset) / max(len(some), 1))

    def get_read_tasks(self, parallelism: int, *args: Any, **kwargs: Any) -> list[Any]:
        rows, size = len(self._dataset), self.estimate_inmemory_data_size()
        count = max(min(parallelism, rows), 1)
        # Stored once, however many tasks there are.
        stored = _arguments.require("ray", "headrace.ray").put(self._dataset)
        tasks = []
        for begin, end in itertools.pairwise(rows * i // count for i in range(count + 1)):
            facts = _data.block.BlockMetadata(
                num_rows=end - begin, size_bytes=size // count, input_files=None, exec_stats=None
            )
            tasks.append(_data.ReadTask(functools.partial(_blocks, stored, begin, end), facts))
        return tasks


def _blocks(stored: Any, begin: int, end: int) -> Iterator[Any]:
    dataset = _arguments.require("ray", "headrace.ray").get(stored)
    for batch in _arrow.reader(dataset[begin:end]):
        yield _arrow.pa.Table.from_batches([batch])


def _dataset_of(block: Any) -> Dataset:
    """Ray keeps arrays of several axes in types of its own."""
    accessor = _data.block.BlockAccessor.for_block(block)
    table = accessor.to_arrow()
    special = [each.name for each in table.schema if isinstance(each.type, _arrow.pa.ExtensionType)]
    arrays = {name: list(accessor.to_numpy(name)) for name in special}
    if len(special) == table.num_columns:
        return from_arrays(**arrays)
    dataset = from_arrow(table.drop_columns(special))
    for name, values in arrays.items():
        dataset = dataset.with_column(name, values)
    return dataset


class Datasink(_data.Datasink):  # type: ignore[misc]
    """Writes one version of a native data set. Workers write shards, and the driver commits once.

    Args:
        path: On S3, or on a disk that every node reaches.
        schema: The field of every column of a new data set, or None to append to one.
        compression: As for `headrace.create`.
        storage: As for `headrace.open`.
    """

    def __init__(
        self,
        path: PathLike,
        schema: Mapping[str, _fields.Field] | None = None,
        compression: _writer.Compression = None,
        storage: Storage = None,
    ) -> None:
        self._place = Place(path, storage)
        if schema is None:
            self._assembly = Assembly.append(self._place)
        else:
            self._assembly = Assembly.create(
                self._place, _fields.checked_schema(schema), compression
            )
        self._ticket = self._assembly.ticket
        self.version: int | None = None
        """That of its commit."""

    def __getstate__(self) -> dict[str, Any]:
        return {"_ticket": self._ticket}

    def write(self, blocks: Iterable[Any], ctx: Any) -> tuple[int, Part]:
        parts = [_dataset_of(block) for block in blocks if len(block) > 0]
        copier = _convert.Copier(self._ticket.fields, threads=1)
        shards = [copier.part(each, self._ticket, range(len(each)))[0] for each in parts]
        return ctx.task_idx, [shard for each in shards for shard in each]

    def on_write_complete(self, write_result: Any) -> None:
        by_task = sorted(write_result.write_returns, key=lambda each: each[0])
        self.version = self._assembly.commit(part for _, part in by_task)

    def on_write_failed(self, error: Exception) -> None:
        self._assembly.abort()


def read(dataset: Dataset, **options: Any) -> Any:
    """A Ray data set of the rows. `options` are those of `ray.data.read_datasource`."""
    return _data.read_datasource(Datasource(dataset), **options)


def write(
    rows: Any,
    path: PathLike,
    *,
    schema: Mapping[str, _fields.Field] | None = None,
    mode: Literal["create", "append"] = "create",
    compression: _writer.Compression = None,
    storage: Storage = None,
) -> Dataset:
    """Writes a Ray data set as one version of a native one, and opens that.

    The fields follow from its first rows, but for those in `schema`.
    """
    fields = None
    if _arguments.choice("mode", mode, ("create", "append")) == "create":
        first = next(iter(rows.limit(64).iter_batches(batch_size=64, batch_format="pyarrow")), None)
        fields = (
            dict(schema or {}) if first is None else _convert.fields_of(_dataset_of(first), schema)
        )
    elif schema or compression:
        raise ArgumentError("a data set keeps its schema and compression when rows are appended")
    sink = Datasink(path, fields, compression, storage)
    try:
        rows.write_datasink(sink)
    finally:
        sink._assembly.abort()
    return open(path, version=sink.version, storage=storage)
