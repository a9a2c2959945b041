"""The face in one depsgraph, compared with what a stored result was made from."""

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from bpy.types import Depsgraph, Object

from ...core.cache.index import Conditions, FrameIndex
from ...core.cache.signature import WEIGHT_STEP, Signature, history_steps, signature_of
from ...core.errors import RigError
from ...core.face.pose import History
from ..blender.timeline import has_time, is_stand_in, time_stretch
from ..face.props import is_misshown
from ..face.shape_keys import key_blocks, key_values
from ..rig.histories import Lookback
from ..rig.rigged import Rigged, load_rigged, properties
from ..rig.settings import unpainted_settings
from ..session import is_main_thread, is_playing, session
from .conditions import read_conditions

_CHANGED = "{} has changed. Press Simulate."
_READ_AHEAD = 8  # frames


class Now:
    """Each thing is read only if a comparison gets as far as needing it."""

    def __init__(self, face: Object, depsgraph: Depsgraph) -> None:
        self.face, self._depsgraph = face, depsgraph
        self.cause = ""  # of the last verdict against a frame
        self._sees_history = True  # in that verdict

    @cached_property
    def rigged(self) -> Rigged:
        return load_rigged(self.face)

    @cached_property
    def sees_props(self) -> bool:
        """A stand-in is too slow for playback, unsafe in a render's thread, and lacks the scene's rigid bodies."""
        colliders, depsgraph = self.rigged.colliders(), self._depsgraph
        if is_stand_in(depsgraph):
            return not any(obj.rigid_body for obj in colliders)
        if is_main_thread() and not is_playing():
            return True
        return self.rigged.sees_company(depsgraph) and not any(is_misshown(obj, depsgraph) for obj in colliders)

    @cached_property
    def signature(self) -> Signature:
        return signature_of(self.rigged.pose(self._depsgraph, self.sees_props), self.rigged.built.rig)

    @cached_property
    def conditions(self) -> Conditions:
        rigged, scene = self.rigged, self._depsgraph.scene
        made_from = rigged.built.keys_hash, repr((unpainted_settings(rigged), rigged.built.binding.former_names))
        return session.of(self.face).remember(
            "conditions", lambda: read_conditions(rigged, scene), (made_from, time_stretch(scene))
        )

    def verdict(self, index: FrameIndex, frame: int, is_bake: bool = False) -> bool | None:
        """Whether the frame's slot is still right; None if that cannot be told from here.

        A bake is the artist's to keep, whatever becomes of the settings, the rig or all of the colliders.
        """
        try:
            self.cause = self._change(index, frame, is_bake)
        except RigError as error:
            self.cause = str(error)
            return None if is_bake else False
        if self.cause or (self.sees_props and self._sees_history):
            return not self.cause
        if is_bake or is_main_thread() or frame not in session.of(self.face).doubted:
            return None
        if self.sees_props and self._seems_unmoved(index, frame):
            return None
        self.cause = "It was rendered before an edit had been checked. Wait for the panel, or press Simulate."
        return False

    def keeps_keys(self, index: FrameIndex) -> bool | None:
        """Whether the keys that correctives were made for are all in play and as they were, under whatever names."""
        with suppress(RigError):
            return set(index.conditions.keys.values()) <= set(playing_keys(self.rigged, self.conditions).values())
        return None

    def _change(self, index: FrameIndex, frame: int, is_bake: bool) -> str:
        if (slot := index.slot(frame)) is None:
            return _CHANGED.format("The rig, a setting or the shape of a key")
        if not is_bake and self._was_built_in_library():
            return _CHANGED.format("The rig in its library")
        # The pose first: while a slider is dragged, that saves reading every key.
        self._sees_history, unloaded = True, replace(slot.signature, loads=self.signature.loads, history=None)
        if not unloaded.matches(self.signature, with_props=False) or self._uses_new_key():
            return _CHANGED.format("The pose")
        company = self.rigged.company_objects()
        with_props = self.sees_props and not (is_bake and not (self.rigged.colliders() or company))
        if with_props and not unloaded.matches(self.signature):
            return _CHANGED.format("What touches it" if company else "A collider")
        if not index.holds(slot, self.conditions, only_keys=True):
            return _CHANGED.format("The shape of a key")
        if not index.holds(slot, self.conditions):
            return "" if is_bake else _CHANGED.format("A setting, the mesh or its Subdivision")
        if slot.signature.unkeyed_distance(self.signature, with_props=False) > 1:
            return _CHANGED.format("Air, gravity or the head's tilt")
        history = self._history(index, frame) if with_props or not is_bake else None
        if history and not slot.signature.has_history(history_steps(history)):
            return _CHANGED.format("The motion that leads up to a frame")
        return ""

    def _history(self, index: FrameIndex, frame: int) -> History | None:
        """None if it cannot be had now, or if only Simulate can find it."""
        lookback = Lookback(self.rigged, self._depsgraph.scene, index.span)
        if history := lookback.known(frame):
            return history
        self._sees_history = is_main_thread() and has_time(self._depsgraph)
        if not self._sees_history:
            return None
        # A stand-in goes through frame after frame, and making another is slow.
        return lookback.read(frame, min(frame + _READ_AHEAD * is_stand_in(self._depsgraph), int(index.frames[-1])))

    def _seems_unmoved(self, index: FrameIndex, frame: int) -> bool:
        """A render's thread cannot look back. It has the head's place now, and the frames that it has found moved."""
        moved = session.of(self.face).moved
        if not index.had_head_at(frame, self.rigged.placed_pose(self._depsgraph, with_props=False)[1]):
            moved.add(frame)
        behind = Lookback(self.rigged, self._depsgraph.scene, index.span).behind
        return moved.isdisjoint(range(frame - behind, frame + 1))

    def _was_built_in_library(self) -> bool:
        """Build in this file would have dropped the frames."""
        player, build_id = properties(self.face).frame_store or {}, self.rigged.built.build_id
        return bool(self.face.override_library) and player.get("build_id", build_id) != build_id

    def _uses_new_key(self) -> bool:
        values = (
            key_values(self.rigged.parts[p], self._depsgraph).get(name, 0.0) for p, name in self.conditions.new_keys
        )
        return any(abs(value) > WEIGHT_STEP for value in values)


def playing_keys(rigged: Rigged, conditions: Conditions) -> dict[str, str]:
    """The hashes of the keys that are not muted, which a driver could not tell."""
    binding = rigged.built.binding
    muted = {(number, key.name) for number, part in enumerate(rigged.parts) for key in key_blocks(part) if key.mute}
    silent = {binding.key_names[key] for key, part, name in binding.sources() if (part, name) in muted}
    return {name: digest for name, digest in conditions.keys.items() if name not in silent}
