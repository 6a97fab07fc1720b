"""The loader on remote data: the same batches, few bytes, and faults."""

import contextlib
import os
import pickle
import random
import resource
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from running import digests, python_command, rows, run
from servers import s3_error

import headrace as hr
from headrace import transforms as T

ROWS, ROW_BYTES = 600, 20_000
NO_CACHE = {"cache_size": 0}


@pytest.fixture(scope="session")
def blobs(tmp_path_factory):
    """Twelve megabytes in twelve shards."""
    path = tmp_path_factory.mktemp("blobs")
    data = np.random.default_rng(0).integers(0, 256, (ROWS, ROW_BYTES), np.uint8)
    hr.convert(hr.from_arrays(x=data, index=np.arange(ROWS)), path, shard_size="1MB")
    return path


def epoch(dataset, **options):
    return digests(hr.Loader(dataset, 16, **{"shuffle": "blocks", **options}))


@pytest.fixture(params=["s3", "http"])
def publish(request):
    if request.param == "s3":
        return request.getfixturevalue("s3").copy
    web = request.getfixturevalue("web")
    return lambda folder: shutil.copytree(folder, web.folder / "d") and f"{web.url}/d"


@pytest.mark.parametrize("packed", [False, True])
def test_remote_images_give_the_batches_of_local_ones(publish, folder, tmp_path, packed):
    if packed:
        hr.convert(hr.open(folder), folder := tmp_path / "packed")
    local, remote = hr.open(folder), hr.open(publish(folder))
    assert (remote.schema, remote["path"]) == (local.schema, local["path"])
    assert np.array_equal(pickle.loads(pickle.dumps(remote))[7]["image"], local[7]["image"])
    recipe = [T.RandomResizedCrop(32), T.RandomHorizontalFlip()]
    for options in (
        {"shuffle": False},
        {"shuffle": "exact", "memory": 1},
        {"shuffle": "blocks", "cache": "memory", "threads": 3},
        {"shuffle": False, "epoch_size": 70},
        {"transform": [*recipe, np.negative], "workers": 2},
    ):
        options = {"transform": recipe, **options}
        assert epoch(remote, **options) == epoch(local, **options)
    view = remote.filter(label=["eel", "cat"])[::-2]
    assert epoch(view, transform=recipe) == epoch(
        local.filter(label=["eel", "cat"])[::-2], transform=recipe
    )


def test_tiles_are_read_whole_or_in_part(s3):
    pixels = np.random.default_rng(0).integers(0, 256, (3, 1000, 900, 3), np.uint8)
    dataset = hr.convert(hr.from_arrays(image=pixels), f"{s3.url}/d")
    s3.proxy.take_payload()
    assert np.array_equal(dataset.crop(1, "image", 10, 250, 20, 30), pixels[1, 10:30, 250:280])
    assert s3.proxy.take_payload() < pixels[1].nbytes / 5
    (batch,) = hr.Loader(dataset, 3, transform=[T.CenterCrop(100)], layout="NHWC")
    assert np.array_equal(batch["image"], pixels[:, 450:550, 400:500])


def test_shuffle_picks_blocks_for_remote_packed_data_and_a_state_carries_its_kind(s3, blobs):
    local, remote = hr.open(blobs), hr.open(s3.copy(blobs))
    for first, second, kind in ((local, remote, "exact"), (remote, local, "blocks")):
        loader = hr.Loader(first, 16, shuffle=True)
        batches = iter(loader)
        next(batches)
        resumed = hr.Loader(second, 16, shuffle=True)
        resumed.load_state_dict(state := loader.state_dict())
        assert (state["shuffle"], digests(resumed)) == (kind, digests(batches))


def test_each_rank_fetches_its_share_on_kept_connections(s3, blobs):
    dataset = hr.open(s3.copy(blobs), storage=NO_CACHE)
    seen, requests = [], []
    for rank in range(3):
        seen += rows(hr.Loader(dataset, 16, shuffle=True, distributed=(rank, 3)))
        requests += s3.proxy.requests
        assert 1 <= s3.proxy.take_payload() / (ROWS * ROW_BYTES / 3) <= 1.1
    assert sorted(seen) == [*range(ROWS)]
    assert len({each.client for each in requests}) < len(requests) / 2 < ROWS / 4


@pytest.mark.parametrize("packed", [False, True])
def test_opening_asks_nothing_twice_and_waits_for_few_replies(s3, folder, tmp_path, packed):
    if packed:
        hr.convert(hr.open(folder), folder := tmp_path / "packed")
    url, rounds = s3.copy(folder), [0]

    def wait(request):  # A request is one round later than the last that had been answered.
        own = max(rounds) + 1
        time.sleep(0.1)
        rounds.append(own)

    s3.proxy.rule = wait
    assert hr.open(url)[3]["label"] == 0
    asked = [(each.method, each.path, each.headers["Range"]) for each in s3.proxy.take_requests()]
    assert len(set(asked)) == len(asked)
    # Two to open, one for the end of a shard, and one for the image.
    assert max(rounds) == 3 + packed


def test_a_slow_read_is_sent_again_with_a_mark(s3):
    s3.put("a.txt", b"one\ntwo\n")
    s3.proxy.rule = lambda request: None if "Headrace-Hedge" in request.headers else "stall"
    assert hr.open(f"{s3.url}/a.txt")["text"] == ["one", "two"]
    assert len(s3.proxy.requests) >= 2 * len(s3.proxy.take_requests()) > 0


def test_a_look_at_the_first_batch_fetches_few_files(s3, folder):
    dataset = hr.open(s3.copy(folder), storage=NO_CACHE).take(np.arange(3000) % 30)
    batches = iter(hr.Loader(dataset, 4, threads=2, transform=[T.Resize((600, 600))]))
    next(batches)
    time.sleep(1)
    assert len(s3.proxy.requests) < 500


def test_reading_ahead_stays_inside_memory(s3, blobs):
    batches = iter(hr.Loader(hr.open(s3.copy(blobs)), 4, shuffle=True, memory="2MB"))
    next(batches)
    time.sleep(0.5)
    assert 1e6 < s3.proxy.take_payload() < 2.4e6


def test_processes_share_the_cache(s3, blobs):
    code = """
        import sys, headrace as hr
        ranks = int(sys.argv[2]), 2
        loader = hr.Loader(hr.open(sys.argv[1]), 16, shuffle=True, distributed=ranks)
        loader.set_epoch(int(sys.argv[3]))
        list(loader)
    """
    url = s3.copy(blobs)
    for number, payload in enumerate((ROWS * ROW_BYTES, 0)):
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(run, [python_command(code, url, rank, number) for rank in range(2)]))
        assert payload <= s3.proxy.take_payload() <= 1.05 * payload


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_small_cache_keeps_its_share(s3, blobs, tmp_path, shuffle):
    url, size = s3.copy(blobs), ROWS * ROW_BYTES // 2
    for seed in range(3):
        s3.proxy.take_payload()
        dataset = hr.open(url, storage={"cache_dir": tmp_path, "cache_size": size})
        assert epoch(dataset, shuffle=shuffle, seed=seed) == epoch(
            hr.open(blobs), shuffle=shuffle and "blocks", seed=seed
        )
    assert 0.5 <= s3.proxy.take_payload() / (ROWS * ROW_BYTES) < 0.57
    assert sum(file.stat().st_size for file in tmp_path.iterdir()) <= size


def test_a_full_disk_does_not_end_the_run(s3, blobs):
    dataset, expected = hr.open(s3.copy(blobs)), epoch(hr.open(blobs))
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (70 << 20, limits[1]))  # Past the cache's index.
    try:
        assert epoch(dataset) == epoch(dataset) == expected
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert 1.2 < s3.proxy.take_payload() / (ROWS * ROW_BYTES) < 1.8


FAULTS = ["reset", "short", "short and says so", "stall", "stall midway"]
FAULTS += [s3_error(500, "InternalError"), s3_error(503, "SlowDown")]


@pytest.mark.parametrize("seed", range(2))
def test_faults_change_no_byte(s3, blobs, folder, seed):
    urls = s3.copy(blobs), s3.copy(folder, "images")
    rng, planted = random.Random(seed), []

    def rule(request):
        if len(s3.proxy.requests) % 9 == 0 or rng.random() < 0.03:
            planted.append(FAULTS[len(planted) % len(FAULTS)])
            return planted[-1]

    s3.proxy.rule = rule
    assert epoch(hr.open(urls[0]), on_error="skip") == epoch(hr.open(blobs))
    options = {"transform": [T.RandomResizedCrop(16)], "on_error": "skip"}
    assert epoch(hr.open(urls[1]), **options) == epoch(hr.open(folder), **options)
    assert len(planted) > len(FAULTS)


def test_an_outage_of_twenty_seconds_changes_no_byte(s3, blobs):
    batches = iter(hr.Loader(hr.open(s3.copy(blobs)), 16, shuffle=True, memory="2MB"))
    head = [next(batches)]
    end = time.monotonic() + 20
    s3.proxy.rule = lambda request: "reset" if time.monotonic() < end else None
    assert digests([*head, *batches]) == epoch(hr.open(blobs))


@pytest.mark.parametrize(
    ("fault", "kind", "cause"),
    [
        (s3_error(403, "AccessDenied"), PermissionError, "access denied"),
        (s3_error(404, "NoSuchKey"), FileNotFoundError, "NoSuchKey"),
        (s3_error(503, "SlowDown"), OSError, "HTTP 503, after"),
        ("short", OSError, "transfer closed"),
    ],
)
def test_a_lasting_fault_is_an_error_and_never_a_skip(s3, folder, fault, kind, cause):
    dataset = hr.open(s3.copy(folder), storage={"retry_seconds": 0.2})
    s3.proxy.rule = lambda request: fault if request.path.endswith("17.jpg") else None
    loader = hr.Loader(dataset, 4, transform=[T.Resize((8, 8))], on_error="skip")
    with pytest.raises(kind, match=f"dog/17.jpg.*{cause}"):
        list(loader)
    assert loader.skipped == []


def test_a_damaged_remote_image_is_skipped(s3, folder):
    url = s3.copy(folder)
    s3.put("data/dog/17.jpg", b"no image")
    loader = hr.Loader(hr.open(url), 4, transform=[T.Resize((8, 8))], on_error="skip")
    with pytest.warns(hr.SkippedSampleWarning):
        assert sum(len(batch["label"]) for batch in loader) == 29


def test_a_replaced_object_is_an_error_or_the_old_bytes_until_it_is_opened_again(s3, folder):
    url = s3.copy(folder)
    cached, uncached = hr.open(url), hr.open(url, storage=NO_CACHE)
    old = cached.raw(0)["image"]
    s3.put("data/cat/00.jpg", old[:-1] + b"!")
    assert cached.raw(0)["image"] == old
    with pytest.raises(OSError, match=r"00\.jpg: it has been replaced"):
        list(hr.Loader(uncached, 1, on_error="skip"))
    assert hr.open(url).raw(0)["image"] == old[:-1] + b"!"


def test_a_replaced_shard_is_an_error(s3, blobs):
    dataset = hr.open(s3.copy(blobs))
    dataset["index"]
    key = next(key for key in s3.keys() if key.endswith(".shard"))  # noqa: SIM118
    s3.put(key, s3.get(key)[::-1])
    with pytest.raises(OSError, match="has been replaced"):
        epoch(dataset, on_error="skip")


def test_a_shard_that_is_cut_short_is_an_error_and_never_a_skip(publish, blobs, tmp_path):
    shard = next(shutil.copytree(blobs, tmp_path / "cut").glob("shards/*"))
    os.truncate(shard, shard.stat().st_size // 2)
    with pytest.raises(OSError, match="cut short"):
        epoch(hr.open(publish(tmp_path / "cut")), on_error="skip")


def test_a_proxy_that_drops_range_still_gives_the_right_bytes(s3, blobs):
    url = s3.copy(blobs)
    s3.proxy.rule = lambda request: "no range"
    assert epoch(hr.open(url)) == epoch(hr.open(blobs))


@pytest.mark.parametrize("call", ["ds[0]", "ds['index']", "list(hr.Loader(ds, 4))"])
def test_ctrl_c_ends_a_wait_for_the_network(s3, blobs, call):
    code = f"import sys, headrace as hr; ds = hr.open(sys.argv[1]); {call}"
    s3.proxy.rule = lambda request: "stall" if request.path.endswith(".shard") else None
    with subprocess.Popen(python_command(code, s3.copy(blobs)), stderr=subprocess.PIPE) as process:
        while not any(each.path.endswith(".shard") for each in s3.proxy.requests):
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert b"KeyboardInterrupt" in process.communicate(timeout=8)[1]


def test_a_dropped_loader_leaves_no_reader(s3, blobs):
    def readers():
        names = []
        for task in os.listdir("/proc/self/task"):
            with contextlib.suppress(OSError), open(f"/proc/self/task/{task}/comm") as file:
                names.append(file.read())
        return names.count("headrace-read\n")

    batches = iter(hr.Loader(hr.open(s3.copy(blobs)), 4, memory="2MB"))
    next(batches)
    assert readers() > 0
    del batches
    time.sleep(0.05)  # The system lists a thread for a moment after it is joined.
    assert readers() == 0


def test_pytorchs_forked_workers_read_remote_rows(s3, blobs):
    from torch.utils.data import DataLoader

    dataset = hr.open(s3.copy(blobs))[::10]
    assert dataset[0]["index"] == 0
    assert digests(DataLoader(dataset, 16, num_workers=2)) == epoch(dataset, shuffle=False)
