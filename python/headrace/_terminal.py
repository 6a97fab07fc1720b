"""Output for people."""

import os
import sys
import time


def printable(text: str) -> str:
    """One line in which a file's name cannot steer the terminal."""
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


class ProgressBar:
    """Drawn on standard error if that is a terminal, and wiped at the end."""

    def __init__(self, label: str) -> None:
        self._label = label
        self._due = time.monotonic() + 0.3 if os.isatty(2) else float("inf")
        self._drawn = False

    def show(self, share: float) -> None:
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + 0.1
            self._drawn = True
            bar = "#" * round(30 * min(share, 1))
            print(f"\r{self._label} [{bar:30}]", end="", file=sys.stderr, flush=True)

    def __enter__(self) -> "ProgressBar":
        return self

    def __exit__(self, *details: object) -> None:
        if self._drawn:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
