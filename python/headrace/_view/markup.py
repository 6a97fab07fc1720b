"""HTML in which text can only be text."""

import html
from collections.abc import Iterable


class Markup(str):
    """What `tag` has made. Any other string is escaped."""


def tag(name: str, /, *children: str | Iterable[str], **attributes: object) -> Markup:
    """An underscore in an attribute is a hyphen, or at the end nothing. None leaves one out."""
    listed = [part for each in children for part in ([each] if isinstance(each, str) else each)]
    inside = "".join(each if isinstance(each, Markup) else _escaped(each) for each in listed)
    given = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{_escaped(str(value))}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{given}>" + ("" if name in ("input", "meta") else f"{inside}</{name}>"))


def _escaped(text: str) -> str:
    """A file's name need not be UTF-8."""
    return html.escape(text.encode(errors="backslashreplace").decode())
