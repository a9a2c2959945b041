"""The plate's roto curves, kept with the camera's data. They follow the footage when it is moved in time."""

from functools import lru_cache

import numpy as np
from bpy.types import Camera

from ...core.errors import RigError
from ...core.footage.curves import Curve, Roto
from ..blender import storage
from ..data.footage_formats import CURVES, ON_CAMERA, PackedRoto, PackedTrack
from .frames import Footage

_PROPERTY = "muscle_rig_curves"


def has_curves(camera: Camera) -> bool:
    return camera.get(_PROPERTY) is not None


def load(camera: Camera, footage: Footage, size: tuple[int, int]) -> Roto:
    """By scene frame; empty if there are none."""
    if not has_curves(camera):
        return Roto(*size, {})
    try:
        roto = _unpacked(storage.load(camera[_PROPERTY], CURVES), footage.delay)
    except storage.DamagedError:
        raise RigError("The stored curves are damaged. Clear the curves, and import or detect them again.") from None
    check_size(roto, size, "Clear the curves, or open the footage that they were made for.")
    return roto


def check_size(roto: Roto, size: tuple[int, int], remedy: str) -> None:
    if (roto.width, roto.height) != size:
        raise RigError(
            f"The curves are for a plate of {roto.width} x {roto.height} pixels, but this one is {size[0]} x "
            f"{size[1]}. {remedy}"
        )


def check_editable(camera: Camera) -> None:
    if camera.library or camera.override_library:
        raise RigError(f'The camera data "{camera.name}" is linked, so it cannot keep curves. Make it local.')
    for name, format in ON_CAMERA.items():
        storage.check_version(camera.get(name), format, camera.name)


def save(camera: Camera, footage: Footage, roto: Roto) -> None:
    """Replaces all curves."""
    tracks = {name: _packed(track) for name, track in roto.delayed(-footage.delay).tracks.items() if track}
    clear(camera)
    if tracks:
        camera[_PROPERTY] = storage.store(PackedRoto(roto.width, roto.height, tracks), CURVES)


def clear(camera: Camera) -> None:
    storage.release(camera.pop(_PROPERTY, None))


def _packed(track: dict[int, Curve]) -> PackedTrack:
    loops = [curve.points for curve in track.values()]
    drawn = np.array([curve.drawn for curve in track.values()])
    return PackedTrack(np.array(list(track)), drawn, np.array([len(loop) for loop in loops]), np.concatenate(loops))


@lru_cache(maxsize=1)
def _unpacked(stored: PackedRoto, delay: int) -> Roto:
    tracks = {}
    for name, track in stored.tracks.items():
        loops = np.split(track.points, np.cumsum(track.counts)[:-1])
        tracks[name] = dict(zip(track.frames.tolist(), map(Curve, loops, track.drawn.tolist())))
    return Roto(stored.width, stored.height, tracks).delayed(delay)
