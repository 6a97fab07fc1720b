"""WebDataset, TFRecord, RecordIO and LMDB, beside their own readers."""

import gzip
import io
import json
import os
import struct
import tarfile

import lmdb
import numpy as np
import pytest
import webdataset
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from writers import (
    datum,
    example,
    fill_feature,
    image_record,
    jpeg,
    write_lmdb,
    write_recordio,
    write_tar,
    write_tfrecord,
)

import headrace as hr


def plain(value):
    if isinstance(value, list):
        return list(map(plain, value))
    return value.tolist() if hasattr(value, "tolist") else value


def npy(array):
    np.save(out := io.BytesIO(), array)
    return out.getvalue()


def check_tar(path):
    dataset = hr.open(path)
    samples = list(webdataset.WebDataset(str(path), shardshuffle=False))
    assert dataset["__key__"] == [sample["__key__"] for sample in samples]
    for row, sample in enumerate(samples):
        ours = {name: value for name, value in dataset.raw(row).items() if value is not None}
        for name in sample.keys() - {"__key__", "__url__", "__local_path__"}:
            data = gzip.decompress(sample[name]) if name.endswith(".gz") else sample[name]
            kinds = {"cls": int, "txt": bytes.decode, "json": json.loads}
            kinds["npy"] = lambda data: np.load(io.BytesIO(data)).tolist()
            expected = kinds.get(name.removesuffix(".gz").rpartition(".")[2], bytes)(data)
            assert plain(ours.pop(name if name in ours else "image")) == expected
        assert list(ours) == ["__key__"]
    return dataset


@pytest.mark.parametrize("name", ["sample.tgz", "compressed.tar", "mpdata.tar", "image1.tar"])
def test_real_tar_files(real_data, name):
    assert len(check_tar(real_data / "webdataset" / name)) > 0


@pytest.mark.parametrize("format", [tarfile.USTAR_FORMAT, tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_members_are_grouped_and_decoded_as_webdataset_does(tmp_path, format):
    Image.new("RGB", (5, 4)).save(png := io.BytesIO(), "PNG")
    long = "d.1/" + "é" * 40 + "/" + "n" * 70
    (folder := tarfile.TarInfo("d.1")).type = tarfile.DIRTYPE
    members = {
        "a.JPG": jpeg(0),
        "a.cls": b"3\n",
        "a.left.txt": "é".encode(),
        "a.npy": npy(np.arange(6, dtype=">i2").reshape(2, 3)),
        folder: b"",
        "README": b"no sample",
        "__meta__/x.txt": b"no sample",
        f"{long}.png": png.getvalue(),
        f"{long}.json": b'{"a": [1, null]}',
        f"{long}.npy": npy(np.asfortranarray(np.arange(12, dtype=np.int16).reshape(4, 3))),
        "a.txt.gz": gzip.compress(b"again"),
        "a.empty": b"",
    }
    dataset = check_tar(write_tar(tmp_path / "a.tar", members.items(), format))
    assert dataset.schema["npy"] == hr.Tensor("int16", (None, 3))
    assert (dataset[1]["image"].shape, dataset["cls"]) == ((4, 5, 3), [3, None, None])


def test_two_images_of_a_sample_keep_their_extensions(tmp_path):
    path = write_tar(tmp_path / "a.tar", [("0.jpg", jpeg(0)), ("0.png", jpeg(1)), ("._0.jpg", b"")])
    assert hr.open(path).schema == {"jpg": hr.Image(), "png": hr.Image(), "__key__": hr.Text()}


@pytest.mark.parametrize("name", ["a.tar", "a.tgz"])
def test_hard_links_and_joined_archives_lose_no_sample(tmp_path, name):
    def link(name, target):
        info = tarfile.TarInfo(name)
        info.type, info.linkname = tarfile.LNKTYPE, target
        return info, b""

    members = [("0.txt", b"x"), ("0.cls", b"7"), link("1.txt", "0.txt"), link("1.cls", "0.cls")]
    data = write_tar(tmp_path / name, members).read_bytes()
    data += write_tar(tmp_path / name, [("2.txt", b"y"), ("2.cls", b"8")]).read_bytes()
    (tmp_path / name).write_bytes(data)
    dataset = hr.open(tmp_path / name)
    assert (dataset["txt"], dataset["cls"].tolist()) == (["x", "x", "y"], [7, 7, 8])


def test_a_tar_file_cut_between_members_or_damaged_is_an_error(tmp_path):
    data = write_tar(tmp_path / "a.tar", [(f"{i}.txt", b"x") for i in range(3)]).read_bytes()
    for damaged, cause in (
        (data[:2048], "byte 2048: it is cut off"),
        (data[:1030] + b"!" + data[1031:], "byte 1024: there is no sound"),
        (data[:1024] + data, "byte 1536: one sample has 0.txt twice"),
    ):
        (tmp_path / "a.tar").write_bytes(damaged)
        with pytest.raises(ValueError, match=f"a.tar is damaged at {cause}"):
            hr.open(tmp_path / "a.tar")


def test_a_bad_member_is_a_bad_sample(tmp_path):
    members = [("0.json", b"{"), ("1.npy", b"x"), ("2.json", b"[NaN]"), ("2.npy", npy([1]))]
    loader = hr.Loader(hr.open(write_tar(tmp_path / "a.tar", members)), 3, on_error="skip")
    with pytest.warns(hr.SkippedSampleWarning):
        assert next(iter(loader))["__key__"] == ["2"]


def values_of(feature):
    kind = feature.WhichOneof("kind")
    return list(getattr(feature, kind).value) if kind else None


def check_tfrecord(path, compression=""):
    import tensorflow as tf

    dataset = hr.open(path)
    records = list(tf.data.TFRecordDataset(str(path), compression).as_numpy_iterator())
    assert len(dataset) == len(records)
    for ours, record in zip(dataset, records, strict=True):
        message = tf.train.SequenceExample.FromString(record)
        expected = dict.fromkeys(ours)
        for name, feature in message.context.feature.items():
            single = dataset.schema[name] in (hr.Bytes(), hr.Tensor("int64"), hr.Tensor("float32"))
            values = values_of(feature)
            expected[name] = values[0] if single and values else values
        for name, steps in message.feature_lists.feature_list.items():
            expected[name] = [values_of(step) or [] for step in steps.feature]
        assert {name: plain(value) for name, value in ours.items()} == expected
    return dataset


def test_real_tfrecord_files(real_data):
    for path in (real_data / "tfrecord").iterdir():
        compression = "GZIP" if path.suffix == ".gz" else "ZLIB" if "gzip" in path.name else ""
        assert len(check_tfrecord(path, compression)) > 0


def lists_of(items, kind):
    return st.none() | st.just(kind) | st.lists(items, max_size=3)


features = st.fixed_dictionaries(
    {},
    optional={
        "i": lists_of(st.integers(-(2**63), 2**63 - 1), int),
        "f": lists_of(st.floats(width=32, allow_nan=False), float),
        "b": lists_of(st.binary(max_size=5), bytes),
    },
)


@settings(max_examples=40)
@given(st.lists(features, min_size=1, max_size=3), st.lists(features, max_size=3))
def test_examples_are_those_of_tensorflow(tmp_path_factory, contexts, steps):
    from tensorflow.core.example.example_pb2 import SequenceExample

    records = []
    for i, context in enumerate(contexts):
        message = SequenceExample.FromString(example(n=[i], **context))
        for step in steps[i:]:
            for name, values in step.items():
                fill_feature(message.feature_lists.feature_list[f"{name}s"].feature.add(), values)
        records.append(message.SerializeToString())
    check_tfrecord(write_tfrecord(tmp_path_factory.mktemp("tf") / "a.tfrecord", records))


def test_a_tfrecords_checksums_are_verified_at_the_scan_and_at_each_read(tmp_path):
    path = write_tfrecord(tmp_path / "a.tfrecord", [example(x=[b"abcd"])] * 3)
    dataset, times, data = hr.open(path), path.stat(), path.read_bytes()
    path.write_bytes(data[:-6] + b"!" + data[-5:])
    with pytest.raises(ValueError, match=f"damaged at byte {len(data) // 3 * 2}: .* checksum"):
        hr.open(path)
    os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
    assert dataset[1] == {"x": b"abcd"}
    with pytest.raises(hr.SampleError, match="checksum"):
        dataset[2]


def test_other_records_are_bytes(tmp_path):
    assert hr.open(write_tfrecord(tmp_path / "a.tfrec", [b"any", b""]))["data"] == [b"any", b""]
    write_recordio(tmp_path / "a.rec", [b"any", b""])
    assert hr.open(tmp_path / "a.rec")["data"] == [b"any", b""]


def test_real_recordio_files(real_data):
    digits = hr.open(real_data / "recordio/classification/val.rec")
    assert (len(digits), len(set(digits["label"])), digits[5]["image"].shape) == (
        392,
        20,
        (28, 28, 3),
    )
    boxes = hr.open(real_data / "recordio/detection")
    lines = (real_data / "recordio/detection/train.lst").read_text().splitlines()
    listed = {int(line.split("\t")[0]): line.split("\t")[1:-1] for line in lines}
    assert np.array_equal(boxes["label"], np.float32([listed[i] for i in boxes["id"]]))
    assert all(row["image"].ndim == 3 for row in boxes)


@pytest.mark.parametrize("labels", [[1, 2, 3], [0.5, 2, 3], [[1, 2]] * 3, [[1], [2, 3], [4]]])
def test_recordio_labels_and_split_records(tmp_path, labels):
    magic = struct.pack("<I", 0xCED7230A)
    images = [b"abcd" + magic + magic + b"e", b"ab" + magic, magic]
    write_recordio(tmp_path / "a.rec", map(image_record, labels, images, [5, 0xCED7230A, 7]))
    dataset = hr.open(tmp_path / "a.rec")
    assert [dataset.raw(row)["image"] for row in range(3)] == images
    assert (plain(dataset["label"]), dataset["id"].tolist()) == (labels, [5, 0xCED7230A, 7])


def test_an_idx_file_shows_a_cut_between_records(tmp_path):
    offsets = write_recordio(tmp_path / "a.rec", [image_record(0, b"x")] * 3)
    (tmp_path / "a.idx").write_text("".join(f"{i}\t{at}\r\n" for i, at in enumerate(offsets)))
    assert len(hr.open(tmp_path / "a.rec")) == 3
    (tmp_path / "a.rec").write_bytes((tmp_path / "a.rec").read_bytes()[: offsets[2]])
    with pytest.raises(ValueError, match=f"no record at byte {offsets[2]}"):
        hr.open(tmp_path / "a.rec")


def check_lmdb(path):
    with lmdb.open(str(path), readonly=True, lock=False) as database, database.begin() as view:
        items = list(view.cursor())
    assert [(row["key"], row["value"]) for row in hr.open(path, datum=False)] == items
    return items


def test_real_lmdb_files(real_data):
    for name in ("plain", "ocr"):
        assert len(hr.open(real_data / "lmdb" / name)["value"]) == len(
            check_lmdb(real_data / "lmdb" / name)
        )
    _, first = check_lmdb(real_data / "lmdb/caffe_datum")[0]
    planes = np.frombuffer(first, np.uint8, 3 << 16, 12).reshape(3, 256, 256)
    image = hr.open(real_data / "lmdb/caffe_datum")[0]["image"]
    assert np.array_equal(image, planes[::-1].transpose(1, 2, 0))


def test_a_deep_lmdb_that_was_edited_gives_its_newest_entries(tmp_path):
    rng = np.random.default_rng(0)
    sizes = rng.choice([0, 10, 1500, 9000], 4000, p=[0.1, 0.6, 0.25, 0.05])
    write_lmdb(tmp_path, ((rng.bytes(100), rng.bytes(size)) for size in sizes))
    for _ in range(2):
        with lmdb.open(str(tmp_path), 1 << 28, lock=False) as base, base.begin(write=True) as edit:
            for key, _ in list(edit.cursor())[::3]:
                edit.delete(key)
        assert 1000 < len(check_lmdb(tmp_path)) < 3000
    assert [each.name for each in tmp_path.iterdir()] == ["data.mdb"]


def test_raw_datums_are_turned_to_rgb(tmp_path):
    planes = np.arange(24, dtype=np.uint8).reshape(3, 2, 4)
    dataset = hr.open(
        write_lmdb(tmp_path, [(b"a", datum(planes.tobytes(), 300, planes.shape)), (b"b", b"?")])
    )
    assert (dataset[0]["image"][0, 1].tolist(), dataset[0]["label"]) == ([17, 9, 1], 300)
    with pytest.raises(hr.SampleError, match="not a sound Datum"):
        dataset[1]
