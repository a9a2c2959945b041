"""A take becomes a face's keyframes, as the face's capture settings ask."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.capture.matching import spelling
from ...core.capture.performance import ANGLES, HEAD, Performance
from ...core.capture.take import Take
from ...core.capture.translation import translated
from ...core.errors import RigError
from ...core.frame_ranges import describe_frames
from ...core.progress import Steps
from ..blender.channels import Channel
from ..blender.timeline import LAST_FRAME, frame_rate
from ..controls.actions import check_keyable
from ..controls.dense_curves import check_keyframe_count, replace_curves
from ..face.shape_keys import key_blocks
from ..rig.rigged import load_rigged, properties
from . import keys as capture_keys
from .turns import Turns

_BEYOND_SLIDER = 0.05  # trackers overshoot by less than this
_MOST_NAMED = 12


def play_take(face: Object, take: Take, start: int) -> Steps[tuple[str, list[str]]]:
    """Keyframe it from this frame, in a new Action. Returns a summary and warnings. Turns need a rig."""
    scene, settings = bpy.context.scene, properties(face).capture
    fps = frame_rate(scene)
    frames = _frames(take, fps, start)
    parts = capture_keys.keyed_parts(face)
    take = translated(take, list(dict.fromkeys(block.name for part in parts for block in key_blocks(part))))
    performance = _performance(take, fps, frames, settings)
    columns = performance.played.names

    keys = capture_keys.matched_keys(parts, columns)
    check_keyframe_count(len(frames), len(keys))
    asked = {key.channel: performance.weights(key.name, key.columns) for key in keys}
    wanted = {channel: weights.clip(*channel.limits()) for channel, weights in asked.items()}
    curves = yield from capture_keys.curves_for(face, wanted)
    turns = Turns(load_rigged(face), performance, settings) if settings.head or settings.eyes else None
    curves |= turns.curves if turns else {}
    if not curves:
        raise _nothing_to_keyframe(face, take, keys)
    check_keyable(channel.owner for channel in curves)

    replace_curves(curves, frames, Path(take.file_name).stem)
    if settings.set_end:
        scene.frame_end = frames[-1]
    used = {column for key in keys for column in key.columns} | _used_angles(performance, settings)
    angles = {spelling(name) for names in ANGLES.values() for name in names}
    unused = [name for column, name in enumerate(columns) if column not in used and spelling(name) not in angles]
    # Below the actor's neutral a weight is meant to stop at 0.
    excess = {key.name: asked[key.channel] - wanted[key.channel] for key in keys}
    lists = {
        "Columns that match no key": unused,
        "Keys that match no column": [] if take.vocabulary else capture_keys.unmatched_keys(face, keys),
        "Gains that match no channel": _list_gains(settings, [columns[column] for column in sorted(used)], keys),
        "Keys held within the range of their sliders": [
            name for name, by in excess.items() if (by if settings.use_neutral else abs(by)).max() > _BEYOND_SLIDER
        ],
    } | _lagging(keys, wanted, frames)
    warnings = [f"{what}: {_listed(names)}." for what, names in lists.items() if names]
    warnings += [*take.doubts, *_gaps(take, fps, start), *(turns.warnings if turns else ())]
    summary = f"Imported {take.duration:.2f} s to frames {frames[0]} to {frames[-1]}"
    return f"{summary}; keys matched: {len({spelling(key.name) for key in keys})}.", warnings


def _lagging(
    keys: list[capture_keys.MatchedKey], wanted: Mapping[Channel, Floats], frames: range
) -> dict[str, list[str]]:
    missed = capture_keys.lagging_keys(wanted, frames)
    lagging = [key for key in keys if key.channel in missed]
    return {
        "Driven keys that no control brings to the take's values": [k.name for k in lagging if k.channel.driver()],
        "Keys that miss the take, being muted or blended in the NLA": [
            k.name for k in lagging if not k.channel.driver()
        ],
    }


def _frames(take: Take, fps: float, start: int) -> range:
    if start + take.duration * fps > LAST_FRAME:
        raise RigError(
            f'"{take.file_name}" lasts {take.duration / 3600:.3g} hours, and would end after Blender\'s last frame, '
            f"{LAST_FRAME:,}. Check its times, or split it."
        )
    return range(start, start + take.frame_count(fps))


def _performance(take: Take, fps: float, frames: range, settings: Any) -> Performance:
    if settings.use_neutral and settings.neutral_frame not in frames:
        raise RigError(f"The take covers frames {frames[0]} to {frames[-1]}. Choose one of them as the neutral.")
    neutral = frames.index(settings.neutral_frame) if settings.use_neutral else None
    gains = {spelling(row.name): row.gain for row in settings.gains if row.name}
    return Performance(take, fps, neutral, settings.gain, gains, settings.percent, settings.mirror)


def _used_angles(performance: Performance, settings: Any) -> set[int]:
    parts = [part for part in ANGLES if (settings.head if part == HEAD else settings.eyes)]
    return {column for part in parts for column in performance.angle_columns(part) if column is not None}


def _list_gains(settings: Any, columns: list[str], keys: list[capture_keys.MatchedKey]) -> list[str]:
    """Give each column a row. Returns the names of the rows whose gain had no effect."""
    listed = {spelling(row.name) for row in settings.gains}
    for name in columns:
        if spelling(name) not in listed:
            settings.gains.add().name = name
    known = {spelling(name) for name in (*columns, *(key.name for key in keys))}
    return [row.name for row in settings.gains if row.gain != 1 and spelling(row.name) not in known]


def _nothing_to_keyframe(face: Object, take: Take, keys: list[capture_keys.MatchedKey]) -> RigError:
    if keys:
        return capture_keys.undriven(face)
    return RigError(
        f'No column of "{take.file_name}" ({_listed(take.names[:3]) or "all are 0"}) matches a key of "{face.name}" '
        f"({_listed(block.name for block in key_blocks(face)[:3])}). "
        + ("Give the keys its names, or ARKit's." if take.vocabulary else "Rename the columns after the keys.")
    )


def _gaps(take: Take, fps: float, start: int) -> Iterator[str]:
    if unseen := np.add(take.unseen_frames(fps), start).tolist():
        yield f"The take has no face at frames {describe_frames(unseen)}, so their values were filled in."


def _listed(names: Iterable[str]) -> str:
    names = list(dict.fromkeys(names))
    return ", ".join(names[:_MOST_NAMED]) + (
        f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    )
