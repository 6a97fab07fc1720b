"""What the disk takes: the arrays' bytes in one file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any


def write_arrays(path: Path, arrays: Sequence[Any]) -> None:
    path.mkdir()
    with (path / "bytes").open("wb") as file:
        for array in arrays:
            file.write(array.data)
