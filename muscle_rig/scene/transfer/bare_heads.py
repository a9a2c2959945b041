"""A head that nothing moves gets the sample face's keys, on a copy."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import NamedTuple

import bpy
import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.progress import Steps, within
from ...core.transfer import surgery, transferring
from ...core.transfer.rims import MOUTH
from ...core.worker.process import Runner
from ..blender.meshes import is_display, mesh_of, vertices
from ..blender.mirroring import mirror_of
from ..face.parts import continues
from ..face.placement import main_bone
from ..face.reading import read_face
from ..face.shape_keys import key_blocks
from ..face.skinning import armature_modifiers, read_skin
from ..face.surroundings import is_related
from ..rig.rigged import properties
from .furnishing import furnish
from .keys import write_keys
from .target import divide_parts, read_target, surveyed_source, the_sample


class Keyed(NamedTuple):
    face: Object
    notes: list[str]


def check_is_face(face: Object) -> None:
    """A body or a head of hair has no keys either."""
    for other in bpy.context.view_layer.objects:
        is_keyed = other.type == "MESH" and not is_display(other) and len(key_blocks(other)) > 2
        if is_keyed and other != face and (is_related(other, face) or continues(other, face)):
            raise RigError(
                f'"{face.name}" has no shape keys, but "{other.name}" of the same character has. Select that.'
            )


def keyed_copy(face: Object, placed: Mapping[str, Floats], run: Runner, undo: ExitStack) -> Steps[Keyed]:
    """The head and its parts are hidden. placed: feature points, local. undo: gets what takes all this back."""
    with the_sample(face) as sample:
        sources, parts = divide_parts(sample, face)
        giver = yield from within(0, 0.1, surveyed_source(sources, run))
        copies = _copied(parts, undo)
        bare, objects = read_target(copies, "", placed)
        planned = yield from within(0.1, 0.5, run(surgery.plan, giver.survey, bare))
        added = furnish(copies[0], objects.to_frame[0], planned, sample, giver.survey)
        for obj in added:
            _adopt(obj, copies[0], undo)
        bpy.context.view_layer.update()
        # What was cut open shows its own lips and lids better than any point can.
        outer = {
            name: point for name, point in placed.items() if not name.startswith("lid") and "lip_inner" not in name
        }
        bare, objects = read_target([*copies, *added], "", outer)
        result = yield from within(
            0.5, 1, run(transferring.transfer, giver.survey, read_face(sources)[0], bare, "LIMIT")
        )
        write_keys(objects, result.names, result.keys, {})
    return Keyed(copies[0], [_summary(face, copies[0], len(result.names), planned), *result.warnings])


def _copied(parts: Sequence[Object], undo: ExitStack) -> list[Object]:
    copies = {}
    for part in parts:
        copy = copies[part] = part.copy()
        copy.name, copy.data = f"{part.name} Rigged", mesh_of(part).copy()
        undo.callback(_delete, copy)
        copy.shape_key_clear()
        copy.hide_render = False  # an earlier Build may have left it so
        for home in part.users_collection:
            home.objects.link(copy)
        if mirror_of(copy):
            _apply_mirror(copy)
        undo.callback(_show, part, part.hide_get(), part.hide_render)
        _show(part, True, True)
    for copy in copies.values():
        if copy.parent in copies:
            inverse = copy.matrix_parent_inverse.copy()
            copy.parent, copy.matrix_parent_inverse = copies[copy.parent], inverse
    if parts[0].is_property_set("muscle_rig"):
        for rule in properties(copies[parts[0]]).parts:
            rule.object = copies.get(rule.object, rule.object)
    bpy.context.view_layer.update()
    return [*copies.values()]


def _apply_mirror(copy: Object) -> None:
    with bpy.context.temp_override(object=copy):
        bpy.ops.object.modifier_apply(modifier=mirror_of(copy).name)


def _adopt(obj: Object, face: Object, undo: ExitStack) -> None:
    """Teeth and eyes go with the head, also where a bone moves that."""
    undo.callback(_delete, obj)
    for home in face.users_collection:
        home.objects.link(obj)
    obj.parent = face
    for skinning in armature_modifiers(face):
        own = vertices(mesh_of(obj))
        near = np.linalg.norm(vertices(mesh_of(face)) - own.mean(0), axis=1).argsort()[:200]
        obj.vertex_groups.new(name=main_bone(read_skin(face), near)).add(range(len(own)), 1, "REPLACE")
        obj.modifiers.new(skinning.name, "ARMATURE").object = skinning.object


def _show(part: Object, is_hidden: bool, is_hidden_in_renders: bool) -> None:
    part.hide_set(is_hidden)
    part.hide_render = is_hidden_in_renders


def _delete(obj: Object) -> None:
    mesh = mesh_of(obj)
    materials = set(filter(None, mesh.materials))
    bpy.data.batch_remove([obj, mesh])
    bpy.data.batch_remove([material for material in materials if not material.users])


def _summary(face: Object, copy: Object, count: int, planned: surgery.Surgery) -> str:
    cuts = sorted({"lips" if name == MOUTH else "lids" for name, cut in planned.cuts.items() if cut.is_sealed})[::-1]
    done = [f"its {' and '.join(cuts)} were cut open"] * bool(cuts)
    done += ["its shut eyes were opened"] * any(cut.is_shut for cut in planned.cuts.values())
    gifts = ["teeth"] * planned.lacks_teeth + ["eyeballs"] * bool(planned.lacks_eyes) + [f"{count} ARKit keys"]
    done.append(f"it got {', '.join(gifts)}")
    return f'"{face.name}" is hidden, and unchanged. On the copy "{copy.name}", {", ".join(done)}.'
