"""All that a result depends on besides its pose."""

import hashlib
from collections import defaultdict

from bpy.types import Scene

from ...core import packing
from ...core.arrays import Floats
from ...core.cache.index import Conditions
from ...core.physics.settings import MuscleSettings, Settings
from ..blender.timeline import time_stretch
from ..face.reading import mesh_hash
from ..face.shape_keys import shapes
from ..rig.rigged import Rigged
from ..rig.settings import read_settings
from ..session import session

# Stored frames hold a hash of these, so the list never changes. A later setting counts once it is off its default.
_MUSCLE = packing.OpenRecord(MuscleSettings, strength=float, track_stiffness=float, onset=float, saturation=float)
_SETTINGS = packing.OpenRecord(
    Settings,
    **dict.fromkeys(("follow_sculpt", "flesh_tracks", "shear_modulus", "bulk_modulus", "fibre_stress"), float),
    **dict.fromkeys(("muscle_track_length", "flesh_track_length", "tolerance"), float),
    **dict.fromkeys(("activation", "contact", "subdivided", "leave_all_as_sculpted"), bool),
    as_sculpted=dict[str, float],
    muscles=dict[str, _MUSCLE],
    **dict.fromkeys(("follow_sculpt_map", "flesh_tracks_map", "stiffness_map"), Floats),
)


def read_conditions(rigged: Rigged, scene: Scene) -> Conditions:
    """It also notes whether the mesh was edited, for the panel, which is drawn too often to read a mesh."""
    binding = rigged.built.binding
    key_of = dict(zip(zip(binding.source_parts.tolist(), binding.source_names), binding.source_keys))
    digests: dict[str, hashlib._Hash] = defaultdict(hashlib.sha256)
    new_keys = []
    for number, part in enumerate(rigged.parts):
        for name, moved, displacements in shapes(part, names=binding.former_names.get(number)):
            if (number, name) in key_of:
                digests[binding.key_names[key_of[number, name]]].update(moved.tobytes() + displacements.tobytes())
            elif len(moved):
                new_keys.append((number, name))
    mesh = mesh_hash(rigged.parts, binding.rest_values, binding.former_names)
    session.of(rigged.face).is_mesh_edited = mesh != binding.mesh_hash
    general = rigged.built.build_id, mesh, read_settings(rigged), time_stretch(scene)
    return Conditions(
        packing.fingerprint(general, tuple[str, str, _SETTINGS, float]),
        {name: digest.hexdigest()[:16] for name, digest in digests.items()},
        tuple(new_keys),
    )
