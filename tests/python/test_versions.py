import json
import multiprocessing
import os
import pickle
import random
import shutil
import signal
import time

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tables import add_ids, checked_ids, files_of, payload, size_of

import headrace as hr
from headrace._cli import main


@pytest.fixture
def path(tmp_path):
    add_ids(tmp_path / "set", range(10))
    return tmp_path / "set"


edits = st.one_of(
    st.tuples(st.just("append"), st.integers(1, 9)),
    st.tuples(st.just("delete"), st.lists(st.integers(0, 99), min_size=1, max_size=12)),
    st.tuples(st.just("column"), st.booleans()),
    st.tuples(st.just("gc"), st.integers(1, 4)),
)


@settings(max_examples=40)
@given(st.lists(edits, max_size=9))
def test_every_version_equals_a_list_that_had_the_same_edits(tmp_path_factory, steps):
    path = tmp_path_factory.mktemp("edits") / "set"
    add_ids(path, range(5), shard_size=3000)
    rows = [{"id": i, "payload": payload(i)} for i in range(5)]
    names, versions, made = ["id", "payload"], {1: rows}, 5
    for kind, argument in steps:
        if kind == "append":
            new = [
                dict.fromkeys(names) | {"id": i, "payload": payload(i)}
                for i in range(made, made + argument)
            ]
            with hr.append(path, shard_size=3000) as writer:
                for row in new:
                    writer.append(row)
            rows, made = rows + new, made + argument
            versions[writer.version] = rows
        elif kind == "delete" and rows:
            gone = [i % len(rows) for i in argument]
            rows = [row for i, row in enumerate(rows) if i not in gone]
            versions[hr.delete_rows(path, gone)] = rows
        elif kind == "column":
            names.append(name := f"c{len(names)}")
            values = [str(row["id"]) if argument else -row["id"] for row in rows]
            field = hr.Text() if argument else hr.Tensor("int64")
            rows = [{**row, name: value} for row, value in zip(rows, values, strict=True)]
            versions[hr.add_column(path, name, values, field=field)] = rows
        elif kind == "gc":
            hr.gc(path, keep=argument)
            versions = dict(list(versions.items())[-argument:])
    assert [each["version"] for each in hr.history(path) if not each["dropped"]] == list(versions)
    for version, expected in versions.items():
        dataset = hr.open(path, version=version)
        assert list(dataset) == expected
        for name in dataset.schema:
            assert list(dataset[name]) == [row[name] for row in expected]
    assert hr.verify(path) == []


def test_a_version_costs_what_changed(path):
    add_ids(path, range(10, 3000))
    before = {file: file.read_bytes() for file in files_of(path)}
    size = size_of(path)
    hr.delete_rows(path, [5, -1])
    hr.add_column(path, "flag", np.zeros(2998, bool))
    assert size_of(path) - size < 6000
    assert all(file.read_bytes() == content for file, content in before.items())
    assert [(each["operation"], each["rows"]) for each in hr.history(path)] == [
        ("create", 10),
        ("append", 3000),
        ("delete_rows", 2998),
        ("add_column", 2998),
    ]


def test_an_open_data_set_keeps_to_its_version(path):
    dataset = hr.open(path)
    state = hr.Loader(dataset, 2).state_dict()
    hr.delete_rows(path, [0])
    add_ids(path, [10])
    assert (
        pickle.loads(pickle.dumps(dataset))["id"].tolist() == dataset["id"].tolist() == [*range(10)]
    )
    with pytest.raises(ValueError, match="another data set"):
        hr.Loader(hr.open(path), 2).load_state_dict(state)
    moved = shutil.move(path, path.with_name("moved"))
    hr.Loader(hr.open(moved, version=1), 2).load_state_dict(state)


def test_edits_go_on_top_of_appends_only(path):
    add_ids(path, [10, 11])
    assert hr.delete_rows(path, [-1], version=1) == 3
    with pytest.raises(hr.ConflictError, match="delete_rows of version 3"):
        hr.add_column(path, "x", range(12), version=2)
    with pytest.raises(hr.ConflictError):
        hr.delete_rows(path, [0], version=2)
    with hr.append(path) as late:
        add_ids(path, [12])
        hr.add_column(path, "x", range(11), version=3)
        late.append({"id": 13, "payload": payload(13)})
    assert checked_ids(path) == [*range(9), 10, 11, 12, 13]
    assert hr.open(path)["x"] == [*range(11), None, None]
    assert hr.gc(path)["files"] == 0


def test_bad_edits_change_nothing(path):
    before = files_of(path)
    for edit, message in [
        (lambda: hr.delete_rows(path, [0, 10]), "row 10 is out of range"),
        (lambda: hr.delete_rows(path, [True, False]), "list of integers"),
        (lambda: hr.add_column(path, "id", range(10)), "two columns are named 'id'"),
        (lambda: hr.add_column(path, "x", range(9)), "has 9 rows"),
        (lambda: hr.add_column(path, "x", range(10), field=hr.ClassLabel("ab")), "row 2"),
        (lambda: hr.open(path, version=2), "has no version 2"),
        (lambda: hr.gc(path, keep=0), "at least 1"),
    ]:
        with pytest.raises(hr.Error, match=message):
            edit()
    assert files_of(path) == before


def test_gc_frees_only_what_it_is_told_to(path):
    add_ids(path, range(10, 20))
    hr.delete_rows(path, range(10))
    (path / "shards" / "notes.txt").write_text("mine")
    assert hr.gc(path) == {"versions": 0, "files": 0, "bytes": 0}
    assert checked_ids(path, 1) == [*range(10)]
    with hr.append(path, shard_size=1) as writer:
        writer.append({"id": 20, "payload": payload(20)})
        gone = hr.gc(path, keep=1)
    assert (gone["versions"], gone["files"]) == (2, 1) and gone["bytes"] > 13_500
    assert (writer.version, checked_ids(path)) == (4, [*range(10, 21)])
    assert (path / "shards" / "notes.txt").exists()
    with pytest.raises(FileNotFoundError, match="dropped by gc"):
        hr.open(path, version=2)


def test_a_writer_does_not_commit_to_another_data_set_at_its_path(path):
    writer = hr.append(path)
    shutil.rmtree(path)
    add_ids(path, [7])
    writer.append({"id": 1, "payload": b""})
    with pytest.raises(hr.ConflictError, match="replaced"):
        writer.close()
    assert checked_ids(path) == [7]


def test_a_writer_killed_at_200_random_points_leaves_the_last_commit(path):
    rng = random.Random(0)
    count = 10
    for _ in range(200):
        told, tell = os.pipe()
        if (child := os.fork()) == 0:
            try:
                os.write(tell, b"0")
                for first in range(count, 10**6, 3):
                    add_ids(path, range(first, first + 3), shard_size=2000)
                    os.write(tell, b"+")
            finally:
                os._exit(1)
        os.close(tell)
        with open(told, "rb", buffering=0) as reports:
            reports.read(1)
            time.sleep(rng.uniform(0, 0.012))
            os.kill(child, signal.SIGKILL)
            assert os.waitpid(child, 0)[1] == signal.SIGKILL
            commits = len(reports.read())
        ids = hr.open(path)["id"].tolist()
        assert ids == [*range(len(ids))] and len(ids) - count in (3 * commits, 3 * commits + 3)
        count = len(ids)
    assert hr.gc(path)["files"] > 0
    assert not [file for file in files_of(path) if file.suffix in (".draft", ".lease")]
    assert hr.verify(path) == [] and checked_ids(path) == [*range(count)]


def append_many(path, writer):
    for commit in range(1, 11):
        first = 1000 * writer + 10 * commit
        add_ids(path, range(first, first + 4), shard_size=3000)


def delete_odd_ids(path):
    dataset = hr.open(path)
    try:
        hr.delete_rows(path, np.flatnonzero(dataset["id"] % 2), version=dataset.version)
    except hr.ConflictError:
        assert hr.history(path)[-1]["version"] > dataset.version


def keep_doing(action, path, stop):
    while not stop.is_set():
        try:
            action(path)
        except hr.Error as error:  # gc may drop the version that a reader has open.
            assert "dropped by gc" in str(error) or "No such file" in str(error)


def drop_old_versions(path):
    hr.gc(path, keep=2)


@pytest.mark.parametrize("rivals", [[], [delete_odd_ids, drop_old_versions] * 2])
def test_eight_processes_append_at_once_and_lose_no_row(path, rivals):
    context = multiprocessing.get_context("fork")
    stop = context.Event()
    others = [context.Process(target=keep_doing, args=(each, path, stop)) for each in rivals]
    writers = [context.Process(target=append_many, args=(path, i)) for i in range(8)]
    for process in others + writers:
        process.start()
    for process in writers:
        process.join()
    stop.set()
    for process in others:
        process.join()
    assert {process.exitcode for process in others + writers} == {0}
    expected = [*range(10)] + [
        1000 * w + 10 * c + i for w in range(8) for c in range(1, 11) for i in range(4)
    ]
    if rivals:
        delete_odd_ids(path)
        expected = [i for i in expected if i % 2 == 0]
    assert sorted(checked_ids(path)) == expected
    assert hr.verify(path) == []


def test_the_commands(path, capsys):
    def printed(*arguments, status=0):
        assert main([*map(str, arguments)]) == status
        return capsys.readouterr()

    hr.delete_rows(path, range(10))
    add_ids(path, [1])
    assert "version 3, of 1 rows" in printed("info", path).out
    assert json.loads(printed("gc", path, "--keep", 2, "--json").out)["versions"] == 1
    assert [line.split()[3:] for line in printed("log", path).out.splitlines()[1:]] == [
        ["create", "10", "dropped"],
        ["delete_rows", "0"],
        ["append", "1"],
    ]
    assert json.loads(printed("log", path, "--json").out) == hr.history(path)
    assert printed("verify", path).out.endswith(": ok\n")
    shard = max(files_of(path / "shards"), key=os.path.getsize)
    shard.unlink()
    (line,) = printed("verify", path, status=1).err.splitlines()
    assert shard.name in line
