from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from occluface.evaluation import Dataset, fixed_split, random_split


def dataset(labels, pictures=None):
    """Flat images, whose grey level says which picture each is."""
    pictures = range(len(labels)) if pictures is None else pictures
    return Dataset(np.tile(np.array(pictures, np.uint8)[:, None, None], (1, 2, 2)), labels)


@pytest.mark.parametrize(("train", "enrolled"), [(None, (1, 2, 25)), (3, (1, 3, 3))])
def test_each_person_gives_half_their_images_or_the_number_asked_for(train, enrolled):
    data = dataset(np.random.default_rng(0).permutation([*"a", *"b" * 5, *"c" * 50]))
    split = random_split(data, train)
    assert Counter(data.labels[split.train]) == dict(zip("abc", enrolled, strict=True))
    assert sorted([*split.train, *split.test]) == list(range(56))


def test_the_seed_decides_the_split():
    data = dataset([0, 1] * 10)
    first, again, other = (random_split(data, seed=seed).train.tolist() for seed in (1, 1, 2))
    assert first == again != other


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9))), st.integers(0, 99))
def test_no_picture_is_on_both_sides_even_under_two_names(images, seed):
    labels, pictures = zip((0, 10), (0, 11), *images, strict=True)
    data = dataset(labels, pictures)
    even = np.arange(len(labels)) % 2 == 0
    for split in (random_split(data, seed=seed), fixed_split(data, even, ~even)):
        assert not {pictures[i] for i in split.train} & {pictures[i] for i in split.test}


def test_splits_that_cannot_be_made_say_why():
    with pytest.raises(ValueError, match=r"2 different images, and the most .* is 1"):
        random_split(dataset([0, 0, 1], [5, 5, 6]))
    with pytest.raises(ValueError, match="image 1 would be both enrolled and probed"):
        fixed_split(dataset([0, 0, 0]), [0, 1], [1, 2])
    with pytest.raises(ValueError, match="enrols 1 images and probes 0"):
        fixed_split(dataset([0, 0]), [0], [])
