import json
import sys
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import torch
from running import python_command, run, torchrun

import headrace as hr
from headrace import _frameworks
from headrace import transforms as T


def test_torch_gets_tensors_in_the_batchs_own_memory(arrays):
    dataset = arrays.with_column("text", ["a"] * 40).with_column(
        "ragged", [[0] * i for i in range(40)]
    )
    batch = next(iter(hr.Loader(dataset, 4, framework="torch", layout="channels_last")))
    assert batch["image"].is_contiguous(memory_format=torch.channels_last)
    assert (batch["label"].dtype, batch["text"]) == (torch.int64, ["a"] * 4)
    assert all(isinstance(each, torch.Tensor) for each in batch["ragged"])
    array = np.zeros(8)
    assert _frameworks.converter("torch")(array).data_ptr() == array.ctypes.data


def test_numpy_gets_bfloat16_from_ml_dtypes(arrays, monkeypatch):
    def batch(dtype):
        return next(iter(hr.Loader(arrays, 4, transform=[T.ToFloat(dtype)])))["image"]

    assert np.array_equal(batch("bfloat16"), batch(np.float32).astype(ml_dtypes.bfloat16))
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    with pytest.raises(ImportError, match="pip install ml_dtypes"):
        batch("bfloat16")


def test_a_missing_framework_or_device_is_an_error_up_front(arrays, monkeypatch):
    monkeypatch.setitem(sys.modules, "jax", None)
    with pytest.raises(hr.Error, match="pip install jax"):
        hr.Loader(arrays, 4, framework="jax")
    with pytest.raises(hr.Error, match="cannot use device='cuda:99'"):
        hr.Loader(arrays, 4, framework="torch", device="cuda:99")


# In processes of their own, since their threads would trouble the tests that fork.
@pytest.mark.parametrize("framework", ["jax", "tensorflow"])
def test_jax_and_tensorflow_get_the_same_values_without_a_copy(framework):
    code = """
        import sys, numpy as np, headrace as hr
        from headrace import _frameworks, transforms as T
        framework = sys.argv[1]
        module = __import__(framework)
        kind = module.Array if framework == "jax" else module.Tensor
        pixels = np.random.default_rng(0).integers(0, 256, (5, 9, 7, 3), np.uint8)
        dataset = hr.from_arrays(image=pixels, label=np.arange(5), flag=np.arange(5) > 2)
        moved = {"batch_transform": dict, "device": "cpu"}
        for dtype in ("float32", "float16", "bfloat16"):
            for extra in ({}, {"layout": "channels_last"}, moved):
                options = {"transform": [T.Normalize(0.5, 0.2, dtype)], **extra}
                ours = hr.Loader(dataset, 3, framework=framework, **options)
                for batch, expected in zip(ours, hr.Loader(dataset, 3, **options), strict=True):
                    assert all(isinstance(value, kind) for value in batch.values())
                    assert dtype in repr(batch["image"].dtype)
                    assert all(np.array_equal(batch[name], expected[name]) for name in expected)
        array = next(iter(hr.Loader(dataset, 5)))["image"]
        converted = _frameworks.converter(framework)(array)
        print(np.from_dlpack(converted).ctypes.data == array.ctypes.data)
        try:
            (batch,) = hr.Loader(hr.from_arrays(id=[2**40]), 1, framework=framework)
            print(int(batch["id"][0]) == 2**40)
        except hr.Error as error:
            print("jax_enable_x64" in str(error))
    """
    assert run(python_command(code, framework)).split() == ["True", "True"]


def test_lightning_resumes_from_any_checkpoint_with_the_same_samples(tmp_path):
    run([sys.executable, Path(__file__).with_name("lightning_program.py"), tmp_path, "resume"])
    result = json.loads((tmp_path / "0.json").read_text())
    unbroken = result["unbroken"]
    assert [sorted(np.concatenate(unbroken[i : i + 4])) for i in (0, 4, 8)] == [[*range(30)]] * 3
    assert unbroken[:4] != unbroken[4:8]
    assert len(result["resumed"]) == 10
    for steps, rest in result["resumed"]:
        assert rest == unbroken[steps:]


def test_lightning_starts_its_own_ranks(tmp_path):
    program = Path(__file__).with_name("lightning_program.py")
    run(["env", "GLOO_SOCKET_IFNAME=lo", sys.executable, program, tmp_path, "ddp"])
    ranks = [json.loads((tmp_path / f"{rank}.json").read_text())["unbroken"] for rank in (0, 1)]
    for start in (0, 2, 4):
        batches = [batch for rank in ranks for batch in rank[start : start + 2]]
        assert sorted(np.concatenate(batches)) == list(range(30))


def test_beside_accelerate(tmp_path):
    torchrun(2, Path(__file__).with_name("accelerate_program.py"), tmp_path)
    ranks = [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1)]
    assert sorted(row for rank in ranks for row in rank["head"] + rank["rest"]) == list(range(45))
