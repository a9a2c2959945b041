"""Pictures to lay over the plate, which show how well the face fits. All are (H, W, 4), linear, with straight alpha."""

import numpy as np

from ...arrays import Floats
from ...footage.curves import Curve
from ...footage.picture import Picture
from .calibration import Calibration
from .frame import Frame
from .shading_term import compare
from .view import View
from .window import cut_window

_CURVE, _MARK, _IGNORED = (0.05, 1, 0.05, 1), (1, 0.02, 0.02, 1), (0, 0.05, 0.4)
_AMPLIFIED = 1.5


def curves_overlay(picture: Picture, curves: dict[str, Curve], marks: Floats) -> Floats:
    """marks: (P, 2), where the camera sees the curves' points on the face."""
    image = np.zeros((*picture.covered.shape, 4), np.float32)
    for curve in curves.values():
        ends = curve.points, np.roll(curve.points, -1, axis=0)
        _paint(image, np.linspace(*ends, int(np.abs(np.subtract(*ends)).max()) + 2).reshape(-1, 2), _CURVE)
    for corner in (-0.5, -0.5), (-0.5, 0.5), (0.5, -0.5), (0.5, 0.5):
        _paint(image, marks + corner, _MARK)
    return image


def seen_marks(calibration: Calibration, vertices: Floats, view: View) -> Floats:
    """vertices: of the surveyed face, (V, 3). Returns pixels, (P, 2)."""
    skin = calibration.skin(vertices)
    return view.project(np.vstack([marks.positions(skin) for marks in calibration.marks.values()]))[0]


def shading_overlay(frame: Frame, calibration: Calibration, vertices: Floats, difference: bool) -> Floats:
    """The relit render, or its difference from the plate."""
    image = np.zeros((*frame.picture.covered.shape, 4), np.float32)
    skin, appearance = calibration.skin(vertices), calibration.appearance
    if frame.view.project(skin)[1].min() <= 0:
        return image
    window = cut_window(frame.picture, frame.curves, frame.view, skin[calibration.patch.trust > 0], 0)
    render = window.render(skin, calibration.patch.triangles, frame.view)
    if seen := compare(render, appearance, window):
        colours = seen.image
        if difference:
            misses = np.abs(seen.image - window.colours) / seen.image[render.seen >= 0].mean()
            colours = (_AMPLIFIED * misses).clip(0, 1) ** 2.2 + (1 - 4 * seen.weights[..., None]).clip(0) * _IGNORED
        alpha = (4 * render.interpolate(calibration.patch.trust[:, None])).clip(0, 1)
        (left, top), (height, width) = window.corner.astype(int), window.usable.shape
        image[top : top + height, left : left + width] = np.dstack([colours.clip(0, 1), alpha])
    return image


def _paint(image: Floats, pixels: Floats, colour: tuple[float, ...]) -> None:
    columns, rows = pixels[((pixels >= 0) & (pixels < image.shape[1::-1])).all(1)].astype(int).T
    image[rows, columns] = colour
