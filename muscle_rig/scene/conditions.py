"""All that a result depends on besides its pose."""

import hashlib
from collections import defaultdict

from bpy.types import Scene

from ..core import packing
from ..core.physics.settings import Settings
from .faces import mesh_hash
from .frame_index import Conditions
from .frame_store import time_stretch
from .rigged import Rigged
from .settings import read_settings
from .shape_keys import shapes


def read_conditions(rigged: Rigged, scene: Scene) -> Conditions:
    binding = rigged.built.binding
    key_of = dict(zip(zip(binding.source_parts.tolist(), binding.source_names), binding.source_keys))
    digests: dict[str, hashlib._Hash] = defaultdict(hashlib.sha256)
    new_keys = []
    for number, part in enumerate(rigged.parts):
        for name, moved, displacements in shapes(part):
            if (number, name) in key_of:
                digests[binding.key_names[key_of[number, name]]].update(moved.tobytes() + displacements.tobytes())
            elif len(moved):
                new_keys.append((number, name))
    mesh = mesh_hash(rigged.parts, binding.rest_values)
    general = rigged.built.build_id, mesh, read_settings(rigged), time_stretch(scene)
    return Conditions(
        packing.fingerprint(general, tuple[str, str, Settings, float]),
        {name: digest.hexdigest()[:16] for name, digest in digests.items()},
        tuple(new_keys),
    )
