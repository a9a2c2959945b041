"""A thin strip under the ruler of the Timeline and the Dope Sheet, which shows the active face's simulated frames."""

from contextlib import suppress

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..core.errors import RigError
from ..scene.playback import staleness
from ..scene.playback.player import CURRENT
from ..scene.rig.rigged import face_of, is_rigged
from ..scene.session import session
from ..scene.simulation import checking

_DONE, _DOUBTED, _STALE = (0.33, 0.66, 0.42, 1.0), (0.6, 0.6, 0.6, 1.0), (0.95, 0.62, 0.2, 1.0)
_BOTTOM, _TOP = 24, 19  # pixels from the top, at a scale of 1: the lower edge of the ruler


def register() -> None:
    session.strip = bpy.types.SpaceDopeSheetEditor.draw_handler_add(_draw, (), "WINDOW", "POST_PIXEL")


def unregister() -> None:
    bpy.types.SpaceDopeSheetEditor.draw_handler_remove(session.strip, "WINDOW")


def _draw() -> None:
    context = bpy.context
    face = face_of(context.view_layer.objects.active)
    if not (face and is_rigged(face)):
        return
    region, shader = context.region, gpu.shader.from_builtin("UNIFORM_COLOR")
    first, last = (region.view2d.region_to_view(x, 0)[0] for x in (0, region.width))
    bottom, top = region.height - np.multiply((_BOTTOM, _TOP), context.preferences.system.ui_scale)
    gpu.state.blend_set("ALPHA")
    with suppress(RigError):  # the panel shows it
        current, stale = (staleness.frames_in(face, state) for state in (CURRENT, staleness.STALE))
        for colour, frames in (_DONE, current), (_DOUBTED, checking.in_doubt(face)), (_STALE, stale):
            ends = np.setxor1d(frames, frames + 1).reshape(-1, 2) - 0.5  # of each run
            xs = (ends - first) * region.width / (last - first)
            xs[:, 1] = np.maximum(xs[:, 1], xs[:, 0] + 1)  # however long the shot, one frame shows
            corners = np.stack(
                np.broadcast_arrays(xs[:, [0, 1, 1, 0, 1, 0]], (bottom, bottom, top, bottom, top, top)), axis=2
            )
            if len(frames):
                shader.uniform_float("color", colour)
                batch_for_shader(shader, "TRIS", {"pos": corners.reshape(-1, 2).astype(np.float32)}).draw(shader)
    gpu.state.blend_set("NONE")
