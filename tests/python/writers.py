"""Writes the same rows in every format, with the format's own library where it has one here."""

import csv
import functools
import gzip
import io
import json
import pickle
import struct
import tarfile

import numpy as np
from pictures import picture
from PIL import Image

import headrace as hr

ROWS = 23
LABELS = [i * 7 % 5 for i in range(ROWS)]
HALVES = range(9), range(9, ROWS)


@functools.cache
def jpeg(i):
    picture(32, 32, seed=i).save(out := io.BytesIO(), "JPEG")
    return out.getvalue()


def pixels():
    return np.stack([np.asarray(Image.open(io.BytesIO(jpeg(i)))) for i in range(ROWS)])


def write_tar(path, members, format=tarfile.PAX_FORMAT):
    with tarfile.open(
        path, "w:gz" if path.suffix in (".gz", ".tgz") else "w", format=format
    ) as tar:
        for name, data in members:
            info = name if isinstance(name, tarfile.TarInfo) else tarfile.TarInfo(name)
            info.size = len(data)
            tar.addfile(info, io.BytesIO(data))
    return path


def example(**features):
    from tensorflow.core.example.example_pb2 import Example

    message = Example()
    for name, values in features.items():
        fill_feature(message.features.feature[name], values)
    return message.SerializeToString()


def fill_feature(feature, values):
    kinds = {bytes: feature.bytes_list, float: feature.float_list, int: feature.int64_list}
    if isinstance(values, type):
        kinds[values].SetInParent()
    elif values:
        kinds[type(values[0])].value.extend(values)


def write_tfrecord(path, records, compression=""):
    import tensorflow as tf

    with tf.io.TFRecordWriter(str(path), compression) as writer:
        for record in records:
            writer.write(record)
    return path


def write_recordio(path, records):
    """As dmlc-core does: a record is split wherever an aligned word of it is the magic number."""
    magic, data, offsets = struct.pack("<I", 0xCED7230A), bytearray(), []
    for record in records:
        offsets.append(len(data))
        cuts = [at for at in range(0, len(record) - 3, 4) if record[at : at + 4] == magic]
        parts = [record[a + 4 : b] for a, b in zip([-4, *cuts], [*cuts, len(record)], strict=True)]
        for i, part in enumerate(parts):
            flag = 0 if len(parts) == 1 else 1 if i == 0 else 3 if i == len(parts) - 1 else 2
            data += magic + struct.pack("<I", flag << 29 | len(part)) + part + bytes(-len(part) % 4)
    path.write_bytes(data)
    return offsets


def image_record(label, data, number=0):
    if isinstance(label, list):
        return struct.pack(f"<IfQQ{len(label)}f", len(label), 0, number, 0, *label) + data
    return struct.pack("<IfQQ", 0, label, number, 0) + data


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def datum(data, label, shape=None):
    sizes = b"".join(bytes([8 * (i + 1)]) + varint(n) for i, n in enumerate(shape or ()))
    return (
        sizes
        + b"\x22"
        + varint(len(data))
        + data
        + b"\x28"
        + varint(label)
        + (b"" if shape else b"\x38\x01")
    )


def write_lmdb(path, items):
    import lmdb

    with lmdb.open(str(path), 1 << 28, lock=False) as database, database.begin(write=True) as edit:
        for key, value in items:
            edit.put(key, value)
    return path


def write_loose(folder):
    (folder / "pictures").mkdir()
    for i in range(ROWS):
        (folder / f"pictures/{i}.jpg").write_bytes(jpeg(i))
    return [f"pictures/{i}.jpg" for i in range(ROWS)]


def arrow_table(rows):
    import pyarrow as pa

    return pa.table({"image": [jpeg(i) for i in rows], "label": [LABELS[i] for i in rows]})


# Each of the rest fills a folder. It returns the path to open within it, the options, and the
# names of the columns of images and labels if they are others.
AS_IMAGE = {"schema": {"image": hr.Image()}}


def webdataset(folder, suffix=".tar"):
    for number, rows in enumerate(HALVES):
        members = [((f"{i}.jpg", jpeg(i)), (f"{i}.cls", b"%d" % LABELS[i])) for i in rows]
        write_tar(folder / f"{number:03}{suffix}", [each for pair in members for each in pair])
    return f"{{000..001}}{suffix}", {}, {"cls": "label"}


def tfrecord(folder, compression=""):
    for number, rows in enumerate(HALVES):
        records = [example(image=[jpeg(i)], label=[LABELS[i]]) for i in rows]
        write_tfrecord(folder / f"train-{number:05}-of-00002", records, compression)
    return "", AS_IMAGE, {}


def recordio(folder):
    for number, rows in enumerate(HALVES):
        write_recordio(folder / f"{number}.rec", [image_record(LABELS[i], jpeg(i)) for i in rows])
    return "*.rec", {}, {}


def lmdb(folder):
    write_lmdb(folder, ((b"%05d" % i, datum(jpeg(i), LABELS[i])) for i in range(ROWS)))
    return "", {}, {}


def parquet(folder):
    import pyarrow.parquet as pq

    for number, rows in enumerate(HALVES):
        options = {"row_group_size": 4, "write_page_checksum": True}
        pq.write_table(arrow_table(rows), folder / f"{number}.parquet", **options)
    (folder / "_SUCCESS").touch()
    return "", AS_IMAGE, {}


def arrow(folder):
    import pyarrow as pa

    for number, (rows, new) in enumerate(
        zip(HALVES, (pa.ipc.new_file, pa.ipc.new_stream), strict=True)
    ):
        table = arrow_table(rows)
        with new(folder / f"{number}.arrow", table.schema) as writer:
            writer.write_table(table, 4)
    return "", AS_IMAGE, {}


def coco(folder):
    images = [
        {"id": LABELS[i] + 10 * i, "file_name": name} for i, name in enumerate(write_loose(folder))
    ]
    (folder / "a.json").write_text(json.dumps({"images": images}))
    return "a.json", AS_IMAGE, {"image_id": "label"}


def csv_list(folder):
    with (folder / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [("image", "label"), *zip(write_loose(folder), LABELS, strict=True)]
        )
    return "a.csv", AS_IMAGE, {}


def json_lines(folder):
    rows = (
        {"image": name, "label": n} for name, n in zip(write_loose(folder), LABELS, strict=True)
    )
    (folder / "a.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    return "a.jsonl.gz", AS_IMAGE, {}


def text_list(folder):
    lines = (f"{name} {n}\n" for name, n in zip(write_loose(folder), LABELS, strict=True))
    (folder / "a.txt").write_text("".join(lines))
    return "a.txt", AS_IMAGE, {}


def idx_bytes(array):
    return bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes() + array.tobytes()


def idx(folder):
    (folder / "train-images-idx4-ubyte.gz").write_bytes(gzip.compress(idx_bytes(pixels())))
    (folder / "train-labels-idx1-ubyte").write_bytes(idx_bytes(np.uint8(LABELS)))
    return "", {}, {}


def cifar(folder, binary=True):
    planes = pixels().transpose(0, 3, 1, 2).reshape(ROWS, -1)
    for number, rows in enumerate(HALVES, 1):
        labels = [LABELS[i] for i in rows]
        if binary:
            records = np.column_stack([np.uint8(labels), planes[rows]])
            (folder / f"data_batch_{number}.bin").write_bytes(records.tobytes())
        else:
            batch = {b"batch_label": b"x", b"labels": labels, b"data": planes[rows]}
            (folder / f"data_batch_{number}").write_bytes(pickle.dumps(batch, 2 * number))
    return "", {}, {}


def npy(folder):
    for number, rows in enumerate(HALVES):
        np.save(folder / f"image-{number}.npy", pixels()[rows])
    np.save(folder / "label.npy", LABELS)
    return "*.npy", {}, {}


def npz(folder):
    np.savez_compressed(folder / "a.npz", image=pixels(), label=LABELS)
    return "a.npz", {}, {}


def hdf5(folder):
    import h5py

    with h5py.File(folder / "a.h5", "w") as file:
        file.create_dataset("image", data=pixels(), chunks=(4, 16, 32, 3), compression="gzip")
        file["label"] = LABELS
    return "a.h5", {}, {}


def zarr(folder, driver="zarr"):
    import tensorstore as ts

    for name, array in (("image", pixels()), ("label", np.int64(LABELS))):
        layout = ts.ChunkLayout(chunk_shape=[4, 16, 32, 3][: array.ndim])
        spec = {"driver": driver, "kvstore": f"file://{folder}/{name}/"}
        stored = ts.open(
            spec, create=True, dtype=array.dtype, shape=array.shape, chunk_layout=layout
        )
        stored.result().write(array).result()
    marks = {"zarr": ".zgroup", "zarr3": "zarr.json", "n5": "attributes.json"}
    (folder / marks[driver]).write_text("{}")
    return "", {}, {}


def folder_of_images(folder):
    for i in range(ROWS):
        (folder / f"{i:02}.jpg").write_bytes(jpeg(i))
    return "", {}, None


def native(folder):
    with hr.create(folder, {"image": hr.Image(), "label": hr.Tensor("int64")}) as writer:
        writer.extend(arrow_table(range(ROWS)).to_pydict())
    return "", {}, {}


FORMATS = {
    **{
        each.__name__: each for each in (webdataset, tfrecord, recordio, lmdb, parquet, arrow, coco)
    },
    **{each.__name__: each for each in (csv_list, json_lines, text_list, idx, cifar, npy, npz)},
    **{each.__name__: each for each in (hdf5, zarr, folder_of_images, native)},
    "webdataset.gz": functools.partial(webdataset, suffix=".tar.gz"),
    "tfrecord.gz": functools.partial(tfrecord, compression="GZIP"),
    "tfrecord.zlib": functools.partial(tfrecord, compression="ZLIB"),
    "cifar.python": functools.partial(cifar, binary=False),
    "zarr3": functools.partial(zarr, driver="zarr3"),
    "n5": functools.partial(zarr, driver="n5"),
}
