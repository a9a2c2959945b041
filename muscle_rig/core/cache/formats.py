"""The stored frames, in a .blend and in a cache folder, field by field."""

from dataclasses import dataclass
from typing import Any

from ..arrays import Floats, Ints
from ..formats import Format
from ..packing import Arrays, Record
from .index import Conditions, FrameIndex, Slot
from .rounding import Rounded, Unrounded
from .signature import Signature


@dataclass(frozen=True)
class CachedFrame:
    format_version: int
    conditions: Conditions  # of the keys, only those in use
    slot: Slot
    rounded: Rounded | None
    unrounded: Unrounded | None  # if there is no other

    @property
    def offsets(self) -> Rounded | Unrounded:
        if offsets := self.rounded or self.unrounded:
            return offsets
        raise ValueError("It has no offsets")


def _slot_1_to_2(slot: Any) -> None:
    slot["physics"], slot["signature"]["prop_steps"] = 1, None


def _frames_1_to_2(index: Any, _: Arrays) -> None:
    for slot in index["slots"]:
        _slot_1_to_2(slot)


def _cached_frame_1_to_2(cached: Any, _: Arrays) -> None:
    _slot_1_to_2(cached["slot"])


def _slot_2_to_3(slot: Any) -> None:
    slot["signature"] |= {"loads": None, "history": None}


def _frames_2_to_3(index: Any, _: Arrays) -> None:
    index |= {"span": [0, 0], "heads": None}  # no frame had a history
    for slot in index["slots"]:
        _slot_2_to_3(slot)


def _cached_frame_2_to_3(cached: Any, _: Arrays) -> None:
    _slot_2_to_3(cached["slot"])


def _frames_3_to_4(index: Any, _: Arrays) -> None:
    """The index is as it was. The nodes and the offsets are not: see scene/playback/earlier_stores.py."""


def _cached_frame_3_to_4(cached: Any, _: Arrays) -> None:
    cached |= {"rounded": None, "unrounded": {"local": cached.pop("offsets")}}


CONDITIONS = Record(Conditions, general=str, keys=dict[str, str], new_keys=tuple[tuple[int, str], ...])
_SIGNATURE = Record(
    Signature,
    keys=tuple[str, ...],
    steps=Floats,
    props=str,
    prop_steps=Floats | None,
    loads=Floats | None,
    history=Floats | None,
)
_SLOT = Record(Slot, signature=_SIGNATURE, converged=bool, contact_resolved=bool, physics=int)

FRAMES = Format(
    "simulated frames",
    Record(
        FrameIndex,
        conditions=CONDITIONS,
        frames=Ints,
        frame_slots=Ints,
        slots=tuple[_SLOT, ...],
        span=tuple[int, int],
        heads=Floats | None,
    ),
    (_frames_1_to_2, _frames_2_to_3, _frames_3_to_4),
)
CACHED_FRAME = Format(
    "cached frame",
    Record(
        CachedFrame,
        format_version=int,
        conditions=CONDITIONS,
        slot=_SLOT,
        rounded=Record(Rounded, low=bytes, high=bytes, step=float) | None,
        unrounded=Record(Unrounded, local=Floats) | None,
    ),
    (_cached_frame_1_to_2, _cached_frame_2_to_3, _cached_frame_3_to_4),
)
