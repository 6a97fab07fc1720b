"""A folder of files, as it is."""

from pathlib import Path
from typing import Any

from contestants.dali import prepare
from works import Work


def stream(url: str, work: Work, workers: int, original: str) -> Any:
    """It is spared the listing, which it takes from the `original` folder."""
    start_epoch = prepare(work, Path(original), workers, True, url if "://" in url else "")
    return (images for images, _ in start_epoch())
