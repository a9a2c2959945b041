"""Each makes a character in an empty scene, and returns its face."""

from functools import cache, partial

import bpy
import bmesh
import numpy as np
import pytest

import characters as c
import heads
from core.face import variants
from core.face.surveys import plain
from gallery import stylised
from muscle_rig.core.geometry.parallel_rays import first_hits
from muscle_rig.core.geometry.surface import Surface
from muscle_rig.core.registration.surveying import survey_face
from muscle_rig.scene.face.parts import find_parts
from muscle_rig.scene.face.reading import read_face
from muscle_rig.scene.face.sample_face import add_sample_face
from sample_scenes.objects import add_keyed_object
from sample_scenes.rigify_face import add_rigify_face
from tools.benchmarks import characters as benchmark

AVATAR, BONED, CARTOON = (benchmark.FILES[name] for name in ("Game avatar", "Avatar by bones", "Cartoon"))
SCANS = {
    "scan with shut eyes": "lee_perry_smith/LeePerrySmith.glb",
    "textured scan": "james_scan/james.obj",
    "raw scan": "meshmonk_scan/DemoFace_10K.obj",
    "mask of 468 vertices": "mediapipe_canonical/canonical_face_model.obj",
}


def opened(name):
    if not (heads.DATA / name).exists():
        pytest.skip(f"{name} is not part of this repository, and is absent from {heads.DATA}")
    return benchmark.opened(name)


@cache
def surveyed(base):
    if base != "avatar":
        return plain(base)
    survey = survey_face(read_face(find_parts(opened(AVATAR)))[0])
    bpy.ops.wm.read_homefile(use_empty=True)
    return survey


def restyled(style, base):
    return heads.add_object(style(surveyed(base)))


def in_two(face, cut=lambda centres: centres[:, 2] > -0.045, open_by=0.0):
    """The skin as two objects, each with its own copy of the seam. open_by: how far the two copies are apart."""
    is_first = cut(face.neutral[face.triangles].mean(1))
    objects = []
    for name, triangles in ("Face", face.triangles[is_first]), ("Rest", face.triangles[~is_first]):
        vertices, corners = np.unique(triangles, return_inverse=True)
        keys = {key: face.key(index)[vertices] for index, key in enumerate(face.key_names)}
        keys = {key: moves for key, moves in keys.items() if moves.any() or not objects}
        objects.append(
            add_keyed_object(
                name, face.neutral[vertices] + open_by * len(objects), corners.reshape(-1, 3).tolist(), keys
            )
        )
    return objects


def mirrored(face):
    """Its left half under a Mirror, with the keys that are the same on both sides."""
    keys = stylised.keys_of(face)
    keys = {
        name.removesuffix("Left"): keys[name] + keys.get(name.removesuffix("Left") + "Right", 0)
        for name in keys
        if not name.endswith("Right")
    }
    half = variants.cut(stylised.named(face.neutral, face.triangles, keys), face.neutral[:, 0] > -1e-6)
    obj = heads.add_object(half)
    obj.modifiers.new("Mirror", "MIRROR").merge_threshold = 1e-4
    return obj


def sculpted(obj, levels=1):
    """With a Multiresolution."""
    modifier = obj.modifiers.new("Multires", "MULTIRES")
    with bpy.context.temp_override(object=obj):
        for _ in range(levels):
            bpy.ops.object.multires_subdivide(modifier=modifier.name)
    return obj


def add_solid(name, parent, make):
    mesh, built = bpy.data.meshes.new(name), bmesh.new()
    make(built)
    built.to_mesh(mesh)
    obj = bpy.data.objects.new(name, mesh)
    bpy.context.scene.collection.objects.link(obj)
    obj.parent = parent
    return obj


def dressed(obj):
    """A head in the canonical frame gets glasses, a stud and a hat."""

    def glasses(mesh):
        for x, width, height in (-0.033, 0.05, 0.036), (0.033, 0.05, 0.036), (0, 0.02, 0.004):
            bmesh.ops.create_cube(mesh, size=1, matrix=c.transform((x, -0.027, 0), scale=(width, 0.003, height)))

    add_solid("Glasses", obj, glasses)
    add_solid(
        "Stud",
        obj,
        lambda mesh: bmesh.ops.create_icosphere(
            mesh, subdivisions=1, radius=0.003, matrix=c.transform((0, -0.022, -0.088))
        ),
    )
    add_solid(
        "Hat",
        obj,
        lambda mesh: bmesh.ops.create_cone(
            mesh,
            cap_ends=True,
            segments=24,
            radius1=0.1,
            radius2=0.09,
            depth=0.09,
            matrix=c.transform((0, 0.078, 0.1), scale=(0.84, 1, 1)),
        ),
    )
    return obj


def bare(obj):
    obj.shape_key_clear()
    return obj


def sheet_of(face, spacing=0.0015):
    """As a scanner sees it from the front: one sheet, across the eyes and lips."""
    x, z = np.meshgrid(np.arange(-0.069, 0.07, spacing), np.arange(-0.115, 0.08, spacing), indexing="ij")
    y = first_hits(Surface(face.neutral, face.triangles), np.c_[x.ravel(), z.ravel()])[2].reshape(x.shape)
    y = np.minimum(y, np.maximum(np.roll(y, 1, 1), np.roll(y, -1, 1)) + 0.002)  # no scanner sees into the slit
    number = np.arange(x.size).reshape(x.shape)
    quads = np.stack([number[:-1, :-1], number[1:, :-1], number[1:, 1:], number[:-1, 1:]], -1).reshape(-1, 4)
    vertices, quads = np.unique(quads[(y.ravel() < 0.055)[quads].all(1)], return_inverse=True)
    return add_keyed_object("Scan", np.stack([x, y, z], -1).reshape(-1, 3)[vertices], quads.reshape(-1, 4).tolist(), {})


def scanned(base, blink=0.0):
    face, roles, _ = stylised.head_of(surveyed(base))
    lids = sum(moves for name, moves in stylised.keys_of(face).items() if name.startswith("eyeBlink"))
    return sheet_of(variants.cut(stylised.named(face.neutral + blink * lids, face.triangles, {"": lids}), roles < 7))


def boned(face):
    obj = bare(heads.add_object(face))
    c.bind(obj, c.add_armature(), c.head_weights(c.local(obj)))
    return obj


def _human(base):
    return stylised.head_of(surveyed(base))[0]


_STYLES = {
    "anime": stylised.anime,
    "card eyes": stylised.card_eyed,
    "muzzle": stylised.muzzled,
    "toon": stylised.toon,
    "500 vertices": stylised.coarse,
    "big teeth": stylised.big_toothed,
    "wild keys": stylised.with_wild_keys,
}
KINDS = {
    "game avatar": partial(opened, AVATAR),
    "cartoon": partial(opened, CARTOON),
    "avatar by bones": partial(opened, BONED),
    "Rigify": lambda: add_rigify_face()[0],
    "ict": lambda: heads.add_object(heads.ict()),
    "makehuman": lambda: heads.add_object(heads.makehuman()),
    "chibi": lambda: heads.add_object(stylised.chibi()),
    **{
        f"{style}, {base}": partial(restyled, make, base)
        for style, make in _STYLES.items()
        for base in ("makehuman", "ict")
    },
    **{f"{style}, avatar": partial(restyled, _STYLES[style], "avatar") for style in ("muzzle", "toon")},
    "two objects": lambda: in_two(_human("makehuman"))[0],
    "Mirror": lambda: mirrored(heads.procedural_head()),
    "Multiresolution": lambda: sculpted(heads.add_object(_human("makehuman"))),
    "glasses and hat": lambda: dressed(heads.add_object(heads.procedural_head())),
    **{name: partial(opened, path) for name, path in SCANS.items()},
    "bare sample": lambda: bare(add_sample_face()),
    "bare skin, ict": lambda: bare(
        heads.add_object(variants.cut(_human("ict"), stylised.head_of(plain("ict"))[1] == 1))
    ),
    "robot": lambda: heads.add_object(stylised.robot()),
}
