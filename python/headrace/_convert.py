"""Copies any data set to a native one."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from . import _arguments, _cluster, _fields, _native, _python_table, _writer
from ._arguments import PathLike
from ._assembly import Assembly, Part, Ticket
from ._cells import Cells
from ._dataset import Dataset
from ._errors import ArgumentError, ArgumentTypeError, DataError, SampleError, SkippedSampleWarning
from ._open import open as open_dataset
from ._storage import Place, Storage
from ._terminal import ProgressBar

_Show = Callable[[float], None]
# Several, so that a slow or lost one costs little.
_TASKS_PER_CORE = 4
_MAX_TASK_ROWS = 1_000_000


def convert(
    dataset: Dataset,
    path: PathLike,
    *,
    schema: Mapping[str, _fields.Field] | None = None,
    compression: _writer.Compression = None,
    seek_points: bool = True,
    max_side: int | None = None,
    quality: int | None = None,
    on_error: Literal["raise", "skip"] = "raise",
    engine: Literal["local", "ray"] = "local",
    threads: int | None = None,
    shard_size: int | str = _writer.SHARD_SIZE,
    storage: Storage = None,
) -> Dataset:
    """Copies a data set to a new native one, on all cores, and opens that.

    Image files keep their bytes. Called again after it was cut off, it goes on from there. Rows
    that Python must fetch or retype go through one thread, and always from the start.

    Args:
        dataset: Any Dataset.
        path: A new or empty folder, on a disk or on S3.
        schema: Other fields for some columns. Python objects are stored as Json by default.
        compression: As for `create`.
        seek_points: As for `create`.
        max_side: Shrinks larger images to this, as JPEG.
        quality: Encodes all images anew, as JPEG of this quality.
        on_error: "skip" warns of a bad row and leaves it out.
        engine: "ray" has the workers of a cluster write the shards, always from the start. Both
            the source and `path` must then be where every node reaches them.
        threads: None uses all cores.
        shard_size: The most bytes to aim at in a file.
        storage: For `path`, as for `open`.
    """
    if not isinstance(dataset, Dataset):
        raise ArgumentTypeError(f"convert takes a Dataset, not {type(dataset).__name__}")
    copier = Copier(
        fields_of(dataset, schema),
        (bool(seek_points), _arguments.byte_size("shard_size", shard_size, 1)),
        checked_reencoding(max_side, quality),
        _arguments.skips(on_error),
        _arguments.threads(threads),
    )
    _native.Reencoding(*copier.reencoding).check(_writer.column_specs(copier.fields, compression))
    copy = (
        _on_ray if _arguments.choice("engine", engine, ("local", "ray")) == "ray" else Copier.whole
    )
    with ProgressBar("convert") as bar:
        skipped = copy(copier, dataset, Place(path, storage), compression, bar.show)
    for error in skipped:
        warnings.warn(f"skipped {error}", SkippedSampleWarning, stacklevel=2)
    return open_dataset(path, version=1, storage=storage)


def fields_of(
    dataset: Dataset, schema: Mapping[str, _fields.Field] | None
) -> dict[str, _fields.Field]:
    fields = {
        name: _fields.Json() if isinstance(field, _fields.Object) else field
        for name, field in dataset.schema.items()
    }
    for name, field in _fields.checked_schema(schema or {}).items():
        fields[dataset._native.column(name).name] = field
    return fields


def checked_reencoding(max_side: int | None, quality: int | None) -> tuple[int | None, int | None]:
    return (
        None if max_side is None else _arguments.integer("max_side", max_side, 1),
        None if quality is None else _arguments.integer("quality", quality, 1, 100),
    )


@dataclass(frozen=True)
class Copier:
    """The settings of a copy, as a pickle holds them. Each way returns what it has skipped."""

    fields: dict[str, _fields.Field]
    write: tuple[bool, int | str] = (True, _writer.SHARD_SIZE)
    reencoding: tuple[int | None, int | None] = (None, None)
    skips: bool = False
    threads: int = 0

    def _needs_python(self, dataset: Dataset) -> bool:
        retyped = list(self.fields.items()) != list(dataset.schema.items())
        return retyped or any(column.needs_host for column in dataset._native.columns())

    def whole(
        self, dataset: Dataset, place: Place, compression: _writer.Compression, show: _Show
    ) -> list[SampleError]:
        write = _writer.write_options(*self.write)
        if self._needs_python(dataset):
            columns = _writer.column_specs(self.fields, compression)
            with _writer.Writer(_native.Writer.create(place.native, columns, write)) as writer:
                return self._copy_rows(dataset, range(len(dataset)), writer, show)
        codecs, reencoding = (
            _writer.codecs(self.fields, compression),
            _native.Reencoding(*self.reencoding),
        )
        return _native.convert(
            dataset._native, place.native, write, codecs, reencoding, self.skips, self.threads, show
        )

    def part(self, dataset: Dataset, ticket: Ticket, rows: range) -> tuple[Part, list[SampleError]]:
        write = _writer.write_options(*self.write)
        if not self._needs_python(dataset):
            reencoding = _native.Reencoding(*self.reencoding)
            return _native.convert_part(
                dataset._native,
                rows.start,
                rows.stop,
                ticket.native,
                write,
                reencoding,
                self.skips,
                self.threads,
            )
        native = _native.Writer.part_of(ticket.native, write)
        writer = _writer.Writer(native)
        try:
            skipped = self._copy_rows(dataset, rows, writer, lambda share: None)
            return native.finish_part(), skipped
        finally:
            writer.abort()

    def _copy_rows(
        self, dataset: Dataset, rows: range, writer: _writer.Writer, show: _Show
    ) -> list[SampleError]:
        images = {n: f._to_native() for n, f in self.fields.items() if isinstance(f, _fields.Image)}
        cells = {name: Cells(name, field) for name, field in images.items()}
        reencoding, skipped = _native.Reencoding(*self.reencoding), []
        for row in rows:
            show((row - rows.start) / len(rows))
            try:
                columns = _fetched(dataset, row)
                try:
                    for name in images.keys() & columns.keys():
                        columns[name] = reencoding.apply(
                            cells[name].one(columns[name]), images[name]
                        )
                    writer.append(columns)
                except (ArgumentError, DataError) as error:
                    raise SampleError(f"row {row}: {error}", row, "sample") from None
            except SampleError as error:
                if not self.skips:
                    raise
                skipped.append(error)
        return skipped


def _on_ray(
    copier: Copier, dataset: Dataset, place: Place, compression: _writer.Compression, show: _Show
) -> list[SampleError]:
    cores, rows = _cluster.cores(), range(len(dataset))
    size = min(len(rows) // (_TASKS_PER_CORE * cores) + 1, _MAX_TASK_ROWS)
    tasks = [rows[first : first + size] for first in range(0, len(rows), size)]
    with Assembly.create(place, copier.fields, compression) as assembly:
        shared = (replace(copier, threads=copier.threads or 1), dataset, assembly.ticket)
        results = _cluster.run(_copy_part, shared, tasks, 2 * cores, show)
        assembly.commit(part for part, _ in results)
    return [error for _, skipped in results for error in skipped]


def _copy_part(
    shared: tuple[Copier, Dataset, Ticket], rows: range
) -> tuple[Part, list[SampleError]]:
    copier, dataset, ticket = shared
    return copier.part(dataset, ticket, rows)


def _fetched(dataset: Dataset, row: int) -> dict[str, Any]:
    columns = dataset._native.raw(row)
    try:
        _python_table.resolve(columns, dataset._context.tables)
    except Exception as error:  # From the user's code.
        message = f"row {row}: __getitem__ raised {type(error).__name__}: {error}"
        raise SampleError(message, row, "sample").caused_by(error) from error
    return columns
