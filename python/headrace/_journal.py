"""The parts of an ingest that are done, kept beside its data set until that is committed."""

import json
import secrets
from collections import Counter
from typing import Any

from ._assembly import Part
from ._storage import Place

_PREFIX, _SUFFIX = "ingest-", ".json"
FAILURES = "failures.jsonl"


class Journal:
    def __init__(self, place: Place) -> None:
        self._root = place.native.path
        self._store = place.native.store

    @staticmethod
    def name_of(number: int, digest: str) -> str:
        return f"{_PREFIX}{number:09}-{digest}{_SUFFIX}"

    def _path(self, name: str) -> str:
        return f"{self._root}/_headrace/{name}"

    def _upload(self, path: str) -> Any:
        # Under the name of the ingest's lease, so that gc takes a draft only once it is a leftover.
        return self._store.upload(
            path, f"{self._root}/shards/ingest-{secrets.token_hex(12)}.shard.draft"
        )

    def names(self) -> list[str]:
        files, _ = self._store.list(self._path("").rstrip("/"))
        return sorted(name for name in files if name.startswith(_PREFIX) and name.endswith(_SUFFIX))

    def has(self, name: str) -> bool:
        return self._store.kind_of(self._path(name)) != "none"

    def add(self, name: str, part: Part, failures: list[dict[str, Any]]) -> None:
        """If two tries of a part end, the first counts."""
        upload = self._upload(self._path(name))
        upload.write(json.dumps({"shards": part, "failures": failures}).encode())
        upload.create()

    def _read(self, name: str) -> Any:
        return json.loads(self._store.read([(self._path(name), 0, None)])[0])

    def part(self, name: str) -> Part:
        return [tuple(shard) for shard in self._read(name)["shards"]]

    def remove(self, names: list[str]) -> None:
        for name in names:
            self._store.remove(self._path(name))

    def close(self) -> Counter[str]:
        """After the commit. Gathers the failures in one file, and counts them by reason."""
        names, path = self.names(), f"{self._root}/{FAILURES}"
        upload, reasons = self._upload(path), Counter[str]()
        for name in names:
            failures = self._read(name)["failures"]
            reasons.update(each["reason"] for each in failures)
            upload.write("".join(f"{json.dumps(each)}\n" for each in failures).encode())
        # If it is there, an earlier run was cut off while it removed the journal.
        if not upload.create():
            lines = self._store.read([(path, 0, None)])[0].splitlines()
            reasons = Counter(json.loads(line)["reason"] for line in lines)
        self.remove(names)
        return reasons
