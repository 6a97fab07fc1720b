import io
import struct
import zlib

import numpy as np
import pytest
from pictures import picture, upright
from PIL import Image
from running import python_command, run, transformed

import headrace as hr
from headrace import transforms as T


def encoded(image, format, **options):
    stream = io.BytesIO()
    image.save(stream, format, **options)
    return stream.getvalue()


def only_sample(folder, data, name="a.jpg", **options):
    (folder / name).write_bytes(data)
    return hr.open(folder, **options)[0]["image"]


def real_images(real_data, name):
    dataset = hr.open(real_data / name, labels=False)
    dataset = dataset.filter(np.array(["monkey12" not in path for path in dataset["path"]]))
    return dataset, [np.asarray(upright(real_data / name / path)) for path in dataset["path"]]


@pytest.mark.usefixtures("_each_simd_target")
@pytest.mark.parametrize("name", ["images", "photos", "coco"])
def test_real_files_equal_pillow_whole_and_cropped_cold_and_warm(real_data, name):
    dataset, expected = real_images(real_data, name)
    for path, sample, pixels in zip(dataset["path"], dataset, expected, strict=True):
        assert np.array_equal(sample["image"], pixels), path
    # The same draws on arrays say where each crop lies.
    decoded = hr.from_arrays(image=expected)
    crop = [T.RandomCrop((77, 131), pad_if_needed=True), T.RandomHorizontalFlip()]
    for seed in range(3):
        ours, theirs = (transformed(each, crop, seed=seed) for each in (dataset, decoded))
        assert np.array_equal(ours, theirs)


def test_every_real_file_is_a_sample(real_data):
    files = [path for path in (real_data / "images").rglob("*") if path.is_file()]
    assert len(hr.open(real_data / "images")) == len(files)


def test_twelve_bit_jpeg_is_a_clear_error(real_data):
    dataset = hr.open(real_data / "images" / "jpeg").filter(path="monkey12.jpg")
    with pytest.raises(hr.SampleError, match=r"monkey12\.jpg.*(12-bit|precision 12)"):
        dataset[0]


def test_gray_mode_equals_pillow(real_data):
    dataset = hr.open(real_data / "images" / "exif", schema={"image": hr.Image(mode="L")})
    for sample in dataset:
        expected = upright(real_data / "images" / "exif" / sample["path"], "L")
        assert np.array_equal(sample["image"], np.asarray(expected)[..., None])


@pytest.mark.parametrize(
    ("format", "mode", "options"),
    [
        ("JPEG", "RGB", {"progressive": True}),
        ("JPEG", "CMYK", {}),
        ("JPEG", "RGB", {"restart_marker_rows": 1}),
        ("PNG", "RGBA", {}),
        ("PNG", "P", {"transparency": 3}),
        ("PNG", "1", {}),
        ("WEBP", "RGB", {}),
        ("WEBP", "RGBA", {"lossless": True}),
        ("GIF", "P", {}),
        ("BMP", "RGB", {}),
        ("TIFF", "L", {}),
        ("PPM", "RGB", {}),
    ],
)
def test_the_content_decides_the_format(tmp_path, format, mode, options):
    data = encoded(picture(61, 47).convert(mode), format, **options)
    assert np.array_equal(only_sample(tmp_path, data, "a.JPEG"), upright(tmp_path / "a.JPEG"))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
@pytest.mark.parametrize("orientation", range(10))
def test_images_are_turned_upright(tmp_path, format, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = encoded(picture(37, 50), format, exif=exif)
    expected = upright(io.BytesIO(data))
    assert np.array_equal(only_sample(tmp_path, data), expected)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_orient_false_leaves_images_as_stored(tmp_path, format):
    exif = Image.Exif()
    exif[0x0112] = 6
    data = encoded(picture(37, 50), format, exif=exif)
    image = only_sample(tmp_path, data, schema={"image": hr.Image(orient=False)})
    assert np.array_equal(image, upright(io.BytesIO(encoded(picture(37, 50), format))))


@pytest.mark.parametrize("format", ["PNG", "TIFF", "PPM"])
def test_sixteen_bits_are_scaled(tmp_path, format):
    values = np.arange(256, dtype=np.uint16).reshape(16, 16)
    image = only_sample(tmp_path, encoded(Image.fromarray(values * 257), format))
    assert np.array_equal(image, np.dstack([values] * 3))


def test_bytes_after_the_image_are_ignored(tmp_path):
    for format in ("JPEG", "PNG", "WEBP"):
        data = encoded(picture(90, 70), format)
        assert np.array_equal(
            only_sample(tmp_path, data + b"\0junk" * 9), upright(io.BytesIO(data))
        )


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "GIF", "BMP"])
@pytest.mark.parametrize("share", [0, 0.01, 0.3, 0.95])
def test_a_cut_off_file_is_an_error_with_its_path(tmp_path, format, share):
    data = encoded(picture(90, 70), format)
    with pytest.raises(hr.SampleError) as caught:
        only_sample(tmp_path, data[: int(len(data) * share)])
    assert (caught.value.index, caught.value.location) == (0, str(tmp_path / "a.jpg"))
    assert str(tmp_path / "a.jpg") in str(caught.value)


def test_a_jpeg_that_was_cut_and_then_closed_is_an_error(tmp_path):
    data = encoded(picture(90, 70), "JPEG")
    with pytest.raises(hr.SampleError, match="premature end"):
        only_sample(tmp_path, data[: len(data) // 2] + b"\xff\xd9")


@pytest.mark.parametrize("data", [b"<html>404</html>", b"%!PS-Adobe-3.0 EPSF-3.0\n"])
def test_what_is_no_image_is_an_error(tmp_path, data):
    with pytest.raises(hr.SampleError, match="not an image"):
        only_sample(tmp_path, data)


def test_a_claim_of_too_many_pixels_is_refused_without_memory(tmp_path):
    jpeg = bytearray(encoded(picture(16, 16), "JPEG"))
    at = jpeg.index(b"\xff\xc0") + 5
    jpeg[at : at + 4] = struct.pack(">HH", 60_000, 60_000)
    png = bytearray(encoded(picture(16, 16), "PNG"))
    png[16:24] = struct.pack(">II", 2_000_000_000, 3)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    (tmp_path / "a.jpg").write_bytes(jpeg)
    (tmp_path / "b.png").write_bytes(png)
    code = """
        import sys, headrace as hr
        for row in (0, 1):
            try:
                hr.open(sys.argv[1])[row]
            except hr.SampleError as error:
                print(error)
        print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
    """
    *messages, peak_kb = run(python_command(code, tmp_path)).splitlines()
    assert ["over the limit of 268435456" in message for message in messages] == [True, True]
    assert int(peak_kb) < 150_000


def test_without_pillow_rare_formats_name_it(tmp_path):
    picture(8, 8).save(tmp_path / "a.bmp")
    picture(8, 8).save(tmp_path / "b.png")
    code = """
        import sys, headrace as hr
        sys.modules["PIL"] = None
        dataset = hr.open(sys.argv[1])
        print(dataset[1]["image"].shape)
        try:
            dataset[0]
        except hr.SampleError as error:
            print(error)
    """
    output = run(python_command(code, tmp_path))
    assert "(8, 8, 3)" in output
    assert "pip install pillow" in output
