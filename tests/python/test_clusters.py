"""Ray, on two nodes on loopback, and a local Spark."""

import os
import shutil
import sys
from pathlib import Path

import manual
import numpy as np
import pytest
from image_site import Site, encoded
from running import run

import headrace as hr
from headrace import transforms as T

pytestmark = pytest.mark.alone  # So that one cluster serves them all.
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"


@pytest.fixture(scope="module")
def ray():
    quiet = {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # Which keeps every address on loopback.
        "GLOO_SOCKET_IFNAME": "lo",
    }
    with pytest.MonkeyPatch.context() as patch:
        for name, value in quiet.items():
            patch.setenv(name, value)
        import ray
        from ray.cluster_utils import Cluster

        # Even with its statistics off, this process asks cloud metadata servers where it runs.
        patch.setattr(ray._private.node.Node, "start_api_server", lambda *args, **kwargs: None)

        node = {
            "num_cpus": 1,
            "num_gpus": 0,
            "object_store_memory": 200 << 20,
            "node_ip_address": "127.0.0.1",
        }
        cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
        try:
            cluster.add_node(**{**node, "num_cpus": 2})
            ray.init(cluster.address, _node_ip_address="127.0.0.1")
            patch.setenv("RAY_ADDRESS", cluster.address)
            yield ray
        finally:
            ray.shutdown()
            cluster.shutdown()


def stored(dataset):
    return [dataset.raw(row) for row in range(len(dataset))]


@pytest.mark.usefixtures("ray")
def test_convert_gives_the_rows_of_one_machine_in_one_commit(images, folder, tmp_path):
    run([sys.executable, "-m", "headrace", "convert", folder, tmp_path / "out", "--ray"])
    assert stored(hr.open(tmp_path / "out")) == stored(images)
    assert len(hr.history(tmp_path / "out")) == 1
    assert len(list((tmp_path / "out/shards").iterdir())) > 2
    assert hr.verify(tmp_path / "out") == []


@pytest.mark.usefixtures("ray")
def test_a_killed_worker_loses_and_repeats_no_row(tmp_path):
    class Rows:
        def __len__(self):
            return 200

        def __getitem__(self, row):
            mark = tmp_path / f"killed-at-{row}"
            if row in (30, 199) and not mark.exists():
                mark.touch()
                os.kill(os.getpid(), 9)
            return {"row": row, "data": bytes([row]) * 3000}

    dataset = hr.convert(hr.from_python(Rows()), tmp_path / "out", engine="ray", shard_size="10KB")
    assert len(list(tmp_path.glob("killed-*"))) == 2
    assert stored(dataset) == [{"row": row, "data": bytes([row]) * 3000} for row in range(200)]
    assert hr.gc(tmp_path / "out")["files"] == 0


@pytest.mark.usefixtures("ray")
def test_a_bad_row_is_named_and_nothing_is_committed(folder, tmp_path):
    shutil.copytree(folder, tmp_path / "in")
    (tmp_path / "in/dog/17.jpg").write_bytes(b"")
    with pytest.raises(hr.SampleError, match=r"17\.jpg") as caught:
        hr.convert(hr.open(tmp_path / "in"), tmp_path / "out", engine="ray")
    assert caught.value.index == 17
    with pytest.warns(hr.SkippedSampleWarning, match="row 17"):
        assert (
            len(
                hr.convert(
                    hr.open(tmp_path / "in"), tmp_path / "out", engine="ray", on_error="skip"
                )
            )
            == 29
        )


def test_ray_data_reads_and_writes(ray, images, tmp_path):
    from headrace import ray as hray

    rows = hray.read(images, override_num_blocks=3)
    assert sorted(rows.take_all(), key=lambda row: row["path"]) == stored(images)
    mapped = rows.map(lambda row: {**row, "mean": np.full((2, 3), row["label"], np.float32)})
    schema = {name: images.schema[name] for name in ("image", "label")}
    written = hray.write(mapped, tmp_path / "out", schema=schema)
    assert sorted(stored(written.select(*images.schema)), key=lambda row: row["path"]) == stored(
        images
    )
    assert all(np.array_equal(row["mean"], np.full((2, 3), row["label"])) for row in written)
    assert (len(hray.write(mapped.limit(4), tmp_path / "out", mode="append")), written.version) == (
        34,
        1,
    )


@pytest.mark.usefixtures("ray")
def test_urls_are_ingested_within_the_limit_of_their_host(tmp_path):
    with Site() as site:
        urls = [
            f"{site.url}/{i % 5}?wait=0.01&status={404 if i == 222 else 200}" for i in range(300)
        ]
        table = hr.from_arrays(url=urls, n=np.arange(300))
        dataset, failures = hr.ingest_urls(
            table, tmp_path / "out", engine="ray", allow_private=True, per_host=6
        )
    assert [(row["n"], row["image"]) for row in stored(dataset)] == [
        (i, encoded(i % 5)) for i in range(300) if i != 222
    ]
    assert failures == {"http": 1}
    assert site.most_open <= 6


@pytest.mark.usefixtures("ray")
def test_the_example_trains_on_each_row_once_an_epoch(folder, tmp_path):
    small = ["--workers", 2, "--size", 32, "--batch-size", 4, "--epochs", 1, "--results", tmp_path]
    assert "epoch 0: 30 images" in run([sys.executable, EXAMPLES / "ray_train.py", folder, *small])


@pytest.fixture(scope="module")
def frame(tmp_path_factory):
    if not shutil.which("java"):
        pytest.skip("Spark needs Java")
    from pyspark.ml.linalg import Vectors
    from pyspark.sql import SparkSession

    builder = SparkSession.builder.master("local[2]").config("spark.ui.enabled", "false")
    builder = builder.config("spark.sql.warehouse.dir", str(tmp_path_factory.mktemp("spark")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        with builder.getOrCreate() as spark:
            rows = [(i, bytearray(encoded(i)), Vectors.sparse(3, {1: i})) for i in range(9)]
            yield spark.createDataFrame(rows, ["n", "image", "features"])


def test_spark_writes_what_a_loader_reads(frame, tmp_path):
    dataset = hr.from_spark(frame, tmp_path / "a b", schema={"image": hr.Image()})
    assert [(row["n"], row["image"], list(row["features"])) for row in stored(dataset)] == [
        (i, encoded(i), [0, i, 0]) for i in range(9)
    ]
    assert next(iter(hr.Loader(dataset, 4, transform=T.CenterCrop(8))))["image"].shape == (
        4,
        3,
        8,
        8,
    )
    with pytest.raises(FileExistsError):
        hr.from_spark(frame, tmp_path / "a b")


@pytest.mark.usefixtures("ray")
def test_the_code_blocks_of_the_manual_run(frame, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual.write_files(folder)
    manual.run_page(manual.ROOT / "docs/scale.md", {"hr": hr, "frame": frame}, str(tmp_path))
    assert len(hr.open("even.hr")) == 20
