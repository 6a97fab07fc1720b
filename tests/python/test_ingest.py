import io
import ipaddress
import json
import socket
import subprocess
import sys
import time
import urllib.parse

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from image_site import Site, encoded
from PIL import Image
from running import run

import headrace as hr
from headrace import _native

COMMAND = [sys.executable, "-m", "headrace", "ingest-urls"]


def ingest(urls, path, **options):
    return hr.ingest_urls(hr.from_arrays(url=urls), path, **{"allow_private": True, **options})


def failures(path):
    return [json.loads(line) for line in (path / "failures.jsonl").read_text().splitlines()]


def test_good_rows_keep_their_order_bytes_and_columns_and_each_failure_has_its_reason(tmp_path):
    files = {
        "a b/é.png": encoded(1, "PNG"),
        "gif": encoded(2, "GIF"),
        "page": b"<html>Not found</html>",
        "cut": encoded(3, size=(200, 200))[:-900],
        "big": encoded(4, "PNG", (400, 400)),
    }
    with Site(files) as site, socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        cases = [
            ("/5?wait=0.3", encoded(5)),
            ("/a b/é.png", files["a b/é.png"]),
            ("/gif", files["gif"]),
            ("/x?to=/6", encoded(6)),
            ("/7?status=404", "http"),
            ("/loop", "http"),
            ("/page", "not_an_image"),
            ("/cut", "not_an_image"),
            ("/big", "too_large"),
            ("/endless", "too_large"),
            ("/short", "connection"),
            ("/8?wait=30", "timeout"),
            ("/9?robots=noai", "opted_out"),
            ("/x?to=file:///etc/hostname", "bad_url"),
            (f"http://127.0.0.1:{unheard.getsockname()[1]}/", "connection"),
            *((url, "bad_url") for url in ("file:///etc/hostname", "ftp://127.0.0.1/", "", None)),
            ("/1\r\nX-Injected: 1", "bad_url"),
        ]
        urls = [site.url + url if url and url[0] == "/" else url for url, _ in cases]
        table = {
            "URL": urls,
            "TEXT": [f"row\n{i}" for i in range(len(urls))],
            "tags": [["a"]] * len(urls),
        }
        pq.write_table(
            pa.table({**table, "score": np.arange(len(urls)) / 2}), tmp_path / "t.parquet"
        )
        options = [
            "--url-column",
            "URL",
            "--allow-private",
            "--timeout",
            2,
            "--max-bytes",
            "100KB",
            "--json",
        ]
        summary = json.loads(run([*COMMAND, tmp_path / "t.parquet", tmp_path / "out", *options]))
    dataset = hr.open(tmp_path / "out")
    assert [dataset.raw(i) for i in range(len(dataset))] == [
        {"image": cases[i][1], "URL": urls[i], "TEXT": f"row\n{i}", "tags": ["a"], "score": i / 2}
        for i in range(4)
    ]
    found = [(each["row"], each["url"], each["reason"]) for each in failures(tmp_path / "out")]
    assert found == [(i, urls[i], cases[i][1]) for i in range(4, len(cases))]
    assert (summary["rows"], summary["failed"], summary["reasons"]["bad_url"]) == (4, len(found), 6)
    assert hr.verify(tmp_path / "out") == []
    assert len(hr.open(tmp_path / "out" / "failures.jsonl")) == len(found)


@pytest.mark.parametrize(
    ("header", "kept"),
    [
        *((each, False) for each in ("NoImageAI", "nofollow, noindex", "none", "headrace: noai")),
        ("unavailable_after: 25 Jun 2010 15:00:00 PST, noimageindex", False),
        *((each, True) for each in ("all", "otherbot: noindex, noai", "max-image-preview: none")),
    ],
)
def test_opt_outs_are_honoured(tmp_path, header, kept):
    with Site() as site:
        dataset, _ = ingest([f"{site.url}/1?robots={urllib.parse.quote(header)}"], tmp_path / "out")
    assert len(dataset) == kept


def test_by_default_no_request_reaches_loopback_however_it_is_named(tmp_path, monkeypatch):
    with Site() as site, Site() as proxy:
        monkeypatch.setenv("http_proxy", proxy.url)
        hosts = [
            "127.0.0.1",
            "localhost",
            "2130706433",
            "0x7f.1",
            "127.1",
            "[::1]",
            "[::ffff:127.0.0.1]",
            "a@127.0.0.1",
        ]
        urls = [f"http://{host}:{site.server_port}/1" for host in hosts]
        (tmp_path / "t.csv").write_text("url,n\n" + "".join(f"{url},1\n" for url in urls))
        run([*COMMAND, tmp_path / "t.csv", tmp_path / "out"])
        assert site.requests == proxy.requests == []
    assert [each["reason"] for each in failures(tmp_path / "out")] == ["private_address"] * len(
        urls
    )


def test_a_redirect_cannot_lead_past_the_guard(tmp_path):
    with Site() as site, socket.create_server(("127.0.0.2", 0)) as hidden:
        target = f"http://127.0.0.2:{hidden.getsockname()[1]}/"
        urls = [f"{site.url}/x?to={target}", f"{site.url}/1"]
        dataset, reasons = ingest(urls, tmp_path / "out", allow_private=["127.0.0.1"])
        hidden.setblocking(False)
        with pytest.raises(BlockingIOError):
            hidden.accept()
    assert (len(dataset), reasons) == (1, {"private_address": 1})


BLOCKS = "0/8 10/8 100.64/10 127/8 169.254/16 172.16/12 192.0.0/24 192.168/16 198.18/15 224/4 240/4"


def test_the_edges_of_each_private_block_are_where_they_belong():
    for block in BLOCKS.split():
        start, bits = block.split("/")
        network = ipaddress.ip_network(f"{start}{'.0' * (3 - start.count('.'))}/{bits}")
        for address in (network[0], network[-1]):
            for text in (str(address), f"::ffff:{address}", f"64:ff9b::{address}"):
                assert not _native.is_public_address(text), text
    public = "9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0"
    public += " 2600::1 ::ffff:11.0.0.1"
    assert all(map(_native.is_public_address, public.split()))
    private = ":: ::1 fe80::1 fc00::1 fd00:ec2::254 ff02::1 2002:7f00:1:: 2001::1"
    private += " ::7f00:1 168.63.129.16 name"
    assert not any(map(_native.is_public_address, private.split()))


@settings(max_examples=500)
@given(st.ip_addresses())
def test_no_address_that_python_calls_private_is_public(address):
    plain = getattr(address, "ipv4_mapped", None) or address
    assert not _native.is_public_address(str(address)) or (
        plain.is_global and not plain.is_multicast
    )


@pytest.mark.parametrize(("per_host", "count"), [(3, 12), (300, 200)])
def test_downloads_run_at_once_up_to_the_limit_of_their_host_after_redirects(
    tmp_path, per_host, count
):
    with Site() as site, Site() as other:
        detour = f"http://localhost:{other.server_port}/x?to="
        urls = [
            f"{detour * (i % 2)}{site.url}/{i}?wait={0.1 if per_host == 3 else 1.5}"
            for i in range(count)
        ]
        dataset, _ = ingest(urls, tmp_path / "out", per_host=per_host, timeout=60)
    assert len(dataset) == count
    assert site.most_open == 3 if per_host == 3 else site.most_open > 50


def test_larger_images_are_shrunk(tmp_path):
    with Site({"large": encoded(0, "PNG", (300, 150))}) as site:
        dataset, _ = ingest([f"{site.url}/large", f"{site.url}/1"], tmp_path / "out", max_side=64)
    shrunk = Image.open(io.BytesIO(dataset.raw(0)["image"]))
    assert (shrunk.format, shrunk.size, dataset.raw(1)["image"]) == ("JPEG", (64, 32), encoded(1))


@pytest.mark.parametrize("changes", [False, True])
def test_a_killed_run_goes_on_and_loses_or_repeats_nothing(tmp_path, changes):
    with Site() as site:
        rows = [
            f"{site.url}/{i % 7}?n={i}{'&gate=1' * (i == 250)}{'&status=500' * (i % 50 == 3)},a\n"
            for i in range(400)
        ]
        (tmp_path / "t.csv").write_text("url,text\n" + "".join(rows))
        command = [
            *COMMAND,
            tmp_path / "t.csv",
            tmp_path / "out",
            "--allow-private",
            "--timeout",
            "100",
        ]
        with subprocess.Popen(command) as process:
            while len(list(tmp_path.glob("out/_headrace/ingest-*"))) < 2 and process.poll() is None:
                time.sleep(0.02)
            process.kill()
        site.gate.set()
        if changes:
            rows[0] = rows[0].replace(",a", ",b")
            (tmp_path / "t.csv").write_text("url,text\n" + "".join(rows))
        site.requests.clear()
        run(command)
        again = {int(each.path.split("n=")[1].split("&")[0]) for each in site.requests}
    assert again == {*range(100 * changes), *range(200, 400)}
    dataset = hr.open(tmp_path / "out")
    assert [f"{row['url']},{row['text']}\n" for row in dataset] == [
        row for row in rows if "status" not in row
    ]
    assert [each["row"] for each in failures(tmp_path / "out")] == list(range(3, 400, 50))
    assert len(list((tmp_path / "out/shards").iterdir())) == 4
    assert [path.name for path in (tmp_path / "out/_headrace").iterdir()] == ["0000000001.manifest"]


def test_it_writes_to_s3(s3):
    with Site() as site:
        dataset, reasons = ingest([f"{site.url}/1", "x"], f"{s3.url}/set")
    assert (dataset.raw(0)["image"], reasons) == (encoded(1), {"bad_url": 1})
    with pytest.raises(FileExistsError, match="already holds a data set"):
        ingest(["x"], f"{s3.url}/set")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"url_column": "link"}, "no column 'link'"),
        ({"url_column": "n"}, "not URLs"),
        ({"image_column": "n"}, "give another image_column"),
        ({"timeout": 0}, "timeout must be"),
        ({"allow_private": "no"}, "allow_private must be"),
    ],
)
def test_bad_options_write_nothing(tmp_path, options, message):
    with pytest.raises(hr.Error, match=message):
        hr.ingest_urls(hr.from_arrays(url=["x"], n=[1]), tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
