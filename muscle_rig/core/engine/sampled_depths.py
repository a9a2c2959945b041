"""Where a face's lines can show, and how deep they are in poses as an engine will have them."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from ..anatomy.rig import Rig
from ..arrays import Floats
from ..bake.correctives import Correctives
from ..face.model import Face, skinned
from ..face.pose import Pose
from ..geometry.surface import Surface, unit
from ..progress import Progress, Steps, within
from ..skin.wrinkles import Wrinkles
from .masks import Depths, Masks, fit_masks

_SPOTS = 12  # in each triangle
_STEP = 0.25  # mm, over which a slope is taken
_FLAT = 0.002  # a slope that a picture of 8 bits cannot hold
_HELD_OUT = 0.1


def line_visibilities(wrinkles: Wrinkles, face: Face) -> Floats:
    """The mean squared slope of each layer's lines around each vertex, times its area; (V, L). 0 where none show."""
    triangles, random = face.triangles[wrinkles.folding.triangles], np.random.default_rng(0)
    corners, points = wrinkles.chart[triangles], face.neutral[triangles]
    squares = 0.0
    for spot in random.dirichlet(np.ones(3), _SPOTS):
        way = random.normal(size=3)
        way = unit(way - way.mean())
        step = _STEP * (way @ corners) / np.linalg.norm(way @ points, axis=1, keepdims=True)
        squares += ((wrinkles.heights(spot @ corners + step) - wrinkles.heights(spot @ corners)) / _STEP) ** 2 / _SPOTS
    areas = np.linalg.norm(Surface(face.neutral, triangles).area_vectors(), axis=1, keepdims=True)
    squeezed = wrinkles.depths(face.neutral / 2)
    visibilities = np.zeros(squeezed.shape)
    np.add.at(visibilities, triangles, (np.where(squares > _FLAT**2, squares, 0) * areas / 3)[:, None])
    return visibilities * (squeezed > 0)


def learn_masks(
    wrinkles: Wrinkles, rig: Rig, correctives: Correctives, poses: list[Pose], inputs: Floats, most: int
) -> Steps[tuple[Masks, float]]:
    """And the share of the wrinkles that they keep on the last poses, which are held back. The first is the neutral."""
    cut, visibilities = round((1 - _HELD_OUT) * len(poses)), line_visibilities(wrinkles, rig.survey.face)
    measured = partial(sampled_depths, wrinkles, visibilities, rig, correctives)
    seen = yield from within(0, 0.6, measured(poses[:cut], inputs[:cut]))
    masks = yield from within(0.6, 0.93, fit_masks(seen, len(visibilities), most))
    unseen = yield from within(0.93, 1, measured(poses[cut:], inputs[cut:]))
    return masks, unseen.share_kept(masks.depths(unseen.inputs, unseen.vertices, unseen.layers))


def sampled_depths(
    wrinkles: Wrinkles, visibilities: Floats, rig: Rig, correctives: Correctives, poses: Sequence[Pose], inputs: Floats
) -> Steps[Depths]:
    face, places = rig.survey.face, np.nonzero(visibilities)
    values = np.empty((len(poses), len(places[0])), np.float32)
    for done, (pose, amounts) in enumerate(zip(poses, correctives.values(inputs))):
        yield Progress(done / len(poses), "Measuring the wrinkles")
        points = face.neutral + (pose.weights @ face.keys).reshape(-1, 3)
        points[rig.moved] += (amounts @ correctives.shapes).reshape(-1, 3)
        values[done] = wrinkles.depths(skinned(points, face.skin_weights, pose.bones))[places]
    return Depths(inputs, values, places[0], places[1], visibilities[places])
