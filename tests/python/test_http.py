"""What is particular to web servers."""

import base64
import shutil
import socket
import sys

import pytest
import servers
from running import run

import headrace as hr


def write_blobs(path, *blobs):
    with hr.create(path, {"x": hr.Bytes()}) as writer:
        for blob in blobs:
            writer.append({"x": blob})
            writer.commit()


def test_a_native_data_set_needs_no_index_pages(web):
    write_blobs(web.folder / "d", *[b"x" * 2000] * 11)
    web.lists = False
    assert hr.open(f"{web.url}/d/")["x"] == [b"x" * 2000] * 11
    assert len(hr.history(f"{web.url}/d")) == 11


def test_a_folder_of_images_needs_them(web, folder):
    shutil.copytree(folder, web.folder / "d")
    web.lists = False
    with pytest.raises(PermissionError, match="access denied"):
        hr.open(f"{web.url}/d")


def test_a_server_that_ignores_range_serves_only_small_files(web):
    write_blobs(web.folder / "d", b"x" * 2000, bytes(17 << 20))
    web.ranges = False
    dataset = hr.open(f"{web.url}/d")
    assert dataset[0]["x"] == b"x" * 2000
    with pytest.raises(OSError, match="ignores Range"):
        list(hr.Loader(dataset, 1, on_error="skip"))


def test_a_file_that_changes_within_a_second_is_not_served_stale(web, folder):
    web.ranges = False  # And so no ETag.
    data = (folder / "cat/00.jpg").read_bytes()
    for end in (b"1", b"2"):
        (web.folder / "a.jpg").write_bytes(data + end)
        assert hr.open(web.url).raw(0)["image"] == data + end


def test_a_password_and_a_query_reach_their_host_and_nothing_else(web, tmp_path):
    write_blobs(web.folder / "d", b"x")
    url = web.url.replace("//", "//me:pass%40word@") + "/d?token=hidden"
    assert hr.open(url)["x"] == [b"x"]
    expected = f"Basic {base64.b64encode(b'me:pass@word').decode()}"
    assert {each.headers["Authorization"] for each in web.requests} == {expected}
    assert all(each.path.endswith("?token=hidden") for each in web.requests)

    with pytest.raises(FileNotFoundError) as caught:
        hr.open(url.replace("/d?", "/absent?"))
    shown = str(caught.value) + run([sys.executable, "-m", "headrace", "info", url])
    assert "word" not in shown and "hidden" not in shown

    with servers.Files(web.folder) as other:
        web.redirect = other.url.replace("127.0.0.1", "localhost")
        assert hr.open(url)["x"] == [b"x"]
        assert {each.headers["Authorization"] for each in other.requests} == {None}


def test_tls_is_verified(tmp_path, monkeypatch):
    pem = tmp_path / "server.pem"
    names = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    run(
        [
            "openssl",
            "req",
            "-x509",
            "-newkey",
            "rsa:2048",
            "-nodes",
            *names,
            "-keyout",
            pem,
            "-out",
            pem,
        ]
    )
    write_blobs(tmp_path / "d", b"x")
    with servers.Files(tmp_path, pem) as web:
        with pytest.raises(OSError, match="certificate"):
            hr.open(f"{web.url}/d")
        assert hr.open(f"{web.url}/d", storage={"ca_bundle": pem})["x"] == [b"x"]
        monkeypatch.setenv("SSL_CERT_FILE", str(pem))
        assert hr.open(f"{web.url}/d")["x"] == [b"x"]
        with pytest.raises(OSError, match="certificate"):
            hr.open(f"{web.url.replace('127.0.0.1', 'localhost')}/d")


def test_a_server_that_was_never_there_is_an_error(web):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(OSError, match="connect"):
            hr.open(f"http://127.0.0.1:{closed.getsockname()[1]}/d", storage={"retry_seconds": 0.2})


def test_a_web_server_cannot_be_written(web):
    with pytest.raises(PermissionError, match="only disks and S3"):
        write_blobs(f"{web.url}/d", b"x")
