"""E2: the Gaussian pyramid of render minus plate."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...arrays import Floats, Ints
from ...geometry.ramps import smoothstep
from .estimate import Linearised, State, squares
from .pyramid import pyramid
from .renderer import Render
from .window import Window

_SAMPLE_AREA = 300.0  # mm² of plate count as one measurement: the errors of neighbouring pixels are much alike
_LEAST_NOISE = 0.02  # of the face's brightness
_STRAY = 4.0  # times the noise: a difference of this size has half the weight, and a larger one soon has none
_CLIFF = 4.0  # pixel sizes: a larger step in depth is a silhouette


@dataclass(frozen=True)
class Appearance:
    light: Floats  # (9,)
    albedo: Floats  # (N, 3)
    trust: Floats  # (N,), 0 to 1


class Comparison(NamedTuple):
    image: Floats  # (H, W, 3), at the plate's exposure
    exposure: Floats  # (3,)
    weights: Floats  # (H, W): of each pixel's square
    noise: float  # the usual difference, in the plate's units
    mismatch: float  # the same, as a share of the face's brightness
    resemblance: float  # the correlation of render and plate


def visible_trust(render: Render, trust: Floats, window: Window) -> Floats:
    """How far each pixel shows trusted skin, squarely and away from any silhouette, (H, W)."""
    weights = render.interpolate((trust * smoothstep(render.facing(), 0.2, 0.5))[:, None])[..., 0]
    depths = np.where(render.seen < 0, 0, render.depths)
    steps = ndimage.maximum_filter(depths, 3) - ndimage.minimum_filter(depths, 3)
    return weights * window.usable * (steps < 2 * _CLIFF * render.view.pixel_size)


def compare(render: Render, appearance: Appearance, window: Window) -> Comparison | None:
    """None if no skin is to be seen."""
    image, weights = render.image(appearance.light, appearance.albedo), visible_trust(render, appearance.trust, window)
    sure = (weights > 0.3) & (image.min(2) > 0)
    if not sure.any():
        return None
    exposure = np.median(window.colours[sure] / image[sure], axis=0).clip(0.25, 4)
    image = image * exposure
    errors, brightness = np.square(image - window.colours).mean(2), float(image[sure].mean())
    mismatch = float(np.sqrt(np.median(errors[sure]))) / brightness
    noise = brightness * float(np.hypot(mismatch, _LEAST_NOISE))
    # Highlights and hands are larger than a pixel, so a pixel is judged with its neighbours.
    around = ndimage.uniform_filter(errors * (weights > 0), 3)
    weights = weights / (1 + np.square(around / (_STRAY * noise) ** 2))
    drawn, seen = (colours[sure].mean(1) - colours[sure].mean() for colours in (image, window.colours))
    resemblance = float(drawn @ seen / (np.linalg.norm(drawn) * np.linalg.norm(seen) + 1e-12))
    return Comparison(image, exposure, weights, noise, mismatch, resemblance)


@dataclass(frozen=True)
class ShadingTerm:
    triangles: Ints
    appearance: Appearance
    window: Window

    def linearised(self, state: State) -> Linearised:
        appearance, window, count = self.appearance, self.window, state.slopes.shape[2]
        render = window.render(state.positions, self.triangles, state.view)
        seen = compare(render, appearance, window)
        if seen is None:
            return Linearised(np.zeros(count), np.zeros((count, count)), lambda _: 0.0)
        weights = (np.sqrt(seen.weights / _SAMPLE_AREA) * render.view.pixel_size / seen.noise).astype(np.float32)
        albedo = appearance.albedo * seen.exposure

        def residuals(other: State) -> Floats:
            image = seen.image
            if other is not state:
                moved = window.render(other.positions, self.triangles, other.view)
                # A pixel that the skin has left can say nothing new.
                image = np.where((moved.seen >= 0)[..., None], moved.image(appearance.light, albedo), image)
            return _rows(((image - window.colours) * weights[..., None])[..., None])[:, 0]

        return squares(residuals, state, _rows(render.jacobian(appearance.light, albedo, state.slopes, weights)))


def _rows(image: Floats) -> Floats:
    """The pyramid of (H, W, 3, D) as rows, in which every level has the same say."""
    return np.concatenate(
        [2**number * level.reshape(-1, image.shape[3]) for number, level in enumerate(pyramid(image))]
    )
