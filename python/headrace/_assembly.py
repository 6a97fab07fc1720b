"""One commit whose rows other processes write."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from . import _fields, _native, _writer
from ._storage import Place

# The shards that a process has written.
Part = list[tuple[str, int, int, int, int]]


@dataclass(frozen=True)
class Ticket:
    """What a writer needs, as a pickle holds it."""

    place: Place
    fields: dict[str, _fields.Field]
    compression: dict[str, Any]
    name: str

    @property
    def native(self) -> _native.Ticket:
        columns = _writer.column_specs(self.fields, self.compression)
        return _native.Ticket(self.place.native, columns, self.name)


class Assembly:
    """Leaving its `with` block without a commit leaves the data set as it was."""

    def __init__(self, place: Place, native: _native.Assembly) -> None:
        self._native = native
        ticket = native.ticket()
        fields = {each.name: _fields.from_native(each.field) for each in ticket.schema}
        compression = {each.name: each.compression.name for each in ticket.schema}
        self.ticket = Ticket(place, fields, compression, ticket.name)

    @classmethod
    def create(
        cls,
        place: Place,
        fields: Mapping[str, _fields.Field],
        compression: _writer.Compression = None,
        name: str = "",
    ) -> "Assembly":
        columns = _writer.column_specs(fields, compression)
        return cls(place, _native.Assembly.create(place.native, columns, name))

    @classmethod
    def append(cls, place: Place) -> "Assembly":
        return cls(place, _native.Assembly.append(place.native))

    def commit(self, parts: Iterable[Part]) -> int:
        return self._native.commit([shard for part in parts for shard in part])

    def abort(self) -> None:
        self._native.abort()

    def __enter__(self) -> "Assembly":
        return self

    def __exit__(self, *details: object) -> None:
        self.abort()
