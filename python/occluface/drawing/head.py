"""One person's head and shoulders, before any light falls on them."""

from dataclasses import dataclass

import numpy as np

from occluface.drawing.canvas import EYE, Canvas, Field, Window, bell, paint, ramp

_PALE, _DARK = np.array([246, 205, 180]), np.array([140, 92, 66])
_HAIRS = np.array([(34, 28, 27), (46, 34, 30), (68, 46, 34), (104, 68, 42), (150, 112, 70)])
_IRISES = np.array([(52, 32, 22), (86, 56, 30), (74, 92, 62), (72, 102, 132)])
_BOTH_SIDES = np.array([[[1, 1, 1, 1, 1]], [[1, 1, -1, 1, 1]]])


@dataclass(frozen=True)
class Head:
    """Fields over a canvas."""

    albedo: Field  # (channels, h, w), 0 to 255
    normals: Field  # (3, h, w): downward, rightward, toward the viewer
    opacity: Field
    bend: Field  # (2, h, w): how far each point strays from the regular shapes, in v and u
    mouth: float  # the v of the line between the lips


def draw_head(canvas: Canvas, rng: np.random.Generator) -> Head:
    """The person that `rng` determines, whatever the canvas."""
    return _Painter(canvas, rng).finish()


def _mirrored(*blobs: tuple[float, float, float, float, float]) -> Field:
    return np.reshape(np.array(blobs) * _BOTH_SIDES, (-1, 5))


class _Painter:
    """Chooses the proportions that several features share, and paints from back to front."""

    def __init__(self, canvas: Canvas, rng: np.random.Generator) -> None:
        self.canvas, self.rng = canvas, rng
        self.width, self.chin = self.about(61, 4), self.about(101, 6)
        self.nose, self.nose_width = self.about(37, 4), self.about(12, 2.2)
        self.mouth, self.mouth_width = self.nose + self.about(24, 3), self.about(23, 3.5)
        self.skin = _DARK + (_PALE - _DARK) * rng.random() ** 0.7
        self.hair = _HAIRS[rng.integers(len(_HAIRS))] * self.about(1, 0.15)
        self.strands = 1 + 0.13 * canvas.texture(rng, 8, 1.5)
        self.grain = canvas.texture(rng, 2, 2)
        self.image = canvas.ink(self.hair) * self.strands
        self.opacity, self.bare = np.zeros_like(self.grain), np.ones_like(self.grain)

    def about(self, middle: float, spread: float) -> float:
        return middle + spread * (2 * self.rng.random() - 1)

    def finish(self) -> Head:
        hair = self.outline_hair()
        self.paint_body()
        dome = self.paint_skin()
        self.paint_eyes()
        self.paint_brows()
        self.paint_nostrils()
        self.paint_lips()
        self.paint_fringe(hair)
        # Crisp, regular lines would be the same on everybody, and make strangers look alike. So
        # the lines are softened and bent, and the finest detail is the person's own grain.
        canvas, rng = self.canvas, self.rng
        albedo = canvas.soften(self.image)
        albedo += (3 + 0.025 * albedo) * canvas.texture(rng, 1.7, 1.7)
        bend = 0.4 * np.stack([canvas.texture(rng, 4, 4), canvas.texture(rng, 4, 4)])
        return Head(albedo, self.normals(dome), canvas.soften(self.opacity), bend, self.mouth)

    def add(self, window: Window, cover: Field, ink: Field) -> None:
        """Paints something that also widens the silhouette."""
        paint(self.image, window, cover, ink)
        np.maximum(self.opacity[window], cover, out=self.opacity[window])

    def outline_hair(self) -> Field:
        v, u = self.canvas.v[:, None], self.canvas.u
        length = self.about(105, 35) if self.rng.random() < 0.45 else self.about(5, 10)
        tall = np.where(v < -25, (v + 25) / self.about(84, 6), ((v + 25) / (length + 25)) ** 2)
        wide = u / (self.width + 8 + length / 12)
        self.opacity = ramp(22 * (1 - tall**2 - wide**2) + 3 * (self.strands - 1))
        return self.opacity.copy()

    def paint_body(self) -> None:
        ink, neck = self.canvas.ink, self.width * self.about(0.66, 0.05)
        window, v, u = self.canvas.window(-12, 44, 80)
        ear = np.hypot((v - 15) / 22, (abs(u) - self.width + v / 7 - 2) / 9)
        self.add(window, ramp(9 * (1 - ear)), ink(self.skin) * (0.8 - 0.3 * bell(ear * 2)))
        window, v, u = self.canvas.window(50, 170, 70)
        lit = 0.45 + 0.36 * ramp((v + u * u / 70 - self.chin - 14) / 30)
        self.add(window, ramp(neck + (v - 90) ** 2 / 260 - abs(u)), ink(self.skin) * lit)
        window, v, u = self.canvas.window(105, 260, 170)
        shoulders = ramp(25 * (1 - ((v - 188) / 68) ** 2 - abs(u / 160) ** 2.4))
        collar = ramp(v - 152 + u * u / 75)
        shirt = ink(self.rng.uniform(45, 130, 3)) * (1 + 0.03 * self.grain[window])
        self.add(window, shoulders * collar, shirt)

    def paint_skin(self) -> Field:
        """Returns the head's dome: 1 in the middle of the face and 0 at its outline."""
        canvas, rng, about = self.canvas, self.rng, self.about
        v, u = canvas.v[:, None], canvas.u
        taper = 1 - about(0.1, 0.08) * (v / self.chin).clip(0, 1)
        tall = abs(v / np.where(v < 0, 96, self.chin).astype(np.float32)) ** about(2.7, 0.35)
        dome: Field = 1 - tall - (u / self.width) ** 2 / taper**2
        shadows = _mirrored(
            (-about(0.17, 0.05), -5, 19, 6, 8),  # inner corner of the eye socket
            (-about(0.10, 0.04), -4, 35, 6, 10),
            (-about(0.06, 0.04), 9, 27, 2.2, 9),  # under the eye
            (-0.13, self.nose + 5, 0, 2.6, self.nose_width * 0.8),  # under the nose
            (-0.07, self.nose - 10, self.nose_width, 12, 3.5),
            (-0.09, self.mouth + about(14, 1.5), 0, 3, 11),  # under the lip
            (-0.14, self.mouth, self.mouth_width + 1, 2.6, 2.6),
            (-about(0.04, 0.04), self.mouth - 10, self.mouth_width + 3, 9, 2.4),  # laugh line
        )
        moles = rng.uniform((-0.28, -55, -55, 0.6, 0.6), (-0.05, 90, 55, 1.1, 1.1), (14, 5))
        tone = 1 + canvas.blobs(np.vstack([shadows, moles]))
        tone += 0.013 * canvas.texture(rng, 4, 4)
        if rng.random() < 0.25:
            stubble = ramp((v - self.nose - 8 + u * u / 150) / 10)
            tone *= 1 - about(0.2, 0.1) * stubble * (1 + 0.14 * self.grain)
        self.add((slice(None), slice(None)), ramp(28 * dome), canvas.ink(self.skin) * tone)
        return dome

    def paint_eyes(self) -> None:
        ink, about, sharp = self.canvas.ink, self.about, self.canvas.density
        window, v, u = self.canvas.window(-13, 9, 46)
        outward = abs(u) - EYE
        arch = 1 - (outward / about(12.3, 2)) ** 2
        corner = 1 - about(0.06, 0.13) * outward
        upper, lower = corner - about(5.6, 1.5) * arch, corner + about(3.6, 1.3) * arch
        near, lashes = ramp(3 * arch + 0.8), ink((30, 22, 20))
        paint(
            self.image,
            window,
            about(0.2, 0.2) * near * bell((v - upper + about(4, 1.8)) / 0.8),
            lashes,
        )
        opening = ramp(sharp * np.minimum(v - upper, lower - v)) * ramp(9 * arch)
        white = ink((226, 218, 212)) * (0.62 + 0.33 * arch) * (1 - 0.4 * bell((v - upper) / 2))
        paint(self.image, window, opening, white)
        radius, size = np.hypot(v, outward), about(5.4, 0.8)
        iris = ink(_IRISES[self.rng.integers(len(_IRISES))]) * (1.1 - 0.5 * bell(radius - size))
        iris = iris * (1 - 0.85 * ramp(sharp * (2.3 - radius)))
        iris += 230 * bell(np.hypot(v + about(1, 1), abs(u + about(0, 2.5)) - EYE) / 0.75)
        paint(self.image, window, opening * ramp(sharp * (size - radius)), iris)
        lids = 0.9 * bell((v - upper) / about(1.1, 0.4)) + about(0.25, 0.2) * bell(
            (v - lower) / 0.7
        )
        paint(self.image, window, np.minimum(near * lids, 1), lashes)

    def paint_brows(self) -> None:
        about = self.about
        window, v, u = self.canvas.window(-30, -5, 56)
        along = (abs(u) - about(30, 1.5)) / about(19, 2)
        line = about(-18, 3) + about(3.4, 2.6) * along**2 + about(0, 2.2) * along
        thickness = about(3, 1) * (1 - 0.35 * along.clip(-1, 1))
        cover = ramp((thickness - abs(v - line)) / 3 + 0.25 * self.grain[window])
        cover *= about(0.8, 0.12) * ramp(4 * (1 - abs(along)))
        paint(self.image, window, cover, self.canvas.ink(self.hair * 0.6))

    def paint_nostrils(self) -> None:
        window, v, u = self.canvas.window(self.nose - 10, self.nose + 9, 22)
        across = abs(u) - 0.58 * self.nose_width
        slant, tall, wide = self.about(0.2, 0.4), self.about(1.4, 0.5), self.about(2.7, 0.8)
        hole = bell(np.hypot((v - self.nose - 2.5 + slant * across) / tall, across / wide))
        wing = np.hypot(v - self.nose + 1.5, abs(u) - self.nose_width + 2.5)
        crease = bell((wing - 5.5) / 0.9) * ramp((across - 4) / 4)
        paint(self.image, window, 0.85 * hole + 0.3 * crease, self.canvas.ink(self.skin * 0.18))

    def paint_lips(self) -> None:
        ink, about = self.canvas.ink, self.about
        window, v, u = self.canvas.window(self.mouth - 11, self.mouth + 14, 30)
        arch = 1 - (u / self.mouth_width) ** 2
        below = v - self.mouth - about(1.5, 1) * arch - 0.7 * bell(u / 4)
        upper = about(5.6, 1.5) * arch - about(1, 0.5) * bell(u / 2.2)
        lips = ramp(np.minimum(below + upper, about(7.6, 1.8) * arch - below) / 1.6)
        tone = 0.86 + 0.2 * bell((below - 4) / 2.5) * arch + 0.25 * (self.strands[window] - 1)
        colour = self.skin * (0.88, about(0.64, 0.06), 0.68)
        paint(self.image, window, 0.9 * lips, ink(colour) * tone)
        paint(self.image, window, 0.8 * bell(below / 0.8) * ramp(5 * arch + 1), ink(colour * 0.22))

    def paint_fringe(self, hair: Field) -> None:
        about = self.about
        window, v, u = self.canvas.window(-125, 25, 90)
        side = u / self.width
        line = about(-62, 8) + about(0, 9) * side + about(14, 8) * side**2 + 52 * side**8
        strands = self.strands[window]
        cover = ramp((line - v + 11 * (strands - 1)) / 4) * hair[window] * ramp((-2 - v) / 8)
        paint(self.image, window, cover, self.canvas.ink(self.hair) * strands)
        self.bare[window] -= cover

    def normals(self, dome: Field) -> Field:
        about, nose = self.about, self.nose
        bones = _mirrored(
            (about(3.4, 0.8), nose - 19, 0, 14, about(5, 0.8)),  # bridge of the nose
            (about(4.4, 0.9), nose - 5, 0, 6, about(6, 1)),  # its tip
            (3, nose - 2, self.nose_width - 2, 3.6, 3.4),  # its wings
            (-about(5, 1.5), -2, 25, 8, 12),  # eye socket
            (2.6, 0, EYE, 5, 8),  # eyeball
            (about(2, 1), -18, 26, 6, 15),  # brow
            (about(4.5, 2), about(27, 5), about(36, 3), 13, 12),  # cheek
            (1.8, self.mouth, 0, 9, 17),
            (-0.35, nose + 13, 0, 4, 2),  # philtrum
            (about(2.4, 1), self.chin - 16, 0, 8, about(13, 3)),
        )
        relief = 50 * np.sqrt(dome.clip(0) + 0.16) + self.canvas.blobs(bones)
        relief += 0.16 * self.canvas.texture(self.rng, 9, 9)
        down, right = np.gradient(relief * -self.canvas.density) * self.bare
        toward = 1 / np.sqrt(1 + down * down + right * right)
        return np.stack([down * toward, right * toward, toward])
