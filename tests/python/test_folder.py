import os
import shutil

import numpy as np
import pytest
from pictures import picture
from torchvision.datasets import ImageFolder

import headrace as hr


def fill(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        picture(8, 8).save(root / name, "PNG")


def test_order_and_classes_are_those_of_image_folder(tmp_path):
    fill(tmp_path, "b/2.png", "b/10.png", "b/Z.JPG", "b/a/1.png", "b/a-b/1.png", "b/a/c/1.png")
    fill(
        tmp_path, "B/é.jpeg", "B/z.webp", "a b/1.png", "a/1.png", "10/1.png", "9/1.png", "猫/1.png"
    )
    (tmp_path / "b" / "notes.txt").write_text("no image")
    (tmp_path / "README.md").write_text("no image")
    (tmp_path / "linked").symlink_to(tmp_path / "b")
    ours, theirs = hr.open(tmp_path), ImageFolder(tmp_path)
    assert ours.classes == theirs.classes
    assert [str(tmp_path / path) for path in ours["path"]] == [path for path, _ in theirs.samples]
    assert ours["label"].tolist() == theirs.targets
    assert ours["label"].dtype == np.int64


def test_schema_rows_and_raw_bytes(images, folder):
    label = hr.ClassLabel(["cat", "dog", "eel"])
    assert images.schema == {"image": hr.Image(), "label": label, "path": hr.Text()}
    stored = (folder / "dog/12.jpg").read_bytes()
    assert images.raw(12) == {"image": stored, "label": 1, "path": "dog/12.jpg"}
    assert images[-1]["path"] == "eel/29.jpg"
    assert (images[0]["image"].dtype, images[0]["image"].shape) == (np.uint8, (200, 120, 3))
    assert "30 rows" in repr(images)
    for row in (30, -31, 2**70):
        with pytest.raises(IndexError, match="out of range"):
            images[row]
    with pytest.raises(KeyError, match="the columns are image, label, path"):
        images["labels"]
    with pytest.raises(ValueError, match="holds images"):
        images["image"]


def test_a_flat_folder_has_no_label(tmp_path):
    fill(tmp_path, "b.png", "a.png")
    (tmp_path / "empty").mkdir()
    dataset = hr.open(tmp_path)
    assert (list(dataset.schema), dataset.classes) == (["image", "path"], None)
    assert dataset["path"] == ["a.png", "b.png"]


def test_hidden_files_are_no_samples_and_no_classes(tmp_path):
    fill(tmp_path, "cat/1.png", "cat/._1.png", "cat/.ipynb_checkpoints/1.png", ".thumbs/1.png")
    fill(tmp_path, "__MACOSX/cat/1.png", ".cover.png")
    dataset = hr.open(tmp_path)
    assert (dataset["path"], dataset.classes) == (["cat/1.png"], ["cat"])


def test_an_empty_class_keeps_its_number(tmp_path):
    fill(tmp_path, "a/1.png", "c/1.png")
    (tmp_path / "b").mkdir()
    assert hr.open(tmp_path)["label"].tolist() == ImageFolder(tmp_path, allow_empty=True).targets


def test_images_beside_class_folders_are_ambiguous(tmp_path):
    fill(tmp_path, "cover.png", "cat/1.png")
    with pytest.raises(ValueError, match=r"cover\.png.*cat/1\.png.*labels=True"):
        hr.open(tmp_path)
    assert hr.open(tmp_path, labels=True)["path"] == ["cat/1.png"]
    assert hr.open(tmp_path, labels=False)["path"] == ["cover.png", "cat/1.png"]


def test_names_that_are_not_utf8_come_back_as_os_gives_them(tmp_path):
    name = os.fsdecode(b"caf\xe9/\xff.png")
    fill(tmp_path, name)
    dataset = hr.open(tmp_path)
    assert (dataset["path"], dataset.classes) == ([name], [name[:4]])
    (tmp_path / name).write_bytes(b"")
    with pytest.raises(hr.SampleError) as caught:
        dataset[0]
    assert caught.value.location == str(tmp_path / name)
    assert rb"caf\xe9" in str(caught.value).encode()


def test_odd_entries_fail_by_name_and_never_hang(tmp_path):
    (tmp_path / "broken.jpg").symlink_to("nowhere")
    os.mkfifo(tmp_path / "pipe.jpg")
    dataset = hr.open(tmp_path)
    with pytest.raises(hr.SampleError, match=r"broken\.jpg.*No such file"):
        dataset[0]
    with pytest.raises(hr.SampleError, match=r"pipe\.jpg.*not a regular file"):
        dataset[1]


def test_a_loop_of_links_is_an_error(tmp_path):
    fill(tmp_path, "cat/1.png")
    (tmp_path / "cat" / "again").symlink_to(tmp_path)
    with pytest.raises(hr.Error, match="cat/again links back"):
        hr.open(tmp_path)


def test_a_relative_path_survives_a_change_of_folder(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(folder)
    dataset = hr.open("cat")
    monkeypatch.chdir(tmp_path)
    assert dataset[0]["image"].shape == (200, 120, 3)


def test_a_list_of_folders_is_one_data_set(folder, tmp_path):
    shutil.copytree(folder / "dog", tmp_path / "ant")
    dataset = hr.open([folder, tmp_path])
    assert dataset.classes == ["ant", "cat", "dog", "eel"]
    assert np.bincount(dataset["label"]).tolist() == [10] * 4


def test_bad_paths_and_options_are_clear_errors(folder, tmp_path):
    cases = [
        (tmp_path / "nothing", {}, FileNotFoundError, "no such file or folder"),
        (tmp_path, {}, FileNotFoundError, "no image files"),
        (folder / "cat/00.jpg", {}, ValueError, "is a file"),
        (folder, {"format": "tape"}, ValueError, "unknown format 'tape'"),
        (folder, {"schema": {"picture": hr.Image()}}, KeyError, "no column 'picture'"),
        (folder, {"schema": {"label": hr.Image()}}, ValueError, "cannot be read as"),
        (folder, {"storage": {"cache": "x"}}, ValueError, "cache_dir"),
        (7, {}, TypeError, "must be a path"),
    ]
    for path, options, kind, message in cases:
        with pytest.raises(kind, match=message) as caught:
            hr.open(path, **options)
        assert isinstance(caught.value, hr.Error)
