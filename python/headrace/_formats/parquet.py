"""Parquet. pyarrow decodes one row group at a time, from bytes that our store has fetched."""

import functools
import itertools
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from .. import _arguments, _native
from .._errors import DataError
from . import petastorm
from .arrow_columns import Leaf, leaves_of, pa, row_bytes, unified
from .files import StoreFile, blaming, check_inflation, each_at_once

pq: Any = _arguments.require("pyarrow.parquet", "reading Parquet", "pyarrow")


class _File:
    def __init__(self, file: _native.InputFile) -> None:
        self.file = file
        with blaming(file.path, file.size):
            reader = pq.ParquetFile(StoreFile(file), pre_buffer=False)
            self.metadata, self.schema = reader.metadata, reader.schema_arrow
            self.groups = [self.metadata.row_group(i) for i in range(self.metadata.num_row_groups)]
        if sum(group.num_rows for group in self.groups) != self.metadata.num_rows:
            raise DataError(f"{file.path} is damaged: its row groups do not add up to its rows")
        self.partition = dict(_partition_of(file))

    @functools.cached_property
    def _chunks(self) -> dict[tuple[str, ...], list[int]]:
        below: dict[tuple[str, ...], list[int]] = {}
        for number, path in enumerate(_stored_paths(self.schema, ())):
            for depth in range(len(path)):
                below.setdefault(path[: depth + 1], []).append(number)
        return below

    def chunks_of(self, leaf: Leaf) -> list[int]:
        """The numbers of the stored columns that it is made of."""
        return self._chunks.get(leaf.path, [])

    def read(self, number: int, chunks: list[int]) -> Any:
        ranges, plain = {}, 0
        for chunk in map(self.groups[number].column, chunks):
            starts = (chunk.data_page_offset, chunk.dictionary_page_offset)
            ranges[min(filter(None, starts), default=0)] = chunk.total_compressed_size
            plain += chunk.total_uncompressed_size
        if any(
            start < 0 or not 0 <= size <= self.file.size - start for start, size in ranges.items()
        ):
            raise DataError(f"{self.file.path} is damaged: row group {number} lies outside it")
        check_inflation(self.file.path, sum(ranges.values()), plain)
        first, end = min(ranges), max(map(sum, ranges.items()))
        parts: list[Any]
        if self.file.remote:
            parts = self.file.read_many(list(ranges.items()))
        elif len(ranges) > 100 and end - first < 2 * sum(ranges.values()):  # A wide table.
            whole = self.file.read(first, end - first)
            parts = [whole[start - first : start - first + size] for start, size in ranges.items()]
        else:
            parts = [self.file.read(*each) for each in ranges.items()]
        source = StoreFile(self.file, dict(zip(ranges, parts, strict=True)))
        with blaming(self.file.path, first):
            options = {"pre_buffer": False, "page_checksum_verification": True}
            reader = pq.ParquetFile(source, metadata=self.metadata, **options).reader
            return reader.read_row_group(number, column_indices=chunks, use_threads=False)


def _stored_paths(fields: Any, path: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    for each in fields:
        kind = getattr(each.type, "storage_type", each.type)
        if kind.num_fields:
            yield from _stored_paths(map(kind.field, range(kind.num_fields)), (*path, each.name))
        else:
            yield (*path, each.name)


def _partition_of(file: _native.InputFile) -> Iterator[tuple[str, str | None]]:
    """Hive's folders, such as `year=2024`, below the one that was named."""
    named = re.split(r"[*?\[{]", file.root)[0]
    start = len(named) if named == file.root else named.rfind("/")
    for part in file.path[start:].split("/")[:-1]:
        key, equals, value = part.partition("=")
        if equals and key:
            yield unquote(key), None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)


def _partition_fields(files: list[_File], schema: Any) -> Iterator[Any]:
    for key in dict.fromkeys(key for file in files for key in file.partition):
        values = {file.partition.get(key) for file in files} - {None}
        numbers = all(re.fullmatch(r"-?\d{1,18}", str(value)) for value in values)
        if key not in schema.names:
            yield pa.field(key, pa.int64() if numbers else pa.string())


def _is_mixed(files: list[_File], leaves: list[Leaf]) -> bool:
    """False if the footers show that row groups hold only a part of the labels' range."""
    ranges = []
    for leaf in leaves:
        for file in files if re.search("label|class|target", leaf.name.lower()) else ():
            if leaf.name in file.partition:
                return False
            for group, chunk in itertools.product(file.groups[:64], file.chunks_of(leaf)[:1]):
                figures = group.column(chunk).statistics
                if not (figures and figures.has_min_max and isinstance(figures.min, int | float)):
                    return False
                ranges.append((figures.min, figures.max))
        if ranges and max(low for low, _ in ranges) >= min(high for _, high in ranges):
            return False
        ranges.clear()
    return not any(file.partition for file in files)


def columns(input: _native.Input, options: _native.OpenOptions) -> list[_native.Column]:
    files = each_at_once(_File, input.files, input.remote)
    schema = unified([file.schema for file in files], [file.file.path for file in files])
    partition = list(_partition_fields(files, schema))
    leaves = leaves_of(pa.schema([*schema, *partition], schema.metadata))
    groups = [
        (i, number)
        for i, file in enumerate(files)
        for number, group in enumerate(file.groups)
        if group.num_rows > 0
    ]
    # Files of one schema share this.
    chunks: list[list[list[int]]] = []
    for i, file in enumerate(files):
        alike = i > 0 and file.schema == files[i - 1].schema
        chunks.append(chunks[-1] if alike else [file.chunks_of(leaf) for leaf in leaves])

    def read(group: int, wanted: list[int]) -> list[_native.Column]:
        i, number = groups[group]
        file, rows = files[i], files[i].groups[number].num_rows
        stored = sorted({chunk for leaf in wanted for chunk in chunks[i][leaf]})
        table = file.read(number, stored) if stored else pa.table({})
        with blaming(file.file.path):
            for field in partition:
                if any(leaves[leaf].name == field.name for leaf in wanted):
                    value = pa.scalar(file.partition.get(field.name), pa.string()).cast(field.type)
                    arrays = [*table.columns, pa.repeat(value, rows)]
                    table = pa.table(arrays, names=[*table.column_names, field.name])
            return [leaves[leaf].column(table, rows) for leaf in wanted]

    sampled = groups[:: len(groups) // 16 + 1]
    rows = sum(files[i].groups[number].num_rows for i, number in sampled)
    specs = []
    for index, leaf in enumerate(leaves):
        parts = (files[i].groups[n].column(c) for i, n in sampled for c in chunks[i][index])
        total = sum(max(part.total_uncompressed_size, 4 * part.num_values, 0) for part in parts)
        specs.append((leaf.name, leaf.native, row_bytes(leaf, total, rows)))
    sizes = [(i, files[i].groups[number].num_rows) for i, number in groups]
    result = _native.group_columns(input, specs, sizes, read, _is_mixed(files, leaves))
    return petastorm.decoded(result, options) if petastorm.wrote(input.files[0]) else result
