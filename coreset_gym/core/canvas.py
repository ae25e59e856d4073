"""Drawing in world coordinates, with no display."""

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw, ImageFont

Colour = tuple[int, ...]  # RGB or RGBA

INK = (33, 41, 54)
GREY = (148, 160, 178)
PALETTE = (
    (0, 114, 178),
    (213, 94, 0),
    (0, 158, 115),
    (204, 121, 167),
    (230, 159, 0),
    (86, 180, 233),
    (117, 92, 178),
    (140, 98, 57),
)

_WIDTH, _MARGIN, _CAPTION = 480, 14, 26  # pixels
_OVERSAMPLING = 2


class Canvas:
    """A picture of the rectangle from `low` to `high`, y upward. Sizes are in pixels."""

    def __init__(self, low: ArrayLike, high: ArrayLike, *, y_down: bool = False) -> None:
        self._low, self._high = np.asarray(low, float)[:2], np.asarray(high, float)[:2]
        sides = self._high - self._low
        self._zoom = (_WIDTH - 2 * _MARGIN) / sides.max()
        self._y_down = y_down
        self._corner = np.array([(_WIDTH - sides[0] * self._zoom) / 2, _CAPTION + _MARGIN / 2])
        height = 2 * round((sides[1] * self._zoom + _CAPTION + 1.5 * _MARGIN) / 2)
        self._image = Image.new("RGB", (_WIDTH * _OVERSAMPLING, height * _OVERSAMPLING), "white")
        self._draw = ImageDraw.Draw(self._image, "RGBA")

    def _pixels(self, points: ArrayLike) -> np.ndarray:
        planar = np.atleast_2d(np.asarray(points, float))[:, :2]
        offset = planar - self._low
        if not self._y_down:
            offset[:, 1] = self._high[1] - planar[:, 1]
        return (self._corner + offset * self._zoom) * _OVERSAMPLING

    def _corners(self, low: ArrayLike, high: ArrayLike) -> np.ndarray:
        """The top left and bottom right pixel of a rectangle."""
        return np.sort(self._pixels(np.array([low, high])), axis=0).astype(int)

    def box(self, low: ArrayLike, high: ArrayLike) -> None:
        """The floor of an arena."""
        corners = self._corners(low, high).ravel().tolist()
        self._draw.rectangle(corners, (246, 248, 251), GREY, _OVERSAMPLING)

    def trim(self) -> None:
        """Wipe whatever was drawn outside the rectangle."""
        left, top, right, bottom = self._corners(self._low, self._high).ravel().tolist()
        box = left - 1, top - 1, right + 2, bottom + 2
        kept = self._image.crop(box)
        self._image.paste("white", (0, 0, *self._image.size))
        self._image.paste(kept, box)

    def stencil(self, mask: np.ndarray, colour: Colour) -> None:
        """Paint a boolean grid, top row first, that spans the whole rectangle."""
        corners = self._corners(self._low, self._high)
        size = np.maximum(corners[1] - corners[0], 1).tolist()
        cover = Image.fromarray(mask.astype(np.uint8) * 255).resize(size, Image.Resampling.BOX)
        self._image.paste(colour, corners[0].tolist(), cover)

    def dots(
        self, points: ArrayLike, radius: float, fill: Colour | None, outline: Colour | None = None
    ) -> None:
        pixels = self._pixels(points).round().astype(np.int64)
        _, distinct = np.unique(pixels @ [1, 1 << 32], return_index=True)
        for centre in pixels[distinct].tolist():
            self._draw.circle(centre, radius * _OVERSAMPLING, fill, outline, _OVERSAMPLING)

    def discs(
        self, centres: ArrayLike, radius: float, fill: Colour | None, outline: Colour | None = None
    ) -> None:
        """As `dots`, with the radius in the world's units."""
        self.dots(centres, radius * self._zoom, fill, outline)

    def squares(self, points: ArrayLike, radius: float, fill: Colour) -> None:
        for centre in self._pixels(points).tolist():
            self._draw.regular_polygon((*centre, radius * _OVERSAMPLING), 4, fill=fill)

    def polygon(self, corners: ArrayLike, fill: Colour) -> None:
        self._draw.polygon(self._pixels(corners).ravel().tolist(), fill, fill)

    def labels(self, points: ArrayLike, texts: list[str], colour: Colour) -> None:
        """Small texts, each to the upper right of its point and within the picture."""
        font = ImageFont.load_default(11 * _OVERSAMPLING)
        corners = self._pixels(points) + np.array([7, -16]) * _OVERSAMPLING
        last = np.array(self._image.size) - np.array([28, 14]) * _OVERSAMPLING
        for corner, text in zip(
            corners.clip(_CAPTION * _OVERSAMPLING, last).tolist(), texts, strict=True
        ):
            self._draw.text(corner, text, colour, font, stroke_width=2, stroke_fill="white")

    def path(self, points: ArrayLike, colour: Colour, width: float = 1.5) -> None:
        corners = self._pixels(points).ravel().tolist()
        self._draw.line(corners, colour, round(width * _OVERSAMPLING), joint="curve")

    def lines(self, starts: ArrayLike, ends: ArrayLike, colour: Colour, width: float) -> None:
        for line in np.c_[self._pixels(starts), self._pixels(ends)].tolist():
            self._draw.line(line, colour, round(width * _OVERSAMPLING))

    def finish(self, caption: str) -> np.ndarray:
        """The picture under a line of text, (height, width, 3) uint8."""
        self._draw.rectangle((0, 0, self._image.width, _CAPTION * _OVERSAMPLING), "white")
        font = ImageFont.load_default(14 * _OVERSAMPLING)
        self._draw.text((_MARGIN * _OVERSAMPLING, 6 * _OVERSAMPLING), caption, INK, font)
        return np.array(self._image.reduce(_OVERSAMPLING))
