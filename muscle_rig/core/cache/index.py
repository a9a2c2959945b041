"""Which solved pose each frame shows."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np

from .. import physics
from ..arrays import Floats, Ints
from ..frame_ranges import describe_frames
from .signature import Signature

STALE = -1  # the slot of a frame that was simulated with other keys or settings


@dataclass(frozen=True)
class Conditions:
    """Hashes of all that a result depends on besides its pose."""

    general: str = ""  # of the rig, the mesh and the settings
    keys: dict[str, str] = field(default_factory=dict)  # of each key's shape, which matters only where it is in use
    new_keys: tuple[tuple[int, str], ...] = ()  # part and name of the keys that move it and that the rig does not know


@dataclass(frozen=True)
class Slot:
    """One solved pose. Its offsets are in the frame store, under the same number."""

    signature: Signature
    converged: bool
    contact_resolved: bool
    physics: int  # the version that solved it

    @property
    def is_outdated(self) -> bool:
        """It still plays, but Simulate would give another result."""
        return self.physics != physics.PHYSICS_VERSION


@dataclass(frozen=True)
class FrameIndex:
    conditions: Conditions = field(default_factory=Conditions)  # under which the slots were solved
    frames: Ints = field(default_factory=lambda: np.empty(0, int))  # (F,), ascending
    frame_slots: Ints = field(default_factory=lambda: np.empty(0, int))  # (F,)
    slots: tuple[Slot, ...] = ()
    # The shot's first and last frame when it was solved, which histories depend on. A farm's render may set others.
    span: tuple[int, int] = (0, 0)
    heads: Floats | None = None  # (F, 3, 4): where the head was in the world, if any frame looked back

    def slot_numbers(self) -> dict[int, int]:
        return dict(zip(self.frames.tolist(), self.frame_slots.tolist()))

    def slot(self, frame: int) -> Slot | None:
        at = np.searchsorted(self.frames, frame)
        known = at < len(self.frames) and self.frames[at] == frame and self.frame_slots[at] != STALE
        return self.slots[self.frame_slots[at]] if known else None

    def frames_whose(self, has: Callable[[Slot], bool]) -> Ints:
        return self.frames[np.isin(self.frame_slots, np.flatnonzero([*map(has, self.slots)]))]

    def had_head_at(self, frame: int, to_world: Floats) -> bool:
        """Within about a hundredth of a millimetre."""
        if self.heads is None:
            return False
        apart = (self.heads[np.searchsorted(self.frames, frame)] - to_world[:3]) * (100, 100, 100, 1)
        return bool(np.abs(apart).max() <= 0.01 * np.abs(to_world[:3, :3]).max())

    def holds(self, slot: Slot, conditions: Conditions, only_keys: bool = False) -> bool:
        """Whether the slot's pose would give the same result under these conditions."""
        same_keys = (conditions.keys.get(name) == self.conditions.keys.get(name) for name in slot.signature.keys)
        return (only_keys or conditions.general == self.conditions.general) and all(same_keys)

    def troubles(self, frames: Iterable[int]) -> Iterator[str]:
        """What went wrong in the solves of these frames."""
        slots = {frame: slot for frame in frames if (slot := self.slot(frame))}
        if unsettled := [frame for frame, slot in slots.items() if not slot.converged]:
            yield f"The flesh did not settle at frames {describe_frames(unsettled)}. Ease the keys or the settings."
        if overlapping := [frame for frame, slot in slots.items() if not slot.contact_resolved]:
            yield f"Contact could not be resolved at frames {describe_frames(overlapping)}. Ease the keys or the prop."

    def all_stale(self) -> "FrameIndex":
        return FrameIndex(frames=self.frames, frame_slots=np.full_like(self.frames, STALE))

    def part(self, start: int, stop: int) -> tuple["FrameIndex", list[int]]:
        """The frames in a range, without conditions or span; and the numbers that their slots have here."""
        within = slice(*np.searchsorted(self.frames, (start, stop)))
        numbers, heads = self.frame_slots[within], None if self.heads is None else self.heads[within]
        kept = np.setdiff1d(numbers, STALE).tolist()
        renumbered = np.where(numbers == STALE, STALE, np.searchsorted(kept, numbers))
        slots = tuple(self.slots[number] for number in kept)
        return FrameIndex(frames=self.frames[within], frame_slots=renumbered, slots=slots, heads=heads), kept

    def filled(self, parts: Sequence["FrameIndex"]) -> "FrameIndex":
        """With the slots of these parts of it, and no others."""
        if not parts:
            return self
        at = np.searchsorted(self.frames, np.concatenate([part.frames for part in parts]))
        numbers, sizes = np.concatenate([part.frame_slots for part in parts]), [len(part.frames) for part in parts]
        firsts = np.repeat(np.cumsum([0, *(len(part.slots) for part in parts[:-1])]), sizes)
        frame_slots, heads = np.full_like(self.frames, STALE), None
        frame_slots[at] = np.where(numbers == STALE, STALE, numbers + firsts)
        if any(part.heads is not None for part in parts):
            heads = np.zeros((len(self.frames), 3, 4))
            heads[at] = np.concatenate([part._heads_or_zeros() for part in parts])
        slots = tuple(chain.from_iterable(part.slots for part in parts))
        return replace(self, frame_slots=frame_slots, slots=slots, heads=heads)

    def patched(self, patch: "FrameIndex") -> tuple["FrameIndex", list[int]]:
        """With the patch's frames, conditions and span; and its slots' numbers, counting on through the patch's."""
        is_same = self.conditions == patch.conditions
        holds = np.array([*(is_same or self.holds(slot, patch.conditions) for slot in self.slots), False])
        numbers = np.r_[
            np.where(patch.frame_slots == STALE, STALE, patch.frame_slots + len(self.slots)),
            np.where(holds[self.frame_slots], self.frame_slots, STALE),
        ]
        frames, first = np.unique(np.r_[patch.frames, self.frames], return_index=True)
        kept = np.setdiff1d(numbers[first], STALE).tolist()
        renumbered = np.where(numbers[first] == STALE, STALE, np.searchsorted(kept, numbers[first]))
        slots, heads = self.slots + patch.slots, None
        if self.heads is not None or patch.heads is not None:
            heads = np.r_[patch._heads_or_zeros(), self._heads_or_zeros()][first]
        return FrameIndex(patch.conditions, frames, renumbered, tuple(slots[n] for n in kept), patch.span, heads), kept

    def _heads_or_zeros(self) -> Floats:
        return np.zeros((len(self.frames), 3, 4)) if self.heads is None else self.heads
