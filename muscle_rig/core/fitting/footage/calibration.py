"""Calibrating on one frame whose pose is known."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from ...arrays import Floats
from ...errors import RigError
from ...face.survey import Survey
from ...footage.curves import Curve
from ...geometry.alignment import similarity
from ...geometry.ramps import smoothstep
from ...progress import Progress, Steps
from .appearance import solve_appearance
from .curve_term import CurveTerm
from .estimate import LinearSkin, State, refined
from .frame import Frame
from .gaps import EYES
from .light import turned
from .marks import Marks, bind, counterparts, shortfalls
from .outlines import find_outlines
from .patch import Patch, find_patch
from .priors import Near
from .shading_term import Appearance, visible_trust
from .view import FRONTAL, HEAD_SPANS, View
from .window import Window, cut_window

PIXEL_SIZE = 1.25  # mm at the face, in the finest level of the pyramid
_UNLIKENESS = 2.0  # mm: by how much an actor's outlines are expected to differ from the rig's
_MOST_UNLIKENESS = 8.0
_FEATURE_SIZE = 25.0  # mm: differences that are smaller than this stay in the marks' offsets
_FREE_TURN = np.array([5, 2, 5, 1e3, 1e3, 1e3])  # spreads, about a head that faces the camera
_HELD_TURN = np.array([1e-3, 2, 1e-3, 1e3, 1e3, 1e3])
_TURNS = [0, 2]  # of a step: the nod, and the turn aside
# The lips are only 20 mm ahead of the eyes, so real people who face the camera seem turned by up to 20°.
_TURN_DOUBTS = np.radians([15, 17])  # the most that was seen, for each mm of unlikeness
_FACING = np.radians(5)
_ALIKE, _UNUSUALLY_UNLIKE = 1.0, 3.5  # mm: a rig made from the actor is within the one, any facing actor the other
_MATCHINGS = 5
_LEAST_EYE_DISTANCE = 12  # pixels
_LEAST_SKIN = 3000.0  # mm², a fifth of a face


@dataclass(frozen=True)
class Calibration:
    patch: Patch
    likeness: Floats  # (N, 3): added to the patch, it moves the rig's features to the actor's
    marks: dict[str, Marks]
    appearance: Appearance
    view: View
    frame: int
    unlikeness: float  # mm rms: how far the actor's outlines are from the rig's

    def skin(self, vertices: Floats) -> Floats:
        """The patch with the actor's features, (N, 3), from the vertices of the surveyed face."""
        return vertices[self.patch.vertices] + self.likeness

    def seen_in(self, view: View, head: str) -> View:
        """A frame's view, with what the calibration knows better. head: as in `Options`."""
        if head == "KEEP":
            return view
        return replace(view, head=self.view.head, to_world=(self.view if head == "STILL" else view).to_world)

    def turned_with(self, rotation: Floats) -> "Calibration":
        """For a camera that has been turned by this, (3, 3), in the world. The light goes with it."""
        look = replace(self.appearance.look, light=turned(self.appearance.look.light, rotation))
        view = replace(self.view, to_world=rotation @ self.view.to_world)
        return replace(self, appearance=replace(self.appearance, look=look), view=view)

    def head_in(self, frame: Frame, posed: Floats) -> Floats:
        """About where the head is in another frame, whose expression is not known; as in `View`."""
        eyes = CurveTerm(self.marks, {name: frame.curves[name] for name in EYES}, _UNLIKENESS)
        return with_head_fitted(replace(frame.view, head=self.view.head), eyes, self.skin(posed), _HELD_TURN).head

    @property
    def is_turn_doubtful(self) -> bool:
        """Of a head that was placed by its curves: either its turn may be wrong, or one may have been missed."""
        return self.unlikeness > (_ALIKE if np.linalg.norm(self.view.turn) > _FACING else _UNUSUALLY_UNLIKE)


def calibrate(survey: Survey, posed: Floats, frame: Frame, place_head: bool) -> Steps[Calibration]:
    """posed: the face's vertices in this frame, (V, 3)."""
    yield Progress(0.0, "Placing the head")
    across, curves, patch = _across(frame), frame.curves, find_patch(survey)
    outlines, skin = find_outlines(survey, patch), posed[patch.vertices]

    def matched(seen: Floats) -> CurveTerm:
        marks = {name: counterparts(curve, outlines[name], across, seen) for name, curve in curves.items()}
        return CurveTerm(marks, curves, _UNLIKENESS)

    view = facing = frame.view
    if place_head:
        term = matched(skin[:, ::2])
        view = facing = _facing(view, term.marks, curves, skin)
        for _ in range(_MATCHINGS):
            view = with_head_fitted(view, matched(view.project(skin)[0]), skin, _FREE_TURN)
    term = matched(view.project(skin)[0])
    _check_met(term, skin, view, frame.number, place_head)
    if place_head:
        view = _believed(view, facing, _unlikeness(term, skin, view))
        term = matched(view.project(skin)[0])
        view = with_head_fitted(view, term, skin, _HELD_TURN)
    marks = term.marks
    unlikeness = _unlikeness(term, skin, view)

    yield Progress(0.5, "Solving light and albedo")
    likeness = _likeness(marks, curves, skin, view)
    skin = skin + likeness
    marks = {name: bind(curve, outlines[name], marks[name].corner, skin, view) for name, curve in curves.items()}
    window = _window(frame, view, skin, patch)
    appearance = solve_appearance(window.render(skin, patch.triangles, view), patch.trust, window)
    return Calibration(patch, likeness, marks, appearance, view, frame.number, unlikeness)


def _across(frame: Frame) -> Floats:
    """From the character's right eye to the left, in the picture."""
    curves = frame.curves
    if missing := [name for name in ("eye.R", "eye.L", "lips_outer") if name not in curves]:
        raise RigError(
            f"Frame {frame.number} has no curve {' and no '.join(missing)}. "
            "Draw, import or detect the curves, or calibrate on another frame."
        )
    right, left, lips = (curves[name].points.mean(0) for name in ("eye.R", "eye.L", "lips_outer"))
    across, down = left - right, lips - right
    if np.linalg.norm(across) < _LEAST_EYE_DISTANCE:
        raise RigError(
            f"In frame {frame.number} the eyes are less than {_LEAST_EYE_DISTANCE} pixels apart. "
            "Calibrate on a frame where the face is larger and seen from the front."
        )
    if across[0] * down[1] < across[1] * down[0]:
        raise RigError(f"In frame {frame.number} the eyes' curves are swapped. Give eye.L to the character's left eye.")
    for name, curve in curves.items():
        if (curve.points[0] - curve.points.mean(0)) @ across >= 0:
            raise RigError(f"In frame {frame.number}, start {name} at its corner on the character's right.")
    return across


def _facing(view: View, marks: dict[str, Marks], curves: dict[str, Curve], skin: Floats) -> View:
    """The head that faces the camera, with the size, tilt and place of the curves."""
    positions = np.vstack([marks[name].positions(skin) for name in curves])
    pixels = np.vstack([curve.points for curve in curves.values()])
    rays = np.c_[pixels, np.ones(len(pixels))] @ np.linalg.inv(view.intrinsics).T
    towards = Rotation.align_vectors([rays.mean(0)], [[0, 0, 1]])[0].as_matrix()
    # As complex numbers, scale and tilt are one factor.
    seen, flat = (
        (points - points.mean(0))[:, :2] @ (1, 1j)
        for points in (rays @ towards / (rays @ towards)[:, 2:], positions @ FRONTAL.T)
    )
    factor = np.vdot(flat, seen) / np.vdot(flat, flat)
    rotation = towards @ Rotation.from_euler("z", np.angle(factor)).as_matrix() @ FRONTAL
    return replace(view, head=similarity(rotation, positions.mean(0), towards[:, 2] / abs(factor)))


def _believed(free: View, facing: View, unlikeness: float) -> View:
    """A long or lopsided face looks like a turned one. So only a turn that unlikeness cannot explain is kept."""
    of_actor = unlikeness * smoothstep(np.array(unlikeness), _ALIKE / 2, _ALIKE)  # less is only the curves' noise
    step, doubts = facing.step_to(free.head), _TURN_DOUBTS * of_actor / HEAD_SPANS[_TURNS] + 1e-9
    step[_TURNS] *= smoothstep(np.abs(step[_TURNS]) / doubts, 1, 1.5)
    return facing.moved(step)


def with_head_fitted(view: View, term: CurveTerm, skin: Floats, spreads: Floats, most_steps: int = 20) -> View:
    """The view in which this skin, as it is, meets the curves. spreads: how far the head may go, as in `Near`."""
    state = State(LinearSkin.rigid(skin), np.zeros(0), view)
    return refined(state, [term, Near(np.zeros(0), view.head, 1, spreads)], True, most_steps).view


def _unlikeness(term: CurveTerm, skin: Floats, view: View) -> float:
    return float(np.mean(list(term.distances(skin, view).values())))


def _check_met(term: CurveTerm, skin: Floats, view: View, frame: int, placed: bool) -> None:
    name, distance = max(term.distances(skin, view).items(), key=lambda item: item[1])
    if not (0 <= distance <= _MOST_UNLIKENESS):
        remedy = "Correct the curve, or pose the face to match" if placed else "Line the head up, or let it be solved"
        raise RigError(f"In frame {frame} the curve {name} is too far from the rig's own outline. {remedy}.")


def _window(frame: Frame, view: View, skin: Floats, patch: Patch) -> Window:
    window = cut_window(frame.picture, frame.curves, view, skin[patch.trust > 0], PIXEL_SIZE)
    render = window.render(skin, patch.triangles, view)
    lit = visible_trust(render, patch.trust, window) * (window.colours.mean(2) > 1e-4)
    if lit.sum() * render.view.pixel_size**2 < _LEAST_SKIN:
        raise RigError(
            f"In frame {frame.number} most of the face is black, burnt out or outside the picture. "
            "Calibrate on another frame."
        )
    return window


def _likeness(marks: dict[str, Marks], curves: dict[str, Curve], skin: Floats, view: View) -> Floats:
    """A smooth displacement, by Gaussian-process regression, that takes the rig's outlines towards the curves."""
    centres = np.vstack([marks[name].positions(skin) for name in curves])
    wanted = shortfalls(centres, np.vstack([curve.points for curve in curves.values()]), view)
    noise = np.concatenate([np.full(len(curve.points), 0.05 * len(curve.points)) for curve in curves.values()])
    among, around = (
        np.exp(-cdist(points, centres, "sqeuclidean") / (2 * _FEATURE_SIZE**2)) for points in (centres, skin)
    )
    return around @ np.linalg.solve(among + np.diag(noise), wanted)
