"""The one conformance suite of the Store interface."""

import random
import types

import pytest

import headrace as hr
from headrace._storage import Place

DATA = random.Random(0).randbytes(100_000)
NAMES = ["a b", "c+d", "é 猫", "50%20", "q?x=1&y", "h#", "it's", "<i>", "a=b;c,d@e:f", "~(1)"]


def store_at(kind, request, tmp_path):
    if kind == "s3":
        bucket = request.getfixturevalue("s3")
        root, put = f"{bucket.url}/r oot", lambda name, data: bucket.put(f"r oot/{name}", data)
    else:
        folder = tmp_path / "www" / "r oot"
        root = folder
        if kind != "file":
            web = request.getfixturevalue("web")
            web.ranges = kind == "http"
            root = f"{web.url}/r%20oot"

        def put(name, data):
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)

    put("data", DATA)
    location = Place(root).native
    return types.SimpleNamespace(
        store=location.store, root=location.path, put=put, location=location
    )


@pytest.fixture(params=["file", "http", "http without ranges", "s3"])
def at(request, tmp_path):
    return store_at(request.param, request, tmp_path)


@pytest.fixture(params=["file", "s3"])
def writable(request, tmp_path):
    return store_at(request.param, request, tmp_path)


def test_reads_any_ranges_alone_or_merged_or_cached(at):
    rng = random.Random(1)
    starts = [rng.randrange(len(DATA)) for _ in range(60)]
    ranges = [(start, rng.randint(0, min(3000, len(DATA) - start))) for start in starts]
    ranges += [(0, None), (99_999, 1), (500, None), (0, 100_000), (7, 0), (100_000, None)]
    expected = [DATA[start:][:size] for start, size in ranges]
    asked = [(f"{at.root}/data", *each) for each in ranges]
    assert [at.store.read([each])[0] for each in asked] == expected
    for store in (at.store, at.location.pinned_store, at.location.pinned_store):
        assert store.read(asked) == expected


@pytest.mark.parametrize(("offset", "size"), [(99_999, 2), (100_000, 1), (200_000, 5)])
def test_a_read_past_the_end_is_an_error(at, offset, size):
    with pytest.raises(hr.Error, match="data ends early"):
        at.store.read([(f"{at.root}/data", offset, size)])


def test_an_empty_object_is_a_file(at):
    at.put("empty", b"")
    path = f"{at.root}/empty"
    assert (at.store.kind_of(path), at.store.status(path)[0]) == ("file", 0)
    assert at.store.read([(path, 0, None)]) == [b""]


def test_what_is_absent_is_named(at):
    path = f"{at.root}/absent"
    assert at.store.kind_of(path) == "none"
    for call in (at.store.status, at.store.list, lambda p: at.store.read([(p, 0, 1)])):
        with pytest.raises(FileNotFoundError, match="absent"):
            call(path)


def test_lists_and_reads_any_name(at):
    for name in NAMES:
        at.put(f"{name}.d/{name}", name.encode())
    files, folders = at.store.list(at.root)
    assert (files, sorted(folders)) == (["data"], sorted(f"{name}.d" for name in NAMES))
    for name in NAMES:
        folder = f"{at.root}/{name}.d"
        assert at.store.list(folder) == ([name], [])
        assert (at.store.kind_of(folder), at.store.kind_of(f"{folder}/{name}")) == (
            "folder",
            "file",
        )
        assert at.store.read([(f"{folder}/{name}", 0, None)]) == [name.encode()]


def test_the_stamp_follows_the_object(at):
    path = f"{at.root}/data"
    size, stamp = at.store.status(path)
    assert (size, stamp) == at.store.status(path) == (len(DATA), stamp)
    at.put("data", DATA[1:])
    assert at.store.status(path)[1] != stamp


@pytest.mark.parametrize("size", [0, 1000, 8 << 20, (17 << 20) + 1])
def test_an_upload_is_unseen_until_it_is_whole_and_never_overwrites(writable, size):
    store, path = writable.store, f"{writable.root}/new é+"
    data = random.Random(size).randbytes(size)
    first, second = store.upload(path, f"{path}.1"), store.upload(path, f"{path}.2")
    for start in range(0, size, 3_000_000):
        first.write(data[start : start + 3_000_000])
    second.write(data[::-1] + b"!")
    assert store.kind_of(path) == "none"
    assert (first.create(), second.create()) == (True, False)
    assert store.read([(path, 0, None)]) == [data]

    third = store.upload(path, f"{path}.3")
    third.write(b"other")
    third.replace()
    assert store.read([(path, 0, None)]) == [b"other"]
    assert (store.remove(path), store.remove(path)) == (5, None)


def test_a_lease_has_one_holder(writable):
    path = f"{writable.root}/x.lease"
    lease = writable.store.try_lease(path)
    assert writable.store.try_lease(path) is None
    lease.confirm()
    del lease
    assert writable.store.kind_of(path) == "none"
    assert writable.store.try_lease(path) is not None


def test_a_folder_is_made_once_and_removed_only_when_empty(writable):
    store, path = writable.store, f"{writable.root}/a/b"
    assert (store.make_folder(path), store.make_folder(path)) == (True, False)
    assert (store.kind_of(path), store.list(path)) == ("folder", ([], []))
    writable.put("a/b/c", b"")
    with pytest.raises(OSError, match="not empty"):
        store.remove(f"{path}/")
    store.remove(f"{path}/c")
    store.remove(f"{path}/")
    assert store.kind_of(path) == "none"
