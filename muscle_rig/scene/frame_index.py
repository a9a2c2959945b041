"""Which solved pose each frame shows, and whether a pose is one of those."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from ..core.arrays import Floats, Ints
from ..core.pose import Pose

# Poses that differ by less than these count as one.
WEIGHT_STEP = 1e-4  # also of extra activations, and of the entries of a bone's rotation
_LENGTH_STEP = 0.01  # mm
STALE = -1  # the slot of a frame that was simulated with other keys or settings


@dataclass(frozen=True)
class Conditions:
    """Hashes of all that a result depends on besides its pose."""

    general: str = ""  # of the rig, the mesh and the settings
    keys: dict[str, str] = field(default_factory=dict)  # of each key's shape, which matters only where it is in use
    new_keys: tuple[tuple[int, str], ...] = ()  # part and name of the keys that move it and that the rig does not know


@dataclass(frozen=True)
class Signature:
    """A pose, as far as it takes to recognise it."""

    keys: tuple[str, ...]  # those in use, by name
    steps: Floats  # (D,): their weights, bones and extra activations, each in its own step
    props: str

    def digest(self) -> str:
        exact = repr((self.keys, self.props)).encode()
        return hashlib.sha256(np.rint(self.steps).astype(np.int64).tobytes() + exact).hexdigest()

    def matches(self, other: "Signature") -> bool:
        """Unlike equal digests, this holds if rounding moves a number across the edge of a step."""
        alike = (self.keys, self.props, self.steps.shape) == (other.keys, other.props, other.steps.shape)
        return alike and bool(np.abs(self.steps - other.steps).max() <= 1)


@dataclass(frozen=True)
class Slot:
    """One solved pose. Its offsets are in the frame store, under the same number."""

    signature: Signature
    converged: bool
    contact_resolved: bool


@dataclass(frozen=True)
class FrameIndex:
    conditions: Conditions = field(default_factory=Conditions)  # under which the slots were solved
    frames: Ints = field(default_factory=lambda: np.empty(0, int))  # (F,), ascending
    frame_slots: Ints = field(default_factory=lambda: np.empty(0, int))  # (F,)
    slots: tuple[Slot, ...] = ()

    def slot_numbers(self) -> dict[int, int]:
        return dict(zip(self.frames.tolist(), self.frame_slots.tolist()))

    def slot(self, frame: int) -> Slot | None:
        at = np.searchsorted(self.frames, frame)
        known = at < len(self.frames) and self.frames[at] == frame and self.frame_slots[at] != STALE
        return self.slots[self.frame_slots[at]] if known else None

    def holds(self, slot: Slot, conditions: Conditions) -> bool:
        """Whether the slot's pose would give the same result under these conditions."""
        same_keys = (conditions.keys.get(name) == self.conditions.keys.get(name) for name in slot.signature.keys)
        return conditions.general == self.conditions.general and all(same_keys)

    def troubles(self, frames: Iterable[int]) -> Iterator[str]:
        """What went wrong in the solves of these frames."""
        slots = {frame: slot for frame in frames if (slot := self.slot(frame))}
        if unsettled := [frame for frame, slot in slots.items() if not slot.converged]:
            yield f"The flesh did not settle at frames {describe_frames(unsettled)}. Use less extreme key values there."
        if overlapping := [frame for frame, slot in slots.items() if not slot.contact_resolved]:
            yield f"Contact could not be resolved at frames {describe_frames(overlapping)}. Ease the keys or the prop."

    def all_stale(self) -> "FrameIndex":
        return FrameIndex(frames=self.frames, frame_slots=np.full_like(self.frames, STALE))


class Plan:
    """Gives frames their slots, and collects the poses that have none yet."""

    def __init__(self, index: FrameIndex, conditions: Conditions, key_names: Sequence[str]) -> None:
        self.poses: list[Pose] = []
        self.signatures: list[Signature] = []
        self.prop_bytes = 0  # that `poses` hold
        self._index, self._conditions, self._key_names = index, conditions, key_names
        valid = {number: slot for number, slot in enumerate(index.slots) if index.holds(slot, conditions)}
        self._by_digest = {slot.signature.digest(): number for number, slot in valid.items()}
        self._numbers = {frame: slot if slot in valid else STALE for frame, slot in index.slot_numbers().items()}

    def add(self, frame: int, pose: Pose) -> None:
        """Once for each frame."""
        signature, earlier = signature_of(pose, self._key_names), self._numbers.get(frame, STALE)
        if earlier != STALE and self._index.slots[earlier].signature.matches(signature):
            return
        unused = len(self._index.slots) + len(self.poses)
        self._numbers[frame] = self._by_digest.setdefault(signature.digest(), unused)
        if self._numbers[frame] == unused:
            self.poses.append(pose)
            self.signatures.append(signature)
            self.prop_bytes += sum(prop.vertices.nbytes + prop.triangles.nbytes for prop in pose.props)

    def number(self, frame: int) -> int:
        """Of the frame's slot."""
        return self._numbers[frame]

    def signature(self, number: int) -> Signature:
        earlier = self._index.slots
        return earlier[number].signature if number < len(earlier) else self.signatures[number - len(earlier)]

    def pose(self, number: int) -> Pose:
        """Of a slot that the index lacks."""
        return self.poses[number - len(self._index.slots)]

    def withdraw(self, frames: Iterable[int]) -> None:
        """These frames get no result after all. Those that had one are stale."""
        earlier = self._index.slot_numbers()
        for frame in frames:
            self._numbers[frame] = STALE
            if frame not in earlier:
                del self._numbers[frame]

    def kept(self) -> Ints:
        """The slots that some frame shows. Those of the index come first, and then one for each of `poses`."""
        return np.setdiff1d(list(self._numbers.values()), STALE)

    def index(self, solved: Sequence[Slot]) -> FrameIndex:
        """The new index, whose slots are those of `kept`. solved: a slot for each of `poses`."""
        slots = [*self._index.slots, *solved]
        return self.index_of([slots[number] for number in self.kept()])

    def index_of(self, kept: Sequence[Slot]) -> FrameIndex:
        """The same, from a slot for each of `kept`."""
        frames, numbers = np.array(sorted(self._numbers.items())).T
        renumbered = np.where(numbers == STALE, STALE, np.searchsorted(self.kept(), numbers))
        return FrameIndex(self._conditions, frames, renumbered, tuple(kept))


def signature_of(pose: Pose, key_names: Sequence[str]) -> Signature:
    used = sorted(np.flatnonzero(np.abs(pose.weights) > WEIGHT_STEP / 2), key=key_names.__getitem__)
    bones = pose.bones / (WEIGHT_STEP, WEIGHT_STEP, WEIGHT_STEP, _LENGTH_STEP)
    steps = np.r_[pose.weights[used] / WEIGHT_STEP, bones.ravel(), pose.extra_activations / WEIGHT_STEP]
    props = hashlib.sha256()
    for prop in pose.props:
        props.update(np.rint(prop.vertices / _LENGTH_STEP).astype(np.int64).tobytes())
        props.update(prop.triangles.astype(np.int64).tobytes())
    return Signature(tuple(key_names[key] for key in used), steps.astype(np.float32), props.hexdigest())


def describe_frames(frames: Sequence[int], most: int = 12) -> str:
    """Ascending frames as "1-3, 7"."""
    runs = np.split(np.array(frames), np.flatnonzero(np.diff(frames) > 1) + 1) if frames else []
    words = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs[:most]]
    rest = sum(map(len, runs[most:]))
    return ", ".join(words) + (f" and {rest} more" if rest else "")
