import io
import struct
import subprocess
import sys
import warnings
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image, ImageOps
from scipy import sparse

from occluface import ImageError, images
from occluface.images import as_stack, list_pictures, read_image, read_images, resize

GREY = np.random.default_rng(0).integers(0, 256, (24, 16), dtype=np.uint8)
RGB = np.random.default_rng(1).integers(0, 256, (24, 16, 3), dtype=np.uint8)


def encode(picture, format, **options):
    file = io.BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)
    assert actual.flags.c_contiguous


def png_that_claims(width, height):
    file = bytearray(encode(Image.new("L", (1, 1)), "PNG"))
    file[16:24] = struct.pack(">II", width, height)
    file[29:33] = struct.pack(">I", zlib.crc32(file[12:29]))
    return bytes(file)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation_gives_the_upright_picture(orientation, format, tmp_path):
    upright = np.kron(GREY, np.ones((24, 24), np.uint8))  # flat blocks survive JPEG
    stored = [
        *(upright, upright[:, ::-1], upright[::-1, ::-1], upright[::-1]),
        *(upright.T, upright.T[::-1], upright.T[::-1, ::-1], upright.T[:, ::-1]),
    ][orientation - 1]
    exif = Image.Exif()
    exif[0x0112] = orientation
    options = {"JPEG": {"quality": 100}, "WEBP": {"lossless": True}}.get(format, {})
    path = tmp_path / "photo"
    Image.fromarray(stored).save(path, format, exif=exif, **options)
    assert_same(read_image(path), upright)
    with path.open("rb") as file, Image.open(file) as picture:
        assert_same(read_image(picture), upright)
        assert_same(read_image(picture), upright)
        assert_same(read_image(ImageOps.exif_transpose(picture)), upright)


@pytest.mark.parametrize(
    ("mode", "format", "options"),
    [
        ("RGBA", "PNG", {}),
        ("LA", "PNG", {}),
        ("P", "PNG", {}),
        ("P", "PNG", {"transparency": bytes(range(256))}),
        ("P", "GIF", {}),
        ("CMYK", "TIFF", {}),
        ("F", "TIFF", {}),
        ("RGB", "WEBP", {"lossless": True}),
        ("RGB", "BMP", {}),
        ("L", "PPM", {}),
    ],
)
def test_every_mode_and_format_gives_the_grey_picture(mode, format, options, tmp_path):
    path = tmp_path / "subject01.glasses"
    Image.fromarray(GREY).convert(mode).save(path, format, **options)
    assert_same(read_image(path), GREY)


@pytest.mark.parametrize("format", ["PNG", "TIFF", "PPM"])
@pytest.mark.parametrize("picture", [GREY, GREY // 8], ids=["bright", "dark"])
def test_16_bit_files_are_scaled_by_their_depth(picture, format):
    deep = Image.fromarray(picture.astype(np.uint16) * 257)
    assert_same(read_image(encode(deep, format)), picture)


def test_an_8_bit_picture_widened_to_mode_i_keeps_its_values():
    assert_same(read_image(Image.fromarray(GREY).convert("I")), GREY)
    assert_same(read_image(encode(Image.fromarray(GREY.astype(np.int32)), "TIFF")), GREY)


def test_heic_is_read_if_pillow_heif_is_installed_and_named_if_not(monkeypatch):
    pillow_heif = pytest.importorskip("pillow_heif")
    picture = resize(GREY, (96, 64))
    file = io.BytesIO()
    pillow_heif.from_pillow(Image.fromarray(picture)).save(file, quality=95)
    assert np.abs(read_image(file).astype(int) - picture).mean() < 2
    assert "HEIF" not in Image.OPEN

    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    with pytest.raises(ImageError, match="limit"):
        read_image(file)
    monkeypatch.setattr(images, "find_spec", lambda name: None)
    with pytest.raises(ImageError, match="pip install pillow-heif"):
        read_image(file)


def test_postscript_is_not_handed_to_pillow():
    with pytest.raises(ImageError, match="not a JPEG"):
        read_image(encode(Image.fromarray(GREY), "EPS"))


@pytest.mark.parametrize("format", ["PNG", "JPEG"])
def test_one_picture_in_every_form(format, tmp_path):
    class Stream:
        def read(self):
            return data

    data = encode(Image.fromarray(RGB), format)
    path = tmp_path / "Зоя 写真.JPG"
    path.write_bytes(data)
    picture = Image.open(io.BytesIO(data))
    rgb = np.asarray(picture)
    expected = read_image(rgb)
    np.testing.assert_allclose(expected, rgb @ [0.299, 0.587, 0.114], atol=0.51)
    for form in (path, str(path), data, bytearray(data), io.BytesIO(data), Stream(), picture):
        assert_same(read_image(form), expected)
        assert_same(read_image(form, color="bgr"), expected)  # only arrays have an order


def test_a_large_jpeg_equals_its_array():
    picture = Image.fromarray(RGB // 2 + 64).resize((1800, 1200), Image.Resampling.BILINEAR)
    data = encode(picture, "JPEG")
    assert_same(read_image(data), read_image(np.asarray(Image.open(io.BytesIO(data)))))


@pytest.mark.parametrize("scale", [np.uint8(1), 1 / 255])
def test_channel_orders(scale):
    expected = read_image(RGB)
    bgr = RGB[:, :, ::-1]
    assert_same(read_image(bgr * scale, color="bgr"), expected)
    assert_same(read_image(np.dstack([bgr, GREY]) * scale, color="bgr"), expected)
    assert_same(read_image(np.dstack([RGB, GREY]) * scale), expected)
    with pytest.raises(ValueError, match="'rgb' or 'bgr'"):
        read_image(RGB, color="hsv")


@pytest.mark.parametrize(
    "array",
    [
        GREY / 255,
        (GREY / 255).astype(np.float16),
        GREY / 255 + 1e-7,
        GREY / 255 - 1e-7,
        GREY.astype(np.float32),
        GREY.astype(np.int64),
        GREY.astype(np.uint16),
        GREY.astype(np.uint16) * 257,
        (GREY.astype(np.uint16) * 257).astype(">u2"),
        GREY[:, :, None],
        GREY.tolist(),
        np.asfortranarray(GREY),
        np.repeat(GREY, 2, axis=1)[:, ::2],
    ],
)
def test_number_types_and_layouts(array):
    assert_same(read_image(array), GREY)


def test_a_read_only_memory_map(tmp_path):
    np.save(tmp_path / "faces.npy", [RGB, RGB])
    mapped = np.load(tmp_path / "faces.npy", mmap_mode="r")
    assert_same(as_stack(mapped), np.array([read_image(RGB)] * 2))


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.array([[0.5, np.nan]]), "NaN"),
        (np.array([[0.5, -np.inf]]), "infinity"),
        (np.array([[-3, 9]]), "from -3 to 9"),
        (np.array([[-0.5, 0.5]]), "from -0.5 to 0.5"),
        (np.array([[0, 300]]), "from 0 to 300"),
        (np.array([[0, 1.2]]), "from 0 to 1.2"),
        (None, "got None"),
        (np.empty((0, 4)), r"empty.*\(0, 4\)"),
        (GREY.astype(complex), "complex128"),
        (GREY > 9, "bool"),
        (GREY[0], r"got \(16,\)"),
        (np.array([GREY, GREY]), r"got \(2, 24, 16\).*list"),
        (["a.jpg", "b.jpg"], "one image, got a list of 2"),
        ([[1, 2], [3]], "type list"),
        (b"", "damaged"),
        (io.StringIO("text"), "'rb'"),
        ("missing.jpg", "missing.jpg: No such file"),
    ],
)
def test_an_error_says_what_arrived(source, message):
    with pytest.raises(ImageError, match=message):
        read_image(source)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF", "WEBP", "TIFF", "BMP", "PPM"])
def test_a_truncated_file_is_named(format, tmp_path):
    data = encode(Image.fromarray(RGB), format)
    for length in (8, len(data) // 2):
        (tmp_path / "cut.jpg").write_bytes(data[:length])
        with pytest.raises(ImageError, match=r"cut\.jpg"):
            read_image(tmp_path / "cut.jpg")


def test_the_limit_on_pixels():
    with pytest.raises(ImageError, match="179 megapixels"):
        read_image(png_that_claims(20_000, 10_000))
    assert read_image(encode(Image.new("L", (12_000, 9_000)), "JPEG")).shape == (9_000, 12_000)


def test_threads_leave_the_warning_filters_as_they_were():
    before, data = list(warnings.filters), encode(Image.fromarray(GREY), "PNG")
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(read_image, [data] * 500))
    assert warnings.filters == before


def test_a_stack_that_is_ready_is_not_copied():
    stack = np.array([GREY, GREY])
    assert as_stack(stack) is stack
    assert np.shares_memory(as_stack(stack.reshape(2, -1), GREY.shape), stack)


def test_the_range_is_decided_for_each_image():
    assert_same(as_stack(np.array([GREY / 255, GREY])), np.array([GREY, GREY]))


def test_a_stack_from_mixed_forms():
    forms = [GREY.ravel().tolist(), encode(Image.fromarray(GREY), "PNG"), GREY / 255]
    assert_same(as_stack(forms, GREY.shape), np.array([GREY] * 3))
    assert [image.shape for image in read_images([GREY, GREY.T])] == [(24, 16), (16, 24)]


@pytest.mark.parametrize(
    ("X", "shape", "message"),
    [
        ([GREY, GREY, GREY.T], None, r"image 2 has shape \(16, 24\), but image 0 has \(24, 16\)"),
        (np.array([GREY]), (16, 24), r"\(24, 16\), but expected \(16, 24\)"),
        ([GREY, None], None, "image 1: .*None"),
        (GREY, None, "image_shape"),
        (GREY, (3, 5), r"16 values.*\(3, 5\)"),
        ([], None, "no images"),
        (np.empty((0, 4, 4), np.uint8), None, "no images"),
        ("face.jpg", None, "list of images"),
        (None, None, "None"),
        (sparse.csr_array(GREY), (4, 4), "dense"),
    ],
)
def test_a_bad_stack_is_explained(X, shape, message):
    with pytest.raises(ImageError, match=message):
        as_stack(X, shape)


def test_a_folder_with_clutter(tmp_path):
    png = encode(Image.fromarray(GREY), "PNG")
    pictures = {"2.JPG": png, "10.png": png, "broken.jpeg": b"", "subject01.glasses": png}
    clutter = {
        ".DS_Store": b"",
        "._2.jpg": b"",
        "Thumbs.db": b"\xd0\xcf",
        "notes.txt": b"P1 is Ada",
    }
    for name, data in (pictures | clutter).items():
        (tmp_path / name).write_bytes(data)
    (tmp_path / "older.jpg").mkdir()
    assert list_pictures(tmp_path) == ([tmp_path / name for name in pictures], 3)


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, occluface, occluface.photos; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"cv2", "matplotlib", "scipy", "sklearn"} & set(loaded)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("damage", [b"not a TIFF", b"II*\0\x08"])
def test_damaged_exif_data_is_ignored(kind, damage):
    plain, damaged = io.BytesIO(), io.BytesIO()
    picture = Image.linear_gradient("L")
    picture.save(plain, kind)
    picture.save(damaged, kind, exif=b"Exif\0\0" + damage)
    assert np.array_equal(read_image(damaged), read_image(plain))


def test_exif_data_that_ends_early_does_not_spoil_a_jpeg():
    file = io.BytesIO()
    Image.new("L", (8, 4)).save(file, "JPEG", exif=b"Exif\0\0II*\0\x08\0\0\0\x09\0abc")
    assert read_image(file).shape == (4, 8)
