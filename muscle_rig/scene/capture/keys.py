"""The curves that make a face's keys follow a take: on the keys themselves, or on the controls that drive them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.capture.matching import match_keys
from ...core.capture.responses import Response, measure_response, solve_controls
from ...core.errors import RigError
from ...core.progress import Progress, Steps, finish
from ..blender.channels import Channel
from ..blender.timeline import visit_frames
from ..controls.actions import control_curves
from ..controls.finding import Control, find_controls
from ..controls.tracing import Tracer
from ..face.parts import neighbours
from ..face.reading import read_face
from ..face.shape_keys import key_blocks
from ..rig.corrections import choose_parts
from ..rig.rigged import face_of, is_rigged, load_rigged, own_parts
from ..session import session

_MISS = 0.05  # of a weight
# How far a control without limits is tried.
_SPANS, _RADIANS = 64, 1.5


@dataclass(frozen=True)
class MatchedKey:
    name: str
    channel: Channel
    columns: list[int]


def keyed_parts(face: Object) -> list[Object]:
    """The face and whatever belongs to it and has keys, even if the rig leaves it out."""
    near = [part for part in neighbours(face) if not is_rigged(part) and face_of(part) in (part, face)]
    return [part for part in dict.fromkeys([*own_parts(face), *near]) if key_blocks(part)]


def matched_keys(parts: Sequence[Object], columns: Sequence[str]) -> list[MatchedKey]:
    found = {}
    for part in parts:
        blocks = {block.name: block for block in key_blocks(part)}
        for name, sources in match_keys(columns, list(blocks)).items():
            channel = Channel(blocks[name].id_data, blocks[name].path_from_id("value"))
            found[channel] = MatchedKey(name, channel, sources)
    return list(found.values())


def unmatched_keys(face: Object, matched: Sequence[MatchedKey]) -> list[str]:
    """Those that stay still: a driven one, such as a corrective, follows the others."""
    moved = {key.channel for key in matched}
    channels = {block.name: Channel(block.id_data, block.path_from_id("value")) for block in key_blocks(face)}
    return [name for name, channel in channels.items() if channel not in moved and not channel.driver()]


def curves_for(face: Object, wanted: Mapping[Channel, Floats]) -> Steps[dict[Channel, Floats]]:
    """wanted: each key's weights, (F,). The scene is left as it was."""
    curves = {channel: weights for channel, weights in wanted.items() if not channel.driver()}
    driven = [channel for channel in wanted if channel not in curves]
    tracer = Tracer(face)
    for channel in driven:
        tracer.follow_channel(channel)
    if not (free := set(tracer.found) - set(curves)):  # as when the teeth's keys copy the face's
        return curves
    parts = load_rigged(face).parts if is_rigged(face) else choose_parts(face)
    binding = load_rigged(face).built.binding if is_rigged(face) else read_face(parts)[1]
    controls = [control for control in find_controls(parts, binding) if free.issuperset(control.channels)]
    at_rest, responses = yield from _responses(controls, driven)
    if responses:
        changes = np.transpose([wanted[channel] for channel in driven]) - at_rest
        curves |= control_curves(list(responses), solve_controls(list(responses.values()), changes))
    return curves


def undriven(face: Object) -> RigError:
    return RigError(f'The keys of "{face.name}" are driven by nothing that can be keyframed. Mute their drivers.')


def lag_warnings(wanted: Mapping[Channel, Floats], frames: range) -> list[str]:
    names = [channel.locate()[0].name for channel in lagging_keys(wanted, frames)]
    return [f"Keys that are muted, or that no control brings far enough: {', '.join(names)}."] if names else []


def lagging_keys(wanted: Mapping[Channel, Floats], frames: range) -> list[Channel]:
    """The keys that, as keyframed, miss the take where it asks most of them."""
    peaks, lagging = {channel: int(np.abs(weights).argmax()) for channel, weights in wanted.items()}, []

    def compare(frame: int) -> None:
        for channel in (channel for channel, peak in peaks.items() if frames[peak] == frame):
            played = 0 if channel.locate()[0].mute else _evaluated([channel])[0]
            if abs(played - wanted[channel][peaks[channel]]) > _MISS:
                lagging.append(channel)

    finish(visit_frames(bpy.context.scene, sorted({frames[peak] for peak in peaks.values()}), compare))
    return lagging


def _responses(controls: list[Control], keys: list[Channel]) -> Steps[tuple[Floats, dict[Control, Response]]]:
    """The keys' weights with the controls at rest, and the response of each control that moves any."""
    saved = [(channel, channel.get()) for control in controls for channel in control.channels]
    responses = {}
    with session.unwatched():
        try:
            for control in controls:
                _set(control, _range(control)[1])
            at_rest = _evaluated(keys)
            for done, control in enumerate(controls):
                yield Progress(done / len(controls), "Trying the controls")

                def changes_at(value: float, control: Control = control) -> Floats:
                    _set(control, value)
                    return _evaluated(keys) - at_rest

                response = measure_response(changes_at, *_range(control))
                _set(control, response.rest)
                if np.isfinite(response.changes).all() and np.abs(response.changes).max() > _MISS:
                    responses[control] = response
        finally:
            for channel, value in saved:
                channel.set(value)
            bpy.context.view_layer.update()
    return at_rest, responses


def _range(control: Control) -> Floats:
    """The lowest value to try, that at rest, and the highest."""
    field = control.channels[0].locate()[1]
    reach = _RADIANS if field.startswith("rotation_") else _SPANS * control.span
    return np.clip((field == "scale") + np.array([-reach, 0, reach]), control.minimum, control.maximum)


def _set(control: Control, value: float) -> None:
    for channel in control.channels:
        channel.set(value)


def _evaluated(keys: Sequence[Channel]) -> Floats:
    depsgraph = bpy.context.evaluated_depsgraph_get()
    return np.array([key.owner.evaluated_get(depsgraph).path_resolve(key.path) for key in keys])
