"""Copies any data set to a native one."""

import warnings
from collections.abc import Mapping
from typing import Any, Literal

from . import _arguments, _fields, _native, _python_table, _writer
from ._arguments import PathLike
from ._cells import Cells
from ._dataset import Dataset
from ._errors import ArgumentError, ArgumentTypeError, DataError, SampleError, SkippedSampleWarning
from ._open import open as open_dataset
from ._storage import Place, Storage
from ._terminal import ProgressBar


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
        threads: None uses all cores.
        shard_size: The most bytes to aim at in a file.
        storage: For `path`, as for `open`.
    """
    if not isinstance(dataset, Dataset):
        raise ArgumentTypeError(f"convert takes a Dataset, not {type(dataset).__name__}")
    fields = {
        name: _fields.Json() if isinstance(field, _fields.Object) else field
        for name, field in dataset.schema.items()
    }
    for name, field in _fields.checked_schema(schema or {}).items():
        fields[dataset._native.column(name).name] = field
    reencoding = _native.Reencoding(
        None if max_side is None else _arguments.integer("max_side", max_side, 1),
        None if quality is None else _arguments.integer("quality", quality, 1, 100),
    )
    reencoding.check(_writer.column_specs(fields, compression))
    skips = _arguments.choice("on_error", on_error, ("raise", "skip")) == "skip"
    count = 0 if threads is None else _arguments.integer("threads", threads, 1, 4096)
    with ProgressBar("convert") as bar:
        if fields != dataset.schema or any(c.needs_host for c in dataset._native.columns()):
            options: dict[str, Any] = {"seek_points": seek_points, "shard_size": shard_size}
            with _writer.create(
                path, fields, compression=compression, storage=storage, **options
            ) as writer:
                skipped = _copy_rows(dataset, writer, reencoding, skips, bar)
        else:
            skipped = _native.convert(
                dataset._native,
                Place(path, storage).native,
                _writer.write_options(seek_points, shard_size),
                _writer.codecs(fields, compression),
                reencoding,
                skips,
                count,
                bar.show,
            )
    for error in skipped:
        warnings.warn(f"skipped {error}", SkippedSampleWarning, stacklevel=2)
    return open_dataset(path, version=1, storage=storage)


def _copy_rows(
    dataset: Dataset,
    writer: _writer.Writer,
    reencoding: _native.Reencoding,
    skips: bool,
    bar: ProgressBar,
) -> list[SampleError]:
    images = {n: f._to_native() for n, f in writer.schema.items() if isinstance(f, _fields.Image)}
    cells = {name: Cells(name, field) for name, field in images.items()}
    skipped = []
    for row in range(len(dataset)):
        bar.show(row / len(dataset))
        try:
            columns = _fetched(dataset, row)
            try:
                for name, field in images.items():
                    columns[name] = reencoding.apply(cells[name].one(columns[name]), field)
                writer.append(columns)
            except (ArgumentError, DataError) as error:
                raise SampleError(f"row {row}: {error}", row, "sample") from None
        except SampleError as error:
            if not skips:
                raise
            skipped.append(error)
    return skipped


def _fetched(dataset: Dataset, row: int) -> dict[str, Any]:
    columns = dataset._native.raw(row)
    try:
        _python_table.resolve(columns, dataset._context.tables)
    except Exception as error:  # From the user's code.
        message = f"row {row}: __getitem__ raised {type(error).__name__}: {error}"
        raise SampleError(message, row, "sample").caused_by(error) from error
    return columns
