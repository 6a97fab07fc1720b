"""Paths, detection, schemas and indexes."""

import gzip
import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import writers
from running import python_command, run
from writers import jpeg, write_tar

import headrace as hr


def shard(path, *keys):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write_tar(path, [(f"{key}.txt", str(key).encode()) for key in keys])


def test_globs_braces_and_lists(tmp_path):
    for name in ("08", "09", "10", "a/b/11", ".hidden", "[x]/12", "{1..2}"):
        shard(tmp_path / f"{name}.tar", name.rpartition("/")[2].strip(".").replace(".", ""))

    def keys(*patterns):
        return hr.open([f"{tmp_path}/{pattern}" for pattern in patterns])["txt"]

    assert keys("{08..10}.tar") == keys("[01]?.tar") == ["08", "09", "10"]
    assert keys("{10,08}.tar", "09.tar") == ["10", "08", "09"]
    assert keys("**/1*.tar") == ["10", "12", "11"]
    assert keys("[x]/*.tar") + keys("a") + keys("{1..2}.tar") == ["12", "11", "{12}"]
    with pytest.raises(FileNotFoundError, match=r"11\.tar"):
        keys("{08..11}.tar")
    with pytest.raises(FileNotFoundError, match="no file matches"):
        keys("*.rec")
    with pytest.raises(ValueError, match="more than"):
        keys("{0..9999}{0..9999}.tar")


@pytest.mark.parametrize(
    "write", ["webdataset", "tfrecord.gz", "recordio", "parquet", "arrow", "hdf5"]
)
def test_a_file_is_known_by_its_bytes(tmp_path, write):
    writers.FORMATS[write](tmp_path)
    file = min(each for each in tmp_path.iterdir() if each.stat().st_size)
    assert len(hr.open(file.rename(tmp_path / "nameless"))) in (9, writers.ROWS)


def test_an_ambiguous_folder_lists_its_candidates(tmp_path):
    (tmp_path / "a.jpg").write_bytes(jpeg(0))
    (tmp_path / "labels.csv").write_text("a,b\n1,2\n")
    assert list(hr.open(tmp_path).schema) == ["image", "path"]
    shard(tmp_path / "x.tar", 1, 2)
    with pytest.raises(
        ValueError, match=r"folder \(images\) or webdataset \(x.tar\); pass format="
    ):
        hr.open(tmp_path)
    assert [len(hr.open(tmp_path, format=name)) for name in ("folder", "webdataset", "csv")] == [
        1,
        2,
        1,
    ]


def test_what_cannot_be_opened_says_why(tmp_path):
    (tmp_path / "odd").write_bytes(b"\x01" * 1000)
    with pytest.raises(ValueError, match="no known format"):
        hr.open(tmp_path / "odd")
    with pytest.raises(ValueError, match="byte 0: there is no sound tar header"):
        hr.open(tmp_path / "odd", format="webdataset")
    for option in ("delimiter", "nonsense"):
        with pytest.raises(ValueError, match=f"webdataset, which has no option {option}"):
            hr.open(shard(tmp_path / "a.tar", 1), **{option: ","})


def test_a_schema_says_what_bytes_are(tmp_path):
    members = {
        "a": jpeg(1),
        "b": "é".encode(),
        "c": b"[1]",
        "d": np.arange(6, dtype="<i2").tobytes(),
    }
    path = write_tar(
        tmp_path / "a.tar", [(f"0.{k}", v) for k, v in {**members, "e": b"cat"}.items()]
    )
    schema = {
        "a": hr.Image("L"),
        "b": hr.Text(),
        "c": hr.Json(),
        "d": hr.Tensor("int16", (None, 3)),
    }
    dataset = hr.open(path, schema={**schema, "e": hr.ClassLabel(["dog", "cat"])})
    row = dataset[0]
    assert (row["a"].shape, row["b"], row["c"], row["e"]) == ((32, 32, 1), "é", [1], 1)
    assert row["d"].tolist() == [[0, 1, 2], [3, 4, 5]]
    with pytest.raises(hr.SampleError, match=r"a.tar at byte \d+ \(row 0\): it has 6 numbers"):
        hr.open(path, schema={"d": hr.Tensor("int16", (4,))}).select("d")[0]


def test_a_changed_file_is_noticed(tmp_path):
    path = shard(tmp_path / "a.tar", 1, 2)
    before, times = hr.open(path), path.stat()
    os.link(path, tmp_path / "link")
    assert before["txt"] == ["1", "2"]
    shard(path, 3, 4, 5)
    with pytest.raises(OSError, match="has changed since it was opened"):
        list(hr.Loader(before, 1, on_error="skip"))
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert hr.open(path)["txt"] == ["3", "4", "5"]


def test_a_damaged_index_is_made_again(tmp_path):
    path = shard(tmp_path / "a.tar", 1, 2)
    hr.open(path, index=tmp_path / "index")
    (index,) = (tmp_path / "index").iterdir()
    sound = index.read_bytes()
    for damaged in (b"", sound[:-9], sound[:20] + b"\xff" + sound[21:]):
        index.write_bytes(damaged)
        assert hr.open(path, index=tmp_path / "index")["txt"] == ["1", "2"]
        assert index.read_bytes() == sound


def test_ranks_and_hosts_share_one_scan(tmp_path, s3):
    for i in range(8):
        shard(tmp_path / f"d/{i}.tar", i)
    url = s3.copy(tmp_path / "d")

    def scans():
        requests = s3.proxy.take_requests()
        return sum(each.method == "GET" and each.path.endswith(".tar") for each in requests)

    command = python_command(
        "import sys, headrace as hr; assert len(hr.open(sys.argv[1])) == 8", url
    )
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(run, [command] * 4))
    assert scans() == 8
    for expected in (8, 0):
        assert len(hr.open(url, index=f"{s3.url}/index", storage={"cache_size": 0})) == 8
        assert scans() == expected
    assert sorted(each.name for each in (tmp_path / "d").iterdir()) == [
        f"{i}.tar" for i in range(8)
    ]


def test_a_gzip_file_of_many_groups_is_read_anywhere(tmp_path):
    rng = np.random.default_rng(0)
    values = [rng.integers(0, 16, rng.integers(1, 200_000), np.uint8).tobytes() for _ in range(150)]
    values[70] = bytes(9 << 20)
    plain = write_tar(
        tmp_path / "plain", [(f"{i}.bin", v) for i, v in enumerate(values)]
    ).read_bytes()
    # Several members, and padding.
    parts = plain[:5_000_001], plain[5_000_001:], b""
    (tmp_path / "a.tgz").write_bytes(b"".join(gzip.compress(each, 1) for each in parts) + bytes(99))
    dataset = hr.open(tmp_path / "a.tgz")
    assert [dataset[row]["bin"] for row in (149, 0, 71, 70)] == [
        values[i] for i in (149, 0, 71, 70)
    ]
    loader = hr.Loader(dataset, 7, shuffle=True, shuffle_window=40, as_tuple=("bin", "index"))
    seen = [(int(row), data) for batch in loader for data, row in zip(*batch, strict=True)]
    assert sorted(seen) == list(enumerate(values))
    assert loader.state_dict()["shuffle"] == "blocks"


def test_inflating_is_bounded(tmp_path):
    member = gzip.compress(bytes(16 << 20), 9)
    header = write_tar(tmp_path / "one", [("0.bin", b"x")]).read_bytes()
    (tmp_path / "bomb.tgz").write_bytes(gzip.compress(header) + member * 1000)
    with pytest.raises(ValueError, match="inflates past the limit"):
        hr.open(tmp_path / "bomb.tgz")


def test_the_commands_take_any_format(tmp_path):
    writers.tfrecord(tmp_path)
    command = [sys.executable, "-m", "headrace"]
    facts = json.loads(run([*command, "info", tmp_path, "--json"]))
    assert (facts["format"], facts["rows"]) == ("tfrecord", writers.ROWS)
    assert facts["columns"] == {"image": "Bytes()", "label": "Tensor(dtype='int64', shape=())"}
    options = ["--image", "image", "--format", "tfrecord", "--option", f"index={tmp_path}/.index"]
    run([*command, "convert", tmp_path, tmp_path / ".packed", *options])
    assert hr.open(tmp_path / ".packed")[0]["image"].shape == (32, 32, 3)
    assert len(list((tmp_path / ".index").iterdir())) == 2


@pytest.mark.parametrize("pattern", ["", "/*", "/**", "/**/*", "/**/*.tar", "/*/*.tar"])
def test_no_shard_comes_twice_through_folders_that_match_or_links(tmp_path, pattern):
    for key in (0, 1):
        shard(tmp_path / f"v3/out.tar/{key}.tar", key)
    (tmp_path / "latest").symlink_to("v3")
    assert hr.open(f"{tmp_path}{pattern}")["txt"] == ["0", "1"]


def test_no_shard_comes_twice_through_a_link_deep_in_another_match(tmp_path):
    shard(tmp_path / "a/shards/0.tar", 0)
    shard(tmp_path / "b/1.tar", 1)
    (tmp_path / "b/more").symlink_to("../a/shards")
    assert hr.open(f"{tmp_path}/*")["txt"] == ["0", "1"]
    assert hr.open([tmp_path / "a", tmp_path / "a"])["txt"] == ["0", "0"]


def test_no_image_comes_twice_through_matches_that_are_one_folder(tmp_path, folder):
    for name in ("latest", "v1"):
        (tmp_path / name).symlink_to(folder)
    assert len(hr.open(f"{tmp_path}/*")) == 30


def test_a_sample_that_is_a_symbolic_link_in_a_tar_file_is_an_error(tmp_path):
    (tmp_path / "0.txt").write_text("a")
    (tmp_path / "1.txt").symlink_to("0.txt")
    run(["tar", "cf", "a.tar", "0.txt", "1.txt"], cwd=tmp_path)
    with pytest.raises(hr.Error, match=r"1\.txt is a symbolic link"):
        hr.open(tmp_path / "a.tar")
    run(["tar", "chf", "b.tar", "0.txt", "1.txt"], cwd=tmp_path)
    assert hr.open(tmp_path / "b.tar")["txt"] == ["a", "a"]
