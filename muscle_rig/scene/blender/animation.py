"""The keyframes behind a depsgraph as they were last seen, to tell at which times an edit has changed anything."""

from collections import deque
from collections.abc import Iterable
from typing import Any, NamedTuple

import bpy
import numpy as np
from bpy.types import ID, Action, Depsgraph, Keyframe

from ...core.arrays import Floats
from ...core.frame_ranges import Intervals
from .keyframes import action_curves, unkeyframed_values
from .meshes import gather

_BEZIER = Keyframe.bl_rna.properties["interpolation"].enum_items["BEZIER"].value  # type: ignore[attr-defined]
# A frame of what these modifiers make depends on all the frames before it.
_SIMULATIONS = {"CLOTH", "SOFT_BODY", "DYNAMIC_PAINT", "FLUID", "PARTICLE_SYSTEM"}
_ALWAYS = np.array([[-np.inf, np.inf]])


class _Curve(NamedTuple):
    whole: tuple[Any, ...]  # what acts at all times; first, how many modifiers it has
    points: Floats  # (N, 11): each keyframe, its left handle, its right handle, and how it leads to the next

    def segments(self) -> Floats:
        """(N + 1, 13): the two times of each stretch between keyframes or beyond them, and all that shapes it."""
        beyond = np.zeros((1, 11), np.float32)
        left, right = np.r_[beyond, self.points], np.r_[self.points, beyond]
        left[0, 0], right[-1, 0] = _ALWAYS[0]
        return np.c_[left[:, 0], right[:, :4], left[:, 1], left[:, 4:]]


class Animation:
    """It holds no Blender object. Times are those of the Actions."""

    def __init__(self, depsgraph: Depsgraph) -> None:
        """depsgraph: a stand-in, which has only what matters."""
        every: list[Any] = [data.original for data in depsgraph.ids]
        self._curves = {data.session_uid: _read(data) for data in every if isinstance(data, Action)}
        animations = [data.animation_data for data in every if getattr(data, "animation_data", None)]
        strips = (strip for own in animations for track in own.nla_tracks for strip in track.strips)
        retimed = {own.action for own in animations if not _plays_in_time(own)} | {strip.action for strip in strips}
        # The Actions whose times are the scene's.
        self._in_time = {own.action.session_uid for own in animations if own.action and own.action not in retimed}
        if any(modifier.type in _SIMULATIONS for data in every for modifier in getattr(data, "modifiers", ())):
            self._in_time.clear()
        self._tweaks = deque[dict[Any, float]](maxlen=2)

    def has(self, data: ID) -> bool:
        return data.session_uid in self._curves

    def is_plain(self, action: Action) -> bool:
        """Whether `changes` sees every edit of it, which it does not of an F-curve's modifiers or of a strip."""
        curves = self._curves[action.session_uid].values()
        return action.session_uid in self._in_time and not any(curve.whole[0] for curve in curves)

    def changes(self, actions: Iterable[Action] | None = None) -> Intervals:
        """Since the last call, in these Actions or else in all."""
        found = [np.empty((0, 2))]
        for action in filter(self.has, bpy.data.actions if actions is None else actions):
            before, now = self._curves[action.session_uid], _read(action)
            self._curves[action.session_uid] = now
            own = np.concatenate([found[0], *(_changed(before.get(key), now.get(key)) for key in before | now)])
            found.append(own if action.session_uid in self._in_time or not len(own) else _ALWAYS)
        return Intervals(*np.concatenate(found).T)

    def is_tweak(self, updated: Iterable[Any]) -> bool:
        """Whether an update is that of an animated property being changed by hand, which touches no other frame."""
        animated = (data for data in updated if getattr(getattr(data, "animation_data", None), "action", None))
        owners = (data for data in animated if data.animation_data.action.session_uid in self._in_time)
        tweaks = {(data.session_uid, key): value for data in owners for key, value in unkeyframed_values(data).items()}
        is_new = self._tweaks.count(tweaks) < 2  # letting go of the mouse reports the last value again
        self._tweaks.append(tweaks)
        return bool(tweaks) and is_new


def _plays_in_time(animation: Any) -> bool:
    """Beyond its keyframes, an Action that is not held gives way to the NLA: so its first and last move a boundary."""
    return not animation.use_tweak_mode and animation.action_extrapolation == "HOLD"


def _read(action: Action) -> dict[tuple[int, str, int], _Curve]:
    return {(slot, curve.data_path, curve.array_index): _read_curve(curve) for slot, curve in action_curves(action)}


def _read_curve(curve: Any) -> _Curve:
    keyframes = curve.keyframe_points
    points = np.zeros((len(keyframes), 11), np.float32)
    for column, name in enumerate(("co", "handle_left", "handle_right")):
        points[:, 2 * column : 2 * column + 2] = gather(keyframes, name, np.float32, 2)
    points[:, 6] = gather(keyframes, "interpolation", np.int32)
    if (points[:, 6] > _BEZIER).any():
        points[:, 7] = gather(keyframes, "easing", np.int32)
        points[:, 8:] = np.transpose([gather(keyframes, name, np.float32) for name in ("back", "amplitude", "period")])
    samples = gather(curve.sampled_points, "co", np.float32, 2).tobytes() if len(curve.sampled_points) else b""
    # A straight extrapolation follows the outer two keyframes.
    ends = points[[0, 1, -2, -1]].tobytes() if curve.extrapolation == "LINEAR" and len(points) > 1 else b""
    is_muted = curve.mute or bool(curve.group and curve.group.mute)
    return _Curve((len(curve.modifiers), is_muted, curve.extrapolation, ends, samples), points)


def _changed(before: _Curve | None, now: _Curve | None) -> Floats:
    """The intervals in which two curves may differ, (I, 2)."""
    if before is None or now is None or before.whole != now.whole:
        return _ALWAYS
    if before.points.tobytes() == now.points.tobytes():
        return np.empty((0, 2))
    if now.whole[0] or (np.diff(now.points[:, 0]) < 0).any() or (np.diff(before.points[:, 0]) < 0).any():
        return _ALWAYS
    both = np.r_[before.segments(), now.segments()]
    _, first, counts = np.unique(both.view(f"V{both[0].nbytes}").ravel(), return_index=True, return_counts=True)
    return both[first[counts == 1], :2]
