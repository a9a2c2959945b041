"""The morphs of a MikuMikuDance motion. They follow its bones, which are passed over."""

import re
from collections import defaultdict
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ...arrays import Floats
from ...errors import RigError
from ..take import Take, frame_times

SIGNATURE = "Vocaloid Motion Data"
MAX_KEYFRAMES = 5_000_000
MAX_MORPHS = 2000
MAX_CELLS = 25_000_000
_RATE = 30
_SIGNATURE_BYTES, _BONE_BYTES, _NAME_BYTES = 30, 111, 15
_KEYFRAME = np.dtype([("name", f"S{_NAME_BYTES}"), ("frame", "<u4"), ("weight", "<f4")])
_CUT_SIDE = re.compile(r"(?<=[a-z])(?:(L|Le|Lef)|R|Ri|Rig|Righ)$")


def read(path: Path, fps: float) -> Take:
    with path.open("rb") as file:
        keyframes = _keyframes(file, path.stat().st_size)
    rows = defaultdict(list)
    for row, name in enumerate(keyframes["name"].tolist()):
        rows[name.partition(b"\0")[0]].append(row)  # MMD leaves rubbish after the name's end
    times = frame_times(keyframes["frame"].max() / _RATE, fps)
    if len(rows) > MAX_MORPHS or len(rows) * len(times) > MAX_CELLS:
        raise RigError(
            f"It has {len(rows):,} morphs over {len(times):,} frames. The limits are {MAX_MORPHS:,} morphs and "
            f"{MAX_CELLS:,} values. Save a part of it."
        )
    names = [_name(name) for name in rows]
    values = np.transpose([_sampled(name, keyframes[own], len(times), fps) for name, own in zip(names, rows.values())])
    return Take(path.name, names, times, values, float(times[-1]), {}, [], "mmd")


def _keyframes(file: BinaryIO, size: int) -> np.ndarray:
    def count(each: int) -> int:
        number = int.from_bytes(file.read(4), "little")
        if file.tell() + number * each > size:
            raise RigError(f"It promises {number:,} keyframes, but ends before them. Copy or save it again.")
        return number

    is_first_version = file.read(_SIGNATURE_BYTES).startswith(f"{SIGNATURE} file".encode())
    file.read(10 if is_first_version else 20)  # the model's name
    file.seek(count(_BONE_BYTES) * _BONE_BYTES, 1)
    if not (number := count(_KEYFRAME.itemsize)):
        raise RigError("It has no morphs. Choose the motion's facial or lip file, not that of its body or camera.")
    if number > MAX_KEYFRAMES:
        raise RigError(f"It has more than {MAX_KEYFRAMES:,} keyframes, which is the limit. Save a part of it.")
    return np.frombuffer(file.read(number * _KEYFRAME.itemsize), _KEYFRAME)


def _name(stored: bytes) -> str:
    """ARKit's longer names do not fit, and get the end of their side back."""
    name = stored.decode("cp932", "ignore")
    return _CUT_SIDE.sub(lambda cut: "Left" if cut[1] else "Right", name) if len(stored) == _NAME_BYTES else name


def _sampled(name: str, keyframes: np.ndarray, count: int, fps: float) -> Floats:
    """Straight from one keyframe to the next, as in MMD. They come in any order; of two on a frame, the last counts."""
    frames, last = np.unique(keyframes["frame"][::-1], return_index=True)
    weights = keyframes["weight"][::-1][last]
    for wrong in frames[~np.isfinite(weights)][:1]:
        raise RigError(f'"{name}" has no number at frame {wrong}. Set that keyframe again.')
    # Each goes to the nearest of the scene's frames, so that a blink still shuts. Of several, the strongest does.
    exact = frames * (fps / _RATE)
    nearest, order = np.rint(exact), np.argsort(-abs(weights), kind="stable")
    moved = order[np.unique(nearest[order], return_index=True)[1]]
    exact[moved] = nearest[moved]
    order = np.argsort(exact, kind="stable")
    return np.interp(np.arange(count), exact[order], weights[order])
