from collections.abc import Sequence
from typing import Self, TypeAlias, final

import numpy as np
from numpy.typing import NDArray

_Faces: TypeAlias = NDArray[np.uint8]  # (n, h, w), in C order
_Floats: TypeAlias = NDArray[np.float64]
_Boxes: TypeAlias = Sequence[tuple[int, int, int, int]]  # top, left, height, width

__version__: str

def simd_level() -> str: ...
def thread_count(n_threads: int | None) -> int: ...

@final
class Cancel:
    def __new__(cls) -> Self: ...
    def set(self) -> None: ...

@final
class ModularModel:
    def __new__(cls, state: bytes) -> Self: ...
    @staticmethod
    def fit(
        method: str,
        faces: _Faces,
        people: Sequence[int],
        blocks: _Boxes,
        n_threads: int | None,
        cancel: Cancel,
    ) -> ModularModel: ...
    def distances(
        self, faces: _Faces, wanted: NDArray[np.bool], n_threads: int | None
    ) -> _Floats: ...
    def winners(
        self, faces: _Faces, kept: NDArray[np.bool], rule: str, floor: float, n_threads: int | None
    ) -> NDArray[np.intp] | None: ...

@final
class RegionModel:
    def __new__(cls, state: bytes) -> Self: ...
    @staticmethod
    def fit(
        metric: str,
        components: int,
        faces: _Faces,
        people: Sequence[int],
        blocks: _Boxes,
        n_threads: int | None,
        cancel: Cancel,
    ) -> RegionModel: ...
    def distances(self, faces: _Faces, n_threads: int | None) -> NDArray[np.float32]: ...

def resize_faces(faces: _Faces, shape: tuple[int, int], n_threads: int | None) -> _Faces: ...
def mean_face(faces: _Faces, images: Sequence[int], n_threads: int | None) -> _Floats: ...
def block_statistics(
    faces: _Faces, blocks: _Boxes, reference: NDArray[np.float32], n_threads: int | None
) -> _Floats: ...
def block_totals(
    total: str, distances: _Floats, kept: NDArray[np.bool], floor: float, n_threads: int | None
) -> _Floats: ...

FACE_SHAPE: tuple[int, int]
TEMPLATE_BYTES: int
FRAMINGS: list[tuple[float, float, float]]

def make_templates(faces: list[NDArray[np.uint8]], n_threads: int | None) -> NDArray[np.uint8]: ...
def enrolment_problem(face: NDArray[np.uint8]) -> str | None: ...
def locate_eyes(face: NDArray[np.uint8]) -> list[list[float]]: ...
def statistics_sample(face: NDArray[np.uint8]) -> tuple[NDArray[np.float32], bytes]: ...

@final
class Index:
    def __new__(cls) -> Self: ...
    def __len__(self) -> int: ...
    def put(
        self, people: Sequence[int], templates: NDArray[np.uint8], n_threads: int | None
    ) -> None: ...
    def contents(self) -> tuple[list[int], NDArray[np.uint8]]: ...
    def remove(self, person: int) -> None: ...
    def search(
        self,
        faces: list[NDArray[np.uint8]],
        register: bool,
        exhaustive: bool,
        top: int,
        exclude: int | None,
        only: int | None,
        n_threads: int | None,
    ) -> list[tuple[list[int], list[float], NDArray[np.float32], int, str | None]]: ...
    def scores(
        self,
        faces: list[NDArray[np.uint8]],
        register: bool,
        exhaustive: bool,
        n_threads: int | None,
    ) -> NDArray[np.float64]: ...
