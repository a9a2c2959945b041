"""Make colliders of what the face wears."""

import bpy
from bpy.types import Context, Object

from ...core.errors import RigError
from ...scene.face.accessories import accessories
from ...scene.face.surroundings import Head
from ...scene.rig import findings
from ...scene.rig.corrections import choose_parts
from ...scene.rig.rigged import properties
from ..base import FaceOperator


class AddColliders(FaceOperator):
    bl_idname = "muscle_rig.add_colliders"
    bl_label = "Use as Colliders"
    bl_description = "Add the glasses, piercings and hats that the face wears to its colliders"

    needs_local = True

    def apply(self, context: Context, face: Object) -> None:
        if not (worn := accessories(choose_parts(face))):
            raise RigError(f'"{face.name}" wears nothing that is not a collider yet. Choose others under Touch.')
        head = Head(face)
        deep = list(filter(head.is_cut_by, worn))
        left = [f"Left out, since the skin lies deep inside: {findings.quoted(deep)}. Move it clear."] * bool(deep)
        if not (worn := [obj for obj in worn if obj not in deep]):
            raise RigError(left[0])
        data = properties(face)
        if data.colliders is None:
            data.colliders = bpy.data.collections.new("Colliders")
        for obj in worn:
            data.colliders.objects.link(obj)
        findings.withdraw(face, findings.WORN)
        self.tell(f"Now colliders: {findings.quoted(worn)}.", left)
