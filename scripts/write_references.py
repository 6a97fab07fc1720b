"""Writes what follows from other files: the stub of headrace.transforms, the reference at the end
of docs/transforms.md, docs/api.md and the README's chart.

With --check, it fails if one is out of date.
"""

import inspect
import itertools
import subprocess
import sys
from pathlib import Path

from chart import headline_chart

import headrace as hr
from headrace import _native

ROOT = Path(__file__).resolve().parents[1]
STUB = ROOT / "python/headrace/transforms.pyi"
MANUAL = ROOT / "docs/transforms.md"
MARK = "<!-- The rest is written by scripts/write_references.py. -->\n"
STUB_HEAD = """# Written by scripts/write_references.py.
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


def entry(name: str, member: object) -> str:
    """Its parameters without their types, and the first paragraph of its docstring."""
    call = ""
    if callable(member) and not (inspect.isclass(member) and issubclass(member, BaseException)):
        signature = inspect.signature(member)
        bare = [
            each.replace(annotation=each.empty)
            for each in signature.parameters.values()
            if each.name != "self"
        ]
        call = str(inspect.Signature(bare)).replace("'", '"').replace("(/, ", "(")
    about = " ".join((inspect.getdoc(member) or "").partition("\n\n")[0].split())
    return f"- `{name}{call}`<br>{about}\n"


def api() -> str:
    text = f"# API reference\n\n{MARK}\n`help()` on any of these says more. "
    text += "[Transforms](transforms.md#reference) have their own list.\n"
    members = {name: getattr(hr, name) for name in hr.__all__ if name != "transforms"}
    groups = {
        "Functions": inspect.isfunction,
        "Fields": lambda each: inspect.isclass(each) and hr.Field in each.__bases__,
        "Errors and warnings": lambda each: inspect.isclass(each) and issubclass(each, Exception),
    }
    for title, belongs in groups.items():
        text += f"\n## {title}\n\n"
        text += "".join(
            entry(f"hr.{name}", each) for name, each in members.items() if belongs(each)
        )
    for kind in (hr.Dataset, hr.Loader, hr.Pipeline, hr.Writer):
        text += f"\n## {kind.__name__}\n\n"
        if kind in (hr.Loader, hr.Pipeline):
            text += entry(f"hr.{kind.__name__}", kind)
        for name, member in vars(kind).items():
            if not name.startswith("_") and isinstance(member, property | type(api)):
                text += entry(f".{name}", member)
    return text


def main() -> None:
    chart = headline_chart((ROOT / "docs/performance.md").read_text())
    files = {
        STUB: stub(),
        MANUAL: manual(),
        ROOT / "docs/api.md": api(),
        ROOT / "docs/speed.svg": chart,
    }
    for path, text in files.items():
        if "--check" not in sys.argv:
            path.write_text(text)
        elif path.read_text() != text:
            sys.exit(f"{path.name} is out of date; run make format")


if __name__ == "__main__":
    main()
