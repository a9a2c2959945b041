"""A folder of simulated frames, a file each, which any number of machines can fill at once."""

import hashlib
import io
import re
from collections import defaultdict
from enum import Enum
from pathlib import Path

import numpy as np

from .. import packing, physics
from ..errors import RigError
from ..files import check_readable, written_whole
from ..formats import DAMAGE
from .formats import CACHED_FRAME, CONDITIONS, CachedFrame
from .index import Conditions, Slot
from .rounding import Offsets, Rounded, Unrounded
from .signature import Signature

_NAME = re.compile(r"frame_(-?\d+)_[0-9a-f]{16}\.npz")


class Lack(Enum):
    """Why a frame is not finished."""

    MISSING = "are not in the cache"
    DAMAGED = "have a damaged file in the cache"
    OTHER_RIG = "were cached for another rig, other keys or other settings"
    OTHER_POSE = "were cached for another animation"
    OTHER_PHYSICS = "were cached with the physics of another release"


class FrameCache:
    """A file's name ends in a hash of what it was solved for, so no run replaces the frames of another."""

    def __init__(self, folder: Path, conditions: Conditions, vertex_count: int) -> None:
        self._folder, self._conditions, self._vertex_count = folder, conditions, vertex_count
        self._files: dict[int, list[Path]] = defaultdict(list)
        try:
            for path in folder.iterdir() if folder.exists() else ():
                if match := _NAME.fullmatch(path.name):
                    self._files[int(match[1])].append(path)
        except OSError as error:
            raise RigError(f'The cache "{folder}" cannot be read: {error.strerror}. Choose another folder.') from error

    def find(self, frame: int, signature: Signature) -> CachedFrame | Lack:
        """Every file of the frame is tried, because another machine may round the pose to another hash."""
        own, best = self._path(frame, signature), list[CachedFrame | Lack]()
        if own in self._files[frame] and own.is_file():
            check_readable(own)
        for path in sorted(self._files[frame], key=lambda path: path != own):
            found = self._read(path, signature)
            if isinstance(found, CachedFrame) and not found.slot.is_outdated:
                return found
            best.insert(0 if isinstance(found, CachedFrame) else len(best), found)
        return best[0] if best else Lack.MISSING

    def write(self, frame: int, slot: Slot, offsets: Offsets) -> None:
        offsets = Unrounded(offsets) if isinstance(offsets, np.ndarray) else offsets
        either = (offsets, None) if isinstance(offsets, Rounded) else (None, offsets)
        cached = CachedFrame(CACHED_FRAME.version, self._relevant(slot.signature), slot, *either)
        CACHED_FRAME.save(content := io.BytesIO(), cached)  # an archive that fails to write does not close
        with written_whole(self._path(frame, slot.signature)) as file:
            file.write(content.getvalue())

    def _read(self, path: Path, signature: Signature) -> CachedFrame | Lack:
        try:
            # The archive's checksums notice a changed byte, and its index at the end a cut.
            with path.open("rb") as file:
                cached = CACHED_FRAME.load(file, owner=str(path))
            values = cached.offsets.values()
        except DAMAGE:
            return Lack.DAMAGED
        if cached.conditions != self._relevant(cached.slot.signature):
            return Lack.OTHER_RIG
        if values.shape != (self._vertex_count, 3) or not np.isfinite(values).all():
            return Lack.DAMAGED
        return cached if cached.slot.signature.matches(signature) else Lack.OTHER_POSE

    def _relevant(self, signature: Signature) -> Conditions:
        keys = {name: self._conditions.keys.get(name, "") for name in signature.keys}
        return Conditions(self._conditions.general, keys)

    def _path(self, frame: int, signature: Signature) -> Path:
        solved_for = packing.fingerprint(self._relevant(signature), CONDITIONS) + signature.digest()
        solved_for += str(physics.PHYSICS_VERSION)
        return self._folder / f"frame_{frame:06}_{hashlib.sha256(solved_for.encode()).hexdigest()[:16]}.npz"
