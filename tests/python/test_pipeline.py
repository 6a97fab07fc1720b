import concurrent.futures
import itertools
import pickle
import threading
import time

import numpy as np
import pytest
import torch
from running import digests, python_command, run
from scenes import check_objects, scenes
from torchvision.transforms import v2

import headrace as hr
from headrace import transforms as T

SERVING = [T.Resize(40), T.CenterCrop(32), T.Normalize((0.4, 0.5, 0.6), 0.2)]


@pytest.fixture
def files(images):
    return [images.raw(row)["image"] for row in range(len(images))]


@pytest.mark.parametrize("layout", ["NCHW", "NHWC", "channels_last"])
@pytest.mark.parametrize(
    "transform",
    [
        SERVING,
        [SERVING[0], np.flipud, *SERVING[1:]],
        v2.Compose([v2.Resize((9, 9)), v2.PILToTensor()]),
    ],
    ids=["native", "python", "torchvision"],
)
def test_serving_has_the_bits_of_training(images, files, transform, layout):
    (batch,) = hr.Loader(images, 30, transform=transform, layout=layout, framework="torch")
    pipeline = pickle.loads(pickle.dumps(hr.Pipeline(transform, layout=layout, framework="torch")))
    assert torch.equal(pipeline(files), batch["image"])
    assert pipeline(files).stride() == batch["image"].stride()
    assert torch.equal(pipeline(memoryview(files[5])), batch["image"][5])
    assert torch.equal(pipeline(images[8]["image"]), batch["image"][8])
    assert torch.equal(pipeline({"image": files[5], "name": "a"})["image"], batch["image"][5])


def test_many_threads_share_one(files):
    pipeline = hr.Pipeline(SERVING, threads=3)
    expected = pipeline(files)
    with concurrent.futures.ThreadPoolExecutor(6) as pool:
        results = pool.map(lambda i: pipeline(files[i : i + 1 + i % 4]), list(range(26)) * 8)
        for i, result in zip(itertools.cycle(range(26)), results):
            assert np.array_equal(result, expected[i : i + 1 + i % 4])


def test_random_transforms_follow_from_the_seed_and_the_count(files):
    first, second, other = (hr.Pipeline(T.RandomResizedCrop(8), seed=seed) for seed in (1, 1, 2))
    apart = [first(files[0]) for _ in range(6)]
    assert np.array_equal(apart, second([files[0]] * 6))
    assert len({*digests([[each] for each in [*apart, other(files[0])]])}) == 7


def test_bad_input_is_named(files):
    with pytest.raises(hr.SampleError, match="not an image") as caught:
        hr.Pipeline(SERVING)([files[0], files[1], b"text", b""])
    assert caught.value.index == 2
    with pytest.raises(hr.Error, match="images 0 and 1 cannot be stacked"):
        hr.Pipeline()(files)
    with pytest.raises(TypeError, match="bytes of a file or an array, not str"):
        hr.Pipeline()("a.jpg")
    with pytest.raises(hr.Error, match="ColorJitter: it cannot follow Normalize"):
        hr.Pipeline([*SERVING, T.ColorJitter(1)])
    assert [
        each.shape[0]
        for each in hr.Pipeline(stack_images=False, schema={"image": hr.Image("L")})(files)
    ] == [1] * 30


def frames(count, taken=None):
    """Each has its number in every pixel. All are one buffer, as a camera's are."""
    frame = np.zeros((2, 2, 1), np.uint8)
    for number in range(count):
        frame[:] = number
        if taken is not None:
            taken.append(number)
        yield frame


def numbers(batches):
    return [batch[:, 0, 0, 0].tolist() for batch in batches]


def test_a_stream_keeps_order_and_reads_only_a_little_ahead():
    taken = []
    stream = hr.Pipeline().stream(frames(250, taken), max_batch=4, max_wait_ms=None)
    first = next(stream)
    time.sleep(0.2)
    assert len(taken) <= 4 * 4
    assert numbers([first, *stream]) == [list(range(i, min(i + 4, 250))) for i in range(0, 250, 4)]


def test_a_stream_does_not_wait_for_a_source_that_waits_for_it():
    answered = threading.Semaphore(0)

    def requests():
        for frame in frames(5):
            yield frame
            assert answered.acquire(timeout=60)

    found = []
    for batch in hr.Pipeline().stream(requests(), max_batch=4, max_wait_ms=2):
        found += numbers([batch])
        answered.release()
    assert found == [[0], [1], [2], [3], [4]]


def test_a_failure_comes_after_all_before_it(files):
    def source():
        yield from files[:5]
        raise OSError("unplugged")

    pipeline, sizes = hr.Pipeline(SERVING), []
    with pytest.raises(OSError, match="unplugged"):
        sizes.extend(map(len, pipeline.stream(source(), 4, None, shuffle_buffer=2)))
    damaged = [*files[:6], b"", *files[6:9]]
    with pytest.raises(hr.SampleError, match="sample 6"):
        sizes.extend(map(len, pipeline.stream(damaged, 4, None)))
    assert sizes == [4, 1, 4, 2]
    with pytest.warns(hr.SkippedSampleWarning, match="sample 6"):
        kept = list(pipeline.stream(damaged, 4, None, on_error="skip"))
    assert np.array_equal(np.concatenate(kept), pipeline(files[:9]))


def test_a_shuffle_buffer_mixes_and_gives_each_sample_once():
    orders = [
        np.ravel(numbers(hr.Pipeline(seed=s).stream(frames(240), 8, None, shuffle_buffer=50)))
        for s in (0, 0, 1)
    ]
    assert sorted(orders[0]) == list(range(240))
    assert orders[0].tolist() == orders[1].tolist() != orders[2].tolist()
    assert np.mean(np.diff(orders[0]) == 1) < 0.1


def test_an_endless_stream_of_dicts_feeds_training():
    dataset = scenes(10)
    schema = {name: dataset.schema[name] for name in ("boxes", "masks", "keypoints")}
    pipeline = hr.Pipeline(T.RandomCrop(30), schema=schema, layout="NHWC", framework="torch")
    source = ({**row, "id": i % 10} for i, row in enumerate(itertools.cycle(list(dataset))))
    for batch in itertools.islice(pipeline.stream(source, 3, None, shuffle_buffer=4), 12):
        assert (batch["image"].shape, batch["id"].shape) == ((3, 30, 30, 3), (3,))
        for i in range(3):
            check_objects({name: column[i].numpy() for name, column in batch.items()})


def test_the_interpreter_ends_cleanly_in_the_middle_of_a_stream():
    code = """
        import itertools, numpy as np, headrace as hr
        image = np.zeros((900, 900, 3), np.uint8)
        stream = hr.Pipeline(hr.transforms.GaussianBlur(31, 9)).stream(itertools.repeat(image))
        print(next(stream).shape[1:])
    """
    assert run(python_command(code)) == "(3, 900, 900)\n"
