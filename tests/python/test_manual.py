import re
from pathlib import Path

import duckdb
import manual
import polars
import pyarrow
import pytest
from words import word_tokenizer

import headrace as hr
from headrace._view import server

# That page runs in test_clusters.py.
PAGES = [page for page in manual.PAGES if manual.blocks_of(page) and page.name != "scale.md"]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_code_block_runs(page, folder, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        server.Server, "serve_forever", lambda self: self.site.page(server.Query(draw=1))
    )
    manual.write_files(folder)
    bucket = ""
    if any("s3://" in code for _, code in manual.blocks_of(page)):
        s3 = request.getfixturevalue("s3")
        bucket = s3.url
        s3.copy(Path("corpus"), "data")
        hr.convert(hr.open(folder), f"{bucket}/imagenet-train.hr")
    packages = {"duckdb": duckdb, "polars": polars, "pyarrow": pyarrow}
    names = {**manual.usual_names(), **packages, "tokenizer": word_tokenizer()}
    manual.run_page(page, names, bucket)


@pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, heading in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if heading:
            titles = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert heading in [
                re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in titles
            ]
