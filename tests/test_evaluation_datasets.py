import unicodedata

import numpy as np
import pytest
from PIL import Image

from folders import save_ar, save_people
from occluface.drawing import draw_faces
from occluface.errors import ImageError
from occluface.evaluation import Dataset, load_ar, load_folder, load_orl, load_yale_b


def test_a_folder_loads_person_by_person_in_natural_order(tmp_path):
    faces = save_people(tmp_path, ["p2", "p10"], 11)
    images, labels, subsets = load_folder(tmp_path)
    np.testing.assert_array_equal(images, faces)
    assert labels.tolist() == ["p2"] * 11 + ["p10"] * 11
    assert subsets.tolist() == [*range(1, 12)] * 2


def test_clutter_is_skipped_and_counted_and_hidden_files_are_ignored(tmp_path):
    faces = save_people(tmp_path, ["Ada", "Bo"], 2)
    (tmp_path / "Bo" / "2.png").rename(tmp_path / "Bo" / "subject02.glasses")
    for hidden in (".DS_Store", "Ada/._1.png"):
        (tmp_path / hidden).write_bytes(b"\0\5\26\7")
    for clutter in ("notes.txt", "Ada/Thumbs.db"):
        (tmp_path / clutter).write_text("not a picture")
    (tmp_path / "Nobody").mkdir()
    save_people(tmp_path, [".thumbnails"], 1)
    data = load_folder(tmp_path)
    np.testing.assert_array_equal(data.images, faces)
    assert (data.skipped, data.unreadable) == (3, [])


def test_a_damaged_picture_is_named_and_the_rest_keep_their_subsets(tmp_path, caplog):
    save_people(tmp_path, ["Ada"], 3)
    damaged = tmp_path / "Ada" / "2.png"
    damaged.write_bytes(damaged.read_bytes()[:200])
    data = load_folder(tmp_path)
    assert data.unreadable == ["Ada/2.png"]
    assert data.subsets.tolist() == [1, 3]
    assert str(damaged) in caplog.text


def test_labels_in_any_script_come_back_and_two_spellings_are_one_person(tmp_path):
    decomposed = unicodedata.normalize("NFD", "Zoë")
    save_people(tmp_path, ["007", "Zoë", decomposed, "李 小龍"], 1)
    assert load_folder(tmp_path).labels.tolist() == ["007", decomposed, decomposed, "李 小龍"]


@pytest.mark.parametrize("size", [50, (50,), (0, 40), (50.5, 40)])
def test_a_size_is_two_whole_numbers(tmp_path, size):
    save_people(tmp_path, ["Ada"], 1)
    with pytest.raises(ValueError, match="size must be"):
        load_folder(tmp_path, size=size)


def test_mixed_sizes_load_as_they_are_or_resized(tmp_path):
    save_people(tmp_path, ["Ada", "Bo"], 2)
    Image.new("L", (30, 50)).save(tmp_path / "Ada" / "1.png")
    data = load_folder(tmp_path)
    assert [image.shape for image in data.images] == [(50, 30), *[(40, 32)] * 3]
    with pytest.raises(ImageError, match=r"Ada/1.png has shape \(50, 30\) and Ada/2.png has \(40"):
        data.require_one_size("lrc")
    assert load_folder(tmp_path, size=(20, 16)).images.shape == (4, 20, 16)


def test_the_folder_that_an_archive_unpacks_into_is_entered(tmp_path):
    save_people(tmp_path / "att_faces", ["s1", "s2"], 2)
    assert load_orl(tmp_path).labels.tolist() == ["s1", "s1", "s2", "s2"]


def test_folders_that_hold_something_else_say_what_is_needed(tmp_path):
    with pytest.raises(ValueError, match="a folder of pictures for each person"):
        load_folder(tmp_path)
    save_people(tmp_path, ["Ada"], 2)
    with pytest.raises(ValueError, match="a folder of pictures for each person"):
        load_folder(tmp_path / "Ada")
    for load, example in ((load_ar, "m-001-01"), (load_orl, "s1/1"), (load_yale_b, "yaleB01_")):
        with pytest.raises(ValueError, match=example):
            load(tmp_path)


@pytest.mark.parametrize("load", [load_ar, load_folder])
@pytest.mark.parametrize("name", ["{}-{:03}-{:02}.pgm", "{}-{:03}-{:02}.bmp"])
def test_ar_conditions_come_from_the_file_names(tmp_path, load, name):
    save_ar(tmp_path, 1, 1, name)
    data = load(tmp_path)
    assert data.labels.tolist() == ["m-001"] * 26 + ["w-001"] * 26
    numbers = {
        condition: (np.flatnonzero(data.subsets[:26] == condition) + 1).tolist()
        for condition in data.subsets
    }
    assert numbers == {
        "neutral": [1, 14],
        "expression": [2, 3, 4, 15, 16, 17],
        "light": [5, 6, 7, 18, 19, 20],
        "sunglasses": [8, 9, 10, 21, 22, 23],
        "scarf": [11, 12, 13, 24, 25, 26],
    }


@pytest.mark.parametrize("load", [load_yale_b, load_folder])
def test_yale_b_loads_as_downloaded(data_path, load):
    data = load(data_path("yaleb"))
    assert data.images.shape == (2414, 192, 168)
    assert len(set(data.labels)) == 38
    assert np.bincount(data.subsets).tolist() == [0, 263, 456, 455, 526, 714]


def test_orl_loads_as_downloaded(data_path):
    images, labels, subsets = load_orl(data_path("orl"))
    assert images.shape == (400, 112, 92)
    assert labels[::10].tolist() == [f"s{person}" for person in range(1, 41)]
    assert subsets.tolist() == [*range(1, 11)] * 40


def test_a_dataset_needs_a_label_for_each_image():
    with pytest.raises(ValueError, match=r"4 images, but labels of shape \(3,\)"):
        Dataset(draw_faces(2, 2)[0], [0, 0, 1])
