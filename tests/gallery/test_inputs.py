"""What users bring, through the API and the command line alike."""

import dataclasses
import io
import json
import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageFilter

from occluface import Gallery, ImageError, NoFaceError


@pytest.fixture
def identify(team, path, cli):
    """Identifies a file through both doors, which must agree."""

    def both(file):
        match = team.identify(file)
        [record] = cli("identify", path, file, "--json").json
        assert record == json.loads(json.dumps({"picture": str(file), **dataclasses.asdict(match)}))
        return match

    return both


@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientations(identify, team, faces, save, orientation):
    face = faces[0, 3]
    turned = face if orientation < 5 else face.T
    flips = [(), (1,), (0, 1), (0,), (), (0,), (0, 1), (1,)][orientation - 1]
    exif = Image.Exif()
    exif[0x0112] = orientation
    match = identify(save(np.flip(turned, flips), "phone.JPG", exif=exif, quality=100))
    assert match.label == "Ada"
    assert match.score == pytest.approx(team.identify(face).score, rel=0.1)


@pytest.mark.parametrize(
    ("mode", "name", "options"),
    [
        *[(mode, "face.png", {}) for mode in ("RGB", "RGBA", "LA", "P")],
        *[("L", f"face.{suffix}", {}) for suffix in ("gif", "tiff", "bmp", "pgm")],
        *[("I;16", f"face.{suffix}", {}) for suffix in ("png", "tiff", "pgm")],
        ("CMYK", "face.tiff", {}),
        ("L", "face.webp", {"lossless": True}),
        ("L", "subject01.glasses", {"format": "GIF"}),
        ("L", "Мои фото/顔 1.png", {}),
    ],
)
def test_formats_equal_the_plain_grey_picture(identify, team, faces, save, mode, name, options):
    face = faces[0, 3]
    image = face.astype(np.uint16) * 257 if mode == "I;16" else Image.fromarray(face).convert(mode)
    assert identify(save(image, name, **options)) == team.identify(face)


def test_heic(identify, faces, tmp_path):
    heif = pytest.importorskip("pillow_heif")
    heif.from_pillow(Image.fromarray(faces[0, 3]).convert("RGB")).save(
        tmp_path / "a.heic", quality=95
    )
    assert identify(tmp_path / "a.heic").label == "Ada"


def test_every_form_of_one_picture_gives_one_answer(team, path, faces, save):
    rgb = (faces[0, 3][..., None] * [1, 0.8, 0.4]).astype(np.uint8)
    file, grey = save(rgb), np.asarray(Image.fromarray(rgb).convert("L"))
    expected = team.identify(rgb)
    assert expected.label == "Ada"

    def forms():
        files = [file, str(file), file.read_bytes(), io.BytesIO(file.read_bytes())]
        arrays = [np.asfortranarray(rgb), rgb[:, :, ::-1].copy()[:, :, ::-1], rgb / 255]
        return [
            *files,
            *arrays,
            Image.fromarray(rgb),
            grey / 255,
            grey.astype(np.int64),
            grey * 1.0,
        ]

    assert team.identify_many(forms()) == [expected] * len(forms())
    assert Gallery(path, color="bgr").identify(rgb[:, :, ::-1]) == expected
    assert [team.enroll("Ada", form).images for form in forms()] == [4] * len(forms())


@pytest.mark.parametrize(
    ("image", "words"),
    [
        (None, "None"),
        (np.full((160, 128), np.nan), "NaN"),
        (np.full((160, 128), -3), "-3"),
        (np.full((160, 128), 300.0), "300"),
        (np.empty((0, 128)), "empty"),
        (np.zeros((5, 160, 128), np.uint8), "as a list"),
    ],
)
def test_a_bad_array_says_what_arrived(team, image, words):
    for call in (
        lambda: team.identify(image),
        lambda: team.identify_many(image),
        lambda: team.verify(image, "Ada"),
        lambda: team.enroll("Ada", image),
    ):
        with pytest.raises(ImageError, match=words):
            call()


def test_mixed_sizes_and_one_image_beside_fifty(faces, path, cli, save, tmp_path):
    for index in range(50):
        image = Image.fromarray(faces[0, index % 3]).resize((90 + index, 112 + index))
        save(image, f"people/Ada/{index}.png")
    save(faces[1, 0], "people/Bob/0.png")
    cli("enroll", path, tmp_path / "people", "--aligned")
    assert cli("list", path).stdout == "Ada\t50\nBob\t1\n"
    answers = Gallery(path).identify_many(list(faces[:2, 3]))
    assert [match.candidates[0][0] for match in answers] == ["Ada", "Bob"]


@pytest.mark.parametrize("kind", ["black", "white", "flat", "noise", "blurred", "dot"])
def test_an_unusable_frame_is_never_a_match_and_is_refused(
    identify, team, path, cli, faces, save, kind
):
    file = save(
        {
            "black": np.zeros((160, 128), np.uint8),
            "white": np.full((160, 128), 255, np.uint8),
            "flat": np.full((160, 128), 90, np.uint8),
            "noise": np.random.default_rng(0).integers(256, size=(160, 128), dtype=np.uint8),
            "blurred": Image.fromarray(faces[0, 0]).filter(ImageFilter.GaussianBlur(6)),
            "dot": np.full((1, 1), 90, np.uint8),
        }[kind]
    )
    match = identify(file)
    assert (match.status, match.label, match.candidates) == ("low_quality", None, [])
    assert "low_quality" in cli("verify", path, file, "Ada", status=1).stdout
    with pytest.raises(NoFaceError, match=r"probe\.png"):
        team.enroll("Dee", file)
    assert match.reason in cli("enroll", path, "Dee", file, status=2).stderr
    assert "Dee" not in team


@pytest.mark.parametrize("gamma", [0.5, 2.0])
def test_strangers_in_dim_or_bright_light_are_unknown(identify, faces, save, gamma):
    lit = (255 * (faces[3:13, 3] / 255) ** gamma).astype(np.uint8)
    assert [identify(save(face)).status for face in lit].count("unknown") >= 9


def test_a_header_that_claims_too_many_pixels(team, path, cli, faces, save):
    file = save(faces[0, 3])
    data = bytearray(file.read_bytes())
    data[16:24] = struct.pack(">II", 20_000, 20_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    file.write_bytes(data)
    with pytest.raises(ImageError, match="179 megapixels"):
        team.identify(file)
    assert "179 megapixels" in cli("identify", path, file, status=2).stderr


@pytest.mark.parametrize(
    "label", ["=1+1", "<b>", "../x", "'; drop table people; --", "李 雷", "007", "%s", "unknown"]
)
def test_a_label_stays_text(team, path, cli, faces, save, tmp_path, label):
    file = save(faces[5, 0])
    files = set(tmp_path.rglob("*"))
    cli("enroll", path, label, file)
    assert team.identify(file).label == label
    assert cli("list", path).stdout.splitlines()[-1] == f"{label}\t1"
    assert cli("verify", path, file, label, "--json").json["label"] == label
    cli("remove", path, label)
    assert team.labels == ["Ada", "Bob", "Cy"]
    assert set(tmp_path.rglob("*")) == files


def test_a_label_cannot_drive_the_terminal(team, path, cli, faces, save):
    label, file = "Eve\n\x1b[2Jmatch Ada", save(faces[5, 0])
    for arguments in [("enroll", label, file), ("identify", file), ("verify", file, label)]:
        [line] = cli(arguments[0], path, *arguments[1:]).stdout.splitlines()
        assert r"Eve\n\x1b[2Jmatch Ada" in line
    assert len(cli("list", path).stdout.splitlines()) == 4
    assert cli("list", path, "--json").json["people"][-1]["label"] == label
