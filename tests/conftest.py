import os
from pathlib import Path

import pytest

# No test, nor any command that one starts, may download a detector.
os.environ["OCCLUFACE_DETECTOR"] = "viola-jones"

DATA = Path(os.environ.get("OCCLUFACE_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def data_path():
    """Finds a data set by name, and skips the test where it is absent."""

    def find(name):
        if not (DATA / name).exists():
            pytest.skip(f"{name} is not in the folder that OCCLUFACE_DATA names")
        return DATA / name

    return find
