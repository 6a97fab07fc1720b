import pickle
import shutil

import numpy as np
import pytest
from pictures import picture
from running import digests, rows

import headrace as hr
from headrace import transforms as T

CROP = [T.RandomResizedCrop(16)]
BAD = [3, 8, 9, 10, 11, 29]


@pytest.fixture
def damaged(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "data")
    dataset = hr.open(tmp_path / "data")
    for row in BAD:
        file = tmp_path / "data" / dataset["path"][row]
        if row == 9:
            file.unlink()
        else:
            file.write_bytes(file.read_bytes()[: 0 if row == 8 else -200])
    return dataset


def skipping(dataset, batch_size, **options):
    options = {"transform": CROP, "on_error": "skip", "with_index": True, **options}
    loader = hr.Loader(dataset, batch_size, **options)
    with pytest.warns(hr.SkippedSampleWarning, match=r"\.jpg \(row \d+\)"):
        return loader, list(loader)


def test_the_first_bad_sample_raises_at_its_batch(damaged, tmp_path):
    loader = hr.Loader(damaged, 2, transform=CROP, threads=8)
    batches = iter(loader)
    next(batches)
    with pytest.raises(
        hr.SampleError, match=r'03\.jpg \(row 3\): JPEG ends early.*"skip"'
    ) as caught:
        next(batches)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (copy.index, copy.location) == (3, str(tmp_path / "data/cat/03.jpg"))
    assert loader.state_dict()["position"] == 2


def test_the_row_is_that_of_the_view(damaged):
    with pytest.raises(hr.SampleError, match=r"29\.jpg \(row 1\)"):
        list(hr.Loader(damaged.take([0, 29]), 2, transform=CROP))


def test_skipping_shortens_the_batch_and_leaves_the_rest_as_it_was(damaged, images):
    loader, batches = skipping(damaged, 6)
    good = [row for row in range(30) if row not in BAD]
    assert rows(batches) == good
    assert [error.index for error in loader.skipped] == BAD
    (whole,) = hr.Loader(images, 30, transform=CROP)
    assert np.array_equal(np.concatenate([b["image"] for b in batches]), whole["image"][good])
    assert [path for b in batches for path in b["path"]] == [whole["path"][row] for row in good]
    assert rows(batches, "label") == whole["label"][good].tolist()


def test_a_batch_with_nothing_left_gets_a_stand_in(damaged):
    loader, batches = skipping(damaged, 4)
    assert len(batches) == len(loader)
    (stand_in,) = batches[2]["index"]
    assert stand_in in [error.stand_in for error in loader.skipped]


def test_under_drop_last_stand_ins_keep_batches_full_and_follow_the_seed(damaged):
    loader, batches = skipping(damaged, 5, drop_last=True, shuffle=True, threads=8)
    assert [len(batch["image"]) for batch in batches] == [5] * 6
    stand_ins = [error.stand_in for error in loader.skipped if error.stand_in not in BAD]
    assert sorted(rows(batches)) == sorted([*set(range(30)) - set(BAD), *stand_ins])
    assert digests(skipping(damaged, 5, drop_last=True, shuffle=True, threads=1)[1]) == digests(
        batches
    )


def test_a_skipped_sample_of_another_size_does_not_shape_the_batch(tmp_path):
    picture(90, 90).save(tmp_path / "0.jpg")
    (tmp_path / "0.jpg").write_bytes((tmp_path / "0.jpg").read_bytes()[:-100])
    for name in ("1.jpg", "2.jpg"):
        picture(20, 10).save(tmp_path / name)
    _, (batch,) = skipping(hr.open(tmp_path), 3, transform=None)
    assert batch["image"].shape == (2, 3, 10, 20)


def test_data_that_is_all_bad_is_an_error_even_when_skipping(damaged):
    with pytest.raises(hr.SampleError, match="are bad too"):
        list(hr.Loader(damaged.take(BAD), 2, transform=CROP, on_error="skip"))
