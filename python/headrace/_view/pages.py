"""The page of the viewer. All its state is in the query, and it needs no script."""

import functools
import urllib.parse
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from importlib import resources
from typing import Any

from .._classes import Classes, classes_of
from .._dataset import Dataset
from .._errors import ArgumentError
from .._transform import Transform
from . import samples
from .markup import Markup, tag

_PAGE_ROWS = 48
_MAX_LISTED = 2000  # Of classes, and of versions.


@dataclass(frozen=True)
class Query:
    version: int | None = None
    label: int | None = None  # The index of a class.
    page: int = 1
    draw: int = 0  # The seed of the augmented samples. 0 shows none.

    @classmethod
    def parse(cls, text: str) -> "Query":
        try:
            given = {name: int(value) for name, value in urllib.parse.parse_qsl(text)}
            if all(0 <= value < 2**63 for value in given.values()):
                return cls(**given)
        except (TypeError, ValueError):
            pass
        raise ArgumentError("a query has only the numbers version, label, page and draw")

    def link(self, *children: str, current: bool = False, **changes: Any) -> Markup:
        target = {
            name: value
            for name, value in asdict(replace(self, **changes)).items()
            if value is not None
        }
        return tag(
            "a",
            *children,
            href=f"/?{urllib.parse.urlencode(target)}",
            aria_current="true" if current else None,
        )


class Site:
    def __init__(
        self,
        title: str,
        newest: Dataset,
        versions: Sequence[Mapping[str, Any]],
        open_version: Callable[[int], Dataset],
        transforms: Sequence[Transform],
    ) -> None:
        self._title = title
        self._versions = versions
        self._transforms = transforms
        self._style = Markup(resources.files(__package__).joinpath("style.css").read_text())

        @functools.lru_cache(4)
        def opened(version: int | None) -> tuple[Dataset, Classes | None]:
            if version is not None and version not in [each["version"] for each in versions]:
                raise ArgumentError(f"there is no version {version}")
            dataset = newest if version is None else open_version(version)
            return dataset, classes_of(dataset)

        self._opened = opened

    def page(self, query: Query) -> str:
        dataset, classes = self._opened(query.version)
        rows: Any = range(len(dataset))
        if query.label is not None:
            if classes is None or query.label >= len(classes.names):
                raise ArgumentError(f"there is no class {query.label}")
            rows = classes.rows_of(query.label)
        pages = max(-(-len(rows) // _PAGE_ROWS), 1)
        query = replace(query, page=min(max(query.page, 1), pages))
        shown = list(rows[(query.page - 1) * _PAGE_ROWS :][:_PAGE_ROWS])
        side = tag("aside", self._version_list(query, dataset), _class_list(query, classes))
        header = tag(
            "header", tag("h1", self._title), self._controls(query, dataset, len(rows), pages)
        )
        head = tag(
            "head",
            tag("meta", charset="utf-8"),
            tag("title", self._title),
            tag("style", self._style),
        )
        return "<!doctype html>" + tag(
            "html", head, tag("body", header, side, self._grid(query, dataset, shown)), lang="en"
        )

    def _grid(self, query: Query, dataset: Dataset, rows: list[int]) -> Markup:
        some = dataset.take(rows)
        pictures = [samples.thumbnails(some)]
        if query.draw:
            pictures.append(samples.thumbnails(some, self._transforms, query.draw))
        tiles = [
            tag(
                "figure",
                tag("div", [each[place] for each in pictures]),
                tag(
                    "dl",
                    [
                        tag("div", tag("dt", name), tag("dd", text))
                        for name, text in [("row", str(row)), *cells.items()]
                    ],
                ),
            )
            for place, (row, cells) in enumerate(zip(rows, samples.texts(some), strict=True))
        ]
        return tag(
            "main",
            tiles or [tag("p", "There are no rows.")],
            class_="pairs" if query.draw else None,
        )

    def _controls(self, query: Query, dataset: Dataset, rows: int, pages: int) -> Markup:
        kept = [
            tag("input", type="hidden", name=name, value=value)
            for name, value in asdict(query).items()
            if name != "page" and value is not None
        ]
        number = tag(
            "input",
            type="number",
            name="page",
            value=query.page,
            min=1,
            max=pages,
            aria_label="page",
        )
        parts = [
            tag("span", f"{rows:,} rows"),
            query.link("previous", page=max(query.page - 1, 1)),
            tag("form", kept, number, f" of {pages:,}", action="/"),
            query.link("next", page=query.page + 1),
        ]
        if samples.image_column(dataset):
            parts.append(
                query.link("draw again" if query.draw else "show augmented", draw=query.draw + 1)
            )
        if query.draw:
            parts += [
                query.link("hide augmented", draw=0),
                tag("code", ", ".join(map(repr, self._transforms))),
            ]
        return tag("nav", parts)

    def _version_list(self, query: Query, dataset: Dataset) -> list[Markup]:
        links = [
            query.link(
                tag("span", "{version}: {operation}".format(**each)),
                tag("span", f"{each['rows']:,}"),
                current=each["version"] == dataset.version,
                version=each["version"],
                label=None,
            )
            for each in reversed(self._versions[-_MAX_LISTED:])
        ]
        return [tag("h2", "Versions"), *links] if links else []


def _class_list(query: Query, classes: Classes | None) -> list[Markup]:
    if classes is None:
        return []
    links = [query.link(tag("span", "all"), current=query.label is None, label=None, page=1)]
    for index, (name, count) in enumerate(
        zip(classes.names[:_MAX_LISTED], classes.counts, strict=False)
    ):
        links.append(
            query.link(
                tag("span", name),
                tag("span", f"{count:,}"),
                current=query.label == index,
                label=index,
                page=1,
            )
        )
    more = len(classes.names) - _MAX_LISTED
    return [tag("h2", "Classes"), *links, *([tag("p", f"and {more:,} more")] if more > 0 else [])]
