"""Each module has `prepare(work, folder, **setting)`, which returns what starts an epoch."""

from collections.abc import Callable, Iterable
from typing import Any

Epochs = Callable[[], Iterable[Any]]
