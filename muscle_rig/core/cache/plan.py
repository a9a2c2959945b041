"""Gives frames their slots, and collects the poses that have none yet."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from .. import physics
from ..anatomy.rig import Rig
from ..face.pose import Pose
from .index import STALE, Conditions, FrameIndex, Slot
from .signature import signature_of


class Plan:
    """Poses are numbered: first the slots of the index, then the new ones."""

    def __init__(self, index: FrameIndex, conditions: Conditions, rig: Rig, span: tuple[int, int]) -> None:
        self.conditions, self._rig, self._span = conditions, rig, span
        self.heads = {} if index.heads is None else dict(zip(index.frames.tolist(), index.heads))  # by frame
        self.warnings: list[str] = []  # about the poses
        self.signatures = [slot.signature for slot in index.slots]
        is_same = index.conditions == conditions
        self.slots = {n: slot for n, slot in enumerate(index.slots) if is_same or index.holds(slot, conditions)}
        self.unsolved: dict[int, Pose] = {}
        self.wanted: dict[int, int] = {}  # by frame, for those that were added
        self.prop_bytes = 0  # that `unsolved` holds, with the bends
        # What each frame shows for as long as the pose that it wants is unsolved.
        self._shown = {frame: n if n in self.slots else STALE for frame, n in index.slot_numbers().items()}

    @cached_property
    def _by_digest(self) -> dict[str, int]:
        return {slot.signature.digest(): n for n, slot in self.slots.items() if not slot.is_outdated}

    def add(self, frame: int, pose: Pose) -> None:
        signature, slot = signature_of(pose, self._rig), self.slots.get(self._shown.get(frame, STALE))
        if slot and not slot.signature.matches(signature):
            self._shown[frame] = STALE
        elif slot and not slot.is_outdated:
            self.wanted[frame] = self._shown[frame]
            return
        number = self.wanted[frame] = self._by_digest.setdefault(signature.digest(), len(self.signatures))
        if number == len(self.signatures):
            self.signatures.append(signature)
            self.unsolved[number] = pose
            self.prop_bytes += sum(prop.vertices.nbytes + prop.triangles.nbytes for prop in pose.props)
            self.prop_bytes += sum(other.surface.vertices.nbytes + other.give.nbytes for other in pose.neighbours)
            self.prop_bytes += pose.bends.offsets.nbytes + pose.bends.turns.nbytes if pose.bends else 0

    def solved(self, number: int, converged: bool = True, contact_resolved: bool = True, version: int = 0) -> None:
        """version: of the physics, if not today's."""
        del self.unsolved[number]
        self.slots[number] = Slot(
            self.signatures[number], converged, contact_resolved, version or physics.PHYSICS_VERSION
        )

    def shown(self) -> dict[int, int]:
        """Each frame's number, or STALE."""
        return self._shown | {frame: number for frame, number in self.wanted.items() if number in self.slots}

    def index(self, only: Iterable[int] | None = None) -> tuple[FrameIndex, list[int]]:
        """Of all frames, or only of these; and the numbers that its slots have here."""
        shown = self.shown()
        frames = np.array(sorted(shown if only is None else only), int)
        numbers = np.array([shown[frame] for frame in frames.tolist()], int)
        kept = np.setdiff1d(numbers, STALE).tolist()
        renumbered = np.where(numbers == STALE, STALE, np.searchsorted(kept, numbers))
        slots = tuple(self.slots[number] for number in kept)
        heads = np.array([self.heads.get(frame, np.zeros((3, 4))) for frame in frames.tolist()]) if self.heads else None
        return FrameIndex(self.conditions, frames, renumbered, slots, self._span, heads), kept
