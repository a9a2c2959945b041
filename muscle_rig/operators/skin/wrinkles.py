"""Show the wrinkles in the skin's materials, and draw them again."""

from bpy.types import Context, Material, Object

from ...core.errors import RigError
from ...scene.blender.colours import flat_material
from ...scene.blender.meshes import mesh_of, multires_of
from ...scene.rig.rigged import own_parts, properties
from ...scene.skin import modifiers, shading, upkeep
from ...scene.skin.status import SCULPTED
from ..base import FaceOperator


class WrinkleOperator(FaceOperator):
    needs_rig = needs_local = True

    @classmethod
    def require(cls, face: Object) -> None:
        if not properties(face).wrinkles:
            raise RigError("Wrinkles is 0. Raise it first.")
        if multires_of(face):
            raise RigError(SCULPTED)
        if mesh_of(face).is_editmode:
            raise RigError("The face is in Edit Mode. Leave it first.")


class RedrawWrinkles(WrinkleOperator):
    bl_idname = "muscle_rig.redraw_wrinkles"
    bl_label = "Redraw Wrinkles"
    bl_description = "Draw the lines at the spacing that is painted now, and put their modifiers back in order"

    def apply(self, context: Context, face: Object) -> None:
        upkeep.renew(face)


class AddWrinkleBump(WrinkleOperator):
    bl_idname = "muscle_rig.add_wrinkle_bump"
    bl_label = "Add to Material"
    bl_description = "Add a node group to the skin's material: bump for the finer lines, and blood flow"

    def apply(self, context: Context, face: Object) -> None:
        upkeep.renew(face)
        parts = [part for part in own_parts(face) if modifiers.find(part, modifiers.TENSION)]
        slots = [(part, number) for part in parts for number in shading.wrinkled_slots(part)]
        for material in filter(None, (_material(*slot) for slot in slots)):
            _check(material)
        for part, number in slots:
            shading.add_to_material(_material(part, number) or _new_material(part, number), part)
        self.tell(f"The wrinkles are in {', '.join(dict.fromkeys(_material(*slot).name for slot in slots))}.")


def _material(part: Object, number: int) -> Material:
    """Blender shows the last slot for a number beyond it."""
    return part.material_slots[min(number, len(part.material_slots) - 1)].material if part.material_slots else None


def _check(material: Material) -> None:
    if material.library or material.override_library:
        raise RigError(f'The material "{material.name}" is linked from a library. Make it local first.')
    if not shading.can_shade(material):
        raise RigError(
            f'The material "{material.name}" has no shader with a Color and a Normal input. '
            "Give it a Principled BSDF, or use a Subdivision modifier instead."
        )


def _new_material(part: Object, number: int) -> Material:
    material = flat_material("Skin", (0.8, 0.8, 0.8, 1), roughness=0.5)
    if not part.material_slots:
        mesh_of(part).materials.append(None)
    part.material_slots[min(number, len(part.material_slots) - 1)].material = material
    return material
