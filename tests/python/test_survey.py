import json
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import headrace as hr
from headrace import _cli


@pytest.fixture
def untidy(folder, tmp_path):
    root = shutil.copytree(folder, tmp_path / "pets")
    for name in ("dog/copy.jpg", "eel/copy.jpg"):
        shutil.copy(root / "cat/03.jpg", root / name)
    (root / "fox").mkdir()
    (root / "fox/cut.jpg").write_bytes((root / "cat/00.jpg").read_bytes()[:-700])
    return root


def test_the_command_lists_what_is_wrong_with_a_folder(untidy, capsys):
    assert _cli.main(["verify", str(untidy), "--json"]) == 1
    found = json.loads(capsys.readouterr().out)
    assert [line.split(" (row")[0] for line in found["faults"]] == [str(untidy / "fox/cut.jpg")]
    names = [[each["location"] for each in group] for group in found["duplicates"]]
    assert names == [
        [str(untidy / name) for name in ("cat/03.jpg", "dog/copy.jpg", "eel/copy.jpg")]
    ]
    assert found["empty_classes"] == ["fox"]


def test_duplicates_and_empty_classes_of_a_native_data_set_are_no_fault(untidy, tmp_path, capsys):
    hr.convert(hr.open(untidy)[:-1], tmp_path / "set")
    assert _cli.main(["verify", str(tmp_path / "set")]) == 0
    empty, duplicates, verdict = capsys.readouterr().out.splitlines()
    assert (empty, duplicates.count("(row"), verdict[-2:]) == ("empty class: fox", 3, "ok")


def test_rows_without_images_are_duplicates_if_all_their_values_are(tmp_path):
    rng = np.random.default_rng(0)
    numbers, words = rng.integers(0, 40, 500), rng.choice(["a", "b", ""], 500)
    pq.write_table(
        pa.table({"n": numbers, "word": words}), tmp_path / "a.parquet", row_group_size=64
    )
    groups = {}
    for row, key in enumerate(zip(numbers, words, strict=True)):
        groups.setdefault(key, []).append(row)
    assert hr.survey(hr.open(tmp_path / "a.parquet")) == (
        [],
        [g for g in groups.values() if len(g) > 1],
        [],
    )
