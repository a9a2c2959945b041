"""Light and albedo from one frame."""

import numpy as np
from scipy import ndimage
from scipy.sparse import csr_array, eye_array

from ...arrays import Floats
from ...geometry.cholesky import factorised
from ...geometry.ramps import smoothstep
from ...geometry.winding import sides
from .light import harmonics, shades
from .renderer import Look, Render
from .shading_term import Appearance, visible_trust
from .window import Window

_FINEST = 0.25  # mm: the albedo is smoothed over this distance, and fills in what is not seen
_GRAIN = 0.5  # pixels: finer detail is mostly noise
_ROUNDS = 5


def solve_appearance(render: Render, trust: Floats, window: Window) -> Appearance:
    """Skin that is not seen loses its trust."""
    weights = visible_trust(render, trust, window)
    sampling, colours = render.sampling(np.sqrt(weights)), (window.colours * np.sqrt(weights)[..., None])[weights > 0]
    light = _light(sampling @ harmonics(render.world_normals), colours.mean(1))

    shade = shades(light, render.world_normals)[0]
    brightness = np.average(window.colours.mean(2), weights=weights)
    lit = sampling @ csr_array((shade / brightness, (np.arange(len(shade)),) * 2))
    ends = np.unique(np.sort(sides(render.triangles)), axis=0)
    differences = csr_array(
        (np.tile([1.0, -1.0], len(ends)), ends.ravel(), np.arange(0, ends.size + 1, 2)), (len(ends), len(shade))
    )
    # Differences along edges add up to the squared gradient over the area, whatever the mesh's density.
    stiffness = (_FINEST / render.view.pixel_size) ** 2 * (differences.T @ differences)
    matrix = lit.T @ lit + stiffness + 1e-8 * eye_array(len(shade))
    albedo = factorised(csr_array(matrix)).solve(lit.T @ colours / brightness).clip(0)

    # A vertex counts as seen if the pixel that it falls on shows it, and not skin in front of it.
    columns, rows = render.points.astype(int).clip(0, np.array(weights.shape[::-1]) - 1).T
    behind = render.view.project(render.positions)[1] - render.depths[rows, columns]
    seen = weights[rows, columns] * (behind < 4 * render.view.pixel_size)
    smooth = render.interpolate(albedo * shade[:, None]).mean(2)
    detail = 1 + (weights > 0) * ((window.colours.mean(2) - smooth) / np.maximum(smooth, 0.1 * brightness)).clip(-1, 1)
    look = Look(light, albedo, ndimage.gaussian_filter(detail.astype(float), _GRAIN), render.points)
    return Appearance(look, render.view.pixel_size, seen * smoothstep(shade / brightness, 0.05, 0.2))


def _light(basis: Floats, brightness: Floats) -> Floats:
    """The light under which the albedo is most nearly even. Brows, beard and highlights are outliers to that."""
    weights = np.ones(len(basis))
    # One view shows half the normals, which leaves some mixes of the higher harmonics unknown.
    ridge = 1e-5 * np.square(basis[:, 0]).sum() * np.diag([0, 1, 1, 1, 10, 10, 10, 10, 10])
    for _ in range(_ROUNDS):
        light = np.linalg.solve((basis.T * weights) @ basis + ridge, (basis.T * weights) @ brightness)
        errors = np.square(basis @ light - brightness)
        weights = 1 / (1 + errors / (9 * np.median(errors) + 1e-30))
    return light
