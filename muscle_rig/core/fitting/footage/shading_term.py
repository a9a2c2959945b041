"""E2: the Gaussian pyramid of render minus plate."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ...arrays import Bools, Floats, Ints
from ...geometry.ramps import smoothstep
from .estimate import Linearised, State
from .pyramid import pyramid
from .renderer import Look, Render
from .window import Window

_SAMPLE_AREA = 450.0  # mm² of plate count as one measurement: the errors of neighbouring pixels are much alike
_LEAST_NOISE = 0.02  # of the face's brightness
_STRAY = 4.0  # times the noise: a difference of this size has half the weight, and a larger one soon has none
_QUIETEST_HUE = 0.3  # of the noise
_FEATURE_PIXELS = 3.0
_CLIFF = 4.0  # pixel sizes: a larger step in depth is a silhouette


@dataclass(frozen=True)
class Appearance:
    look: Look
    pixel_size: float  # of its detail, in mm
    trust: Floats  # (N,), 0 to 1

    def seen_at(self, pixel_size: float) -> "Appearance":
        """Without the detail that such pixels would average away."""
        blur = np.sqrt(max((pixel_size / self.pixel_size) ** 2 - 1, 0) / 12)
        return replace(self, look=replace(self.look, detail=ndimage.gaussian_filter(self.look.detail, blur)))


class Comparison(NamedTuple):
    image: Floats  # (H, W, 3), at the plate's exposure
    exposure: Floats  # (3,)
    sure: Bools  # (H, W): trusted skin is seen
    weights: Floats  # (H, W): of each pixel's square
    noise: float  # the usual difference, in the plate's units
    mismatch: float  # the same, as a share of the face's brightness


def visible_trust(render: Render, trust: Floats, window: Window) -> Floats:
    """How far each pixel shows trusted skin, squarely and away from any silhouette, (H, W)."""
    weights = render.interpolate((trust * smoothstep(render.facing(), 0.2, 0.5))[:, None])[..., 0]
    depths = np.where(render.seen < 0, 0, render.depths)
    steps = ndimage.maximum_filter(depths, 3) - ndimage.minimum_filter(depths, 3)
    return weights * window.usable * (steps < 2 * _CLIFF * render.view.pixel_size)


def compare(render: Render, appearance: Appearance, window: Window) -> Comparison | None:
    """None if no skin is to be seen."""
    image, weights = render.image(appearance.look), visible_trust(render, appearance.trust, window)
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
    return Comparison(image, exposure, sure, weights, noise, mismatch)


def resemblance(image: Floats, plate: Floats, where: Bools) -> float:
    """The correlation of their features, a few pixels in size. It is near 0 unless the face is really there."""
    share = ndimage.gaussian_filter(where.astype(float), _FEATURE_PIXELS)[where]
    drawn, seen = (
        grey[where] - ndimage.gaussian_filter(grey * where, _FEATURE_PIXELS)[where] / share
        for grey in (image.mean(2), plate.mean(2))
    )
    return float(drawn @ seen / (np.linalg.norm(drawn) * np.linalg.norm(seen) + 1e-6))


@dataclass(frozen=True)
class ShadingTerm:
    triangles: Ints
    appearance: Appearance
    window: Window
    doubt: float  # a factor on the noise

    def linearised(self, state: State) -> Linearised:
        appearance, window, count = self.appearance, self.window, state.derivatives.shape[2]
        render = window.render(state.positions, self.triangles, state.view)
        seen = compare(render, appearance, window)
        if seen is None:
            return Linearised(np.zeros(count), np.zeros((count, count)), lambda _: 0.0)
        weights = (np.sqrt(seen.weights / _SAMPLE_AREA) * render.view.pixel_size / self.doubt).astype(np.float32)
        whitening = _whitening(seen, window)
        look = replace(appearance.look, albedo=appearance.look.albedo * seen.exposure @ whitening)
        drawn, plate = seen.image @ whitening, window.colours @ whitening

        def differences(image: Floats) -> list[Floats]:
            return [level.ravel() for level in pyramid((image - plate) * weights[..., None])]

        def cost(other: State) -> float:
            levels = residuals
            if other is not state:
                moved = window.render(other.positions, self.triangles, other.view)
                # A pixel that the skin has left can say nothing new.
                levels = differences(np.where((moved.seen >= 0)[..., None], moved.image(look), drawn))
            return sum(float(np.square(level, dtype=float).sum()) for level in levels) / 2

        residuals, gradient, hessian = differences(drawn), np.zeros(count), np.zeros((count, count))
        jacobian = render.jacobian(look, state.derivatives, weights).reshape(*weights.shape, -1)
        for own, level in zip(residuals, pyramid(jacobian)):
            rows = level.reshape(-1, count)
            gradient += own @ rows
            hessian += rows.T @ rows
        return Linearised(gradient, hessian, cost)


def _whitening(seen: Comparison, window: Window) -> Floats:
    """(3, 3): it makes the usual difference 1 in every hue. Gloss differs in the light's own, which so counts less."""
    differences = (seen.image - window.colours).reshape(-1, 3)
    covariance = (differences.T * seen.weights.ravel()) @ differences / seen.weights.sum()
    variances, hues = np.linalg.eigh(covariance)
    return hues / np.sqrt(variances + (_QUIETEST_HUE * seen.noise) ** 2)
