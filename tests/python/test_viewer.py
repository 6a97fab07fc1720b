import base64
import contextlib
import html.parser
import http.client
import io
import json
import shutil
import subprocess
import sys
import urllib.parse

import numpy as np
import pytest
from pictures import distance, picture
from PIL import Image
from scenes import scenes

import headrace as hr
from headrace import _cli

NASTY = '<script>document.title="run"</script><img src=x onerror=alert(1)> & "$x$"'


@contextlib.contextmanager
def viewer(path, *options):
    command = [sys.executable, "-m", "headrace", "view", path, "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        try:
            yield json.loads(process.stdout.readline())["url"]
        finally:
            process.kill()


def get(url, target="/", **headers):
    with contextlib.closing(http.client.HTTPConnection(urllib.parse.urlsplit(url).netloc)) as link:
        link.request("GET", target, headers=headers)
        reply = link.getresponse()
        return reply.status, reply.read().decode()


class Page(html.parser.HTMLParser):
    """The attributes and the text of each element, by its name."""

    def __init__(self, text):
        super().__init__()
        self.elements, self.open = {}, []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        element = {**dict(attributes), "text": ""}
        self.elements.setdefault(tag, []).append(element)
        self.open += [] if tag in ("input", "meta") else [element]

    def handle_endtag(self, tag):
        self.open = self.open[:-1]

    def handle_data(self, data):
        for element in self.open:
            element["text"] += data

    def cells(self, name):
        pairs = zip(self.elements["dt"], self.elements["dd"], strict=True)
        return [value["text"] for key, value in pairs if key["text"] == name]

    def link(self, text):
        return next(each["href"] for each in self.elements["a"] if each["text"].startswith(text))

    def pictures(self):
        sources = (each["href"].partition(",")[2] for each in self.elements["image"])
        return [Image.open(io.BytesIO(base64.b64decode(each))) for each in sources]


@pytest.fixture(scope="module")
def pets(tmp_path_factory):
    """Version 1 has 120 rows, and version 2 lacks the first 20."""
    path = tmp_path_factory.mktemp("view") / "pets.hr"
    schema = {
        "image": hr.Image(),
        "label": hr.ClassLabel(["cat", NASTY, "none"]),
        "boxes": hr.Boxes("xywh"),
    }
    with hr.create(path, {**schema, NASTY: hr.Text()}) as writer:
        for i in range(120):
            image = np.full((64, 128, 3), 2 * i, np.uint8)
            writer.append(
                {"image": image, "label": int(i % 3 == 0), "boxes": [[8, 4, 20, 10]], NASTY: NASTY}
            )
    hr.delete_rows(path, range(20))
    with viewer(
        path, "--transform", "[T.RandomInvert(p=1), Pad((64, 0), 9), Normalize(0, 1)]"
    ) as url:
        yield url


def test_links_page_filter_and_choose_versions(pets):
    def follow(page, text):
        return Page(get(pets, page.link(text))[1])

    first = Page(get(pets)[1])
    assert first.cells("row") == [str(row) for row in range(48)]
    assert [round(np.mean(each)) for each in first.pictures()] == list(range(40, 136, 2))
    assert follow(follow(first, "next"), "next").cells("row") == ["96", "97", "98", "99"]
    assert {"cat67", f"{NASTY}33", "none0"} < {each["text"] for each in first.elements["a"]}
    chosen = follow(follow(first, "1: create"), NASTY)
    assert chosen.cells("row") == [str(row) for row in range(0, 120, 3)]
    assert set(chosen.cells("label")) == {NASTY}


def test_augmented_samples_stand_beside_their_originals_with_their_boxes(pets):
    page = Page(get(pets, Page(get(pets)[1]).link("show augmented"))[1])
    original, augmented = page.pictures()[:2]
    assert (original.size, augmented.size) == ((256, 128), (256, 64))
    assert distance(np.asarray(augmented)[:, 80:170], np.full((64, 90, 3), 215)) <= 1
    boxes = [
        [float(each[key]) for key in ("x", "y", "width", "height")]
        for each in page.elements["rect"]
    ]
    assert boxes[:2] == [[16, 8, 40, 20], [72, 4, 20, 10]]


@pytest.mark.skipif(not shutil.which("chromium"), reason="Chromium is absent")
def test_in_a_browser_text_stays_text_and_the_samples_are_drawn(pets, tmp_path):
    quiet = [
        "--disable-background-networking",
        "--disable-component-update",
        "--no-first-run",
        "--no-proxy-server",
    ]
    quiet += [
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
        f"--user-data-dir={tmp_path}",
    ]
    wanted = ["--dump-dom", f"--screenshot={tmp_path}/page.png", "--window-size=1200,800"]
    command = ["chromium", "--headless", "--no-sandbox", *quiet, *wanted, pets]
    page = Page(
        subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    )
    assert not {"script", "img"} & set(page.elements)
    assert page.cells(NASTY) == [NASTY] * 48
    levels = np.bincount(np.asarray(Image.open(tmp_path / "page.png").convert("L")).ravel())
    assert (levels[40:52:2] > 10_000).all()


@pytest.mark.parametrize(
    ("target", "headers", "status"),
    [
        *(
            (path, {}, 404)
            for path in ("/../../etc/passwd", "//etc/passwd", "/style.css", "/shards/")
        ),
        *(
            (query, {}, 400)
            for query in ("/?version=3", "/?label=3", "/?page=<b>", "/?path=1", "/?page=-1")
        ),
        ("/", {"Host": "elsewhere.example"}, 403),
        ("/?page=999999", {"Host": "localhost:1"}, 200),
    ],
)
def test_nothing_but_the_data_set_is_served(pets, target, headers, status):
    assert get(pets, target, **headers)[0] == status


def test_a_bad_file_is_named_in_its_place(tmp_path):
    picture(20, 20).save(tmp_path / "a.jpg")
    (tmp_path / "b<i>.jpg").write_bytes(b"")
    with viewer(tmp_path) as url:
        page = Page(get(url)[1])
    assert len(page.pictures()) == 1
    assert "b<i>.jpg" in page.elements["p"][0]["text"]


def test_the_list_of_transforms_runs_no_code(folder, tmp_path, capsys):
    code = f"Resize(open('{tmp_path}/made', 'w'))"
    assert _cli.main(["view", str(folder), "--transform", code]) == 1
    assert "there is no transform open" in capsys.readouterr().err
    assert not (tmp_path / "made").exists()


def test_a_notebook_shows_a_table_with_thumbnails():
    page = Page(scenes(20).with_column(NASTY, [NASTY] * 20)._repr_html_())
    assert [len(page.elements[name]) for name in ("tr", "image", "rect", "circle")] == [
        9,
        8,
        13,
        39,
    ]
    assert "script" not in page.elements
    assert (
        np.ptp(np.asarray(page.pictures()[4], int), axis=2).max() > 50
    )  # Gray, but for its masks.
    assert "td" in Page(hr.from_python([(1, "a")])._repr_html_()).elements
    assert "image" not in Page(hr.from_arrays(x=np.zeros((0, 3)))._repr_html_()).elements
