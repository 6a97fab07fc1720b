"""Writes the type stub of headrace.transforms, and the reference at the end of docs/transforms.md.

Both follow from what the transforms declare. With --check, it fails if either is out of date.
"""

import itertools
import subprocess
import sys
from pathlib import Path

from headrace import _native

ROOT = Path(__file__).resolve().parents[1]
STUB = ROOT / "python/headrace/transforms.pyi"
MANUAL = ROOT / "docs/transforms.md"
MARK = "<!-- The rest is written by scripts/write_transform_reference.py. -->\n"
STUB_HEAD = """# Written by scripts/write_transform_reference.py.
from collections.abc import Mapping, Sequence
from typing import Any

from ._pillow import Pillow as Pillow
from ._tokenizing import Tokenize as Tokenize
from ._transform import Transform as Transform
"""


def stub() -> str:
    text = STUB_HEAD
    for info in _native.known_transforms():
        parameters = [
            f"{each.name}: {each.annotation}{'' if each.required else ' = ...'}"
            for each in info.parameters
        ]
        text += f"\nclass {info.name}(Transform):\n"
        text += f"    def __init__({', '.join(['self', *parameters])}) -> None: ...\n"
        if info.name == "MaskTokens":
            text += "    @staticmethod\n"
            text += "    def for_tokenizer(tokenizer: Any, **options: Any) -> MaskTokens: ...\n"
    command = [sys.executable, "-m", "ruff", "format", "--stdin-filename", str(STUB)]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def written(value: object) -> str:
    if isinstance(value, tuple):
        return f"({', '.join(map(written, value))})"
    return f"{value:.4g}" if isinstance(value, float) else repr(value).replace("'", '"')


def manual() -> str:
    text = MANUAL.read_text().partition(MARK)[0] + MARK
    for family, members in itertools.groupby(_native.known_transforms(), lambda info: info.family):
        text += f"\n### {family}\n\n"
        for info in members:
            parameters = ", ".join(
                each.name if each.required else f"{each.name}={written(each.default)}"
                for each in info.parameters
            )
            text += f"- `{info.name}({parameters})`<br>{info.about}\n"
    return text


def main() -> None:
    for path, text in ((STUB, stub()), (MANUAL, manual())):
        if "--check" not in sys.argv:
            path.write_text(text)
        elif path.read_text() != text:
            sys.exit(f"{path.name} is out of date; run make format")


if __name__ == "__main__":
    main()
