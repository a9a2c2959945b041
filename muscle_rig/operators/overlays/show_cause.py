"""Lead the artist to an object, a modifier or a shape key that a warning names."""

import bpy
from bpy.props import EnumProperty, StringProperty
from bpy.types import Context

from ...scene.face.shape_keys import key_blocks

_TABS = [
    ("NONE", "None", "Only select the object"),
    ("OBJECT", "Object", ""),
    ("MODIFIER", "Modifiers", ""),
    ("DATA", "Data", ""),
]


class ShowCause(bpy.types.Operator):
    bl_idname = "muscle_rig.show_cause"
    bl_label = "Show"
    bl_description = "Select the object, and show what is meant in the Properties editor"
    bl_options = {"UNDO", "INTERNAL"}

    object: StringProperty(name="Object", description="Its name", options={"SKIP_SAVE"})
    tab: EnumProperty(name="Tab", description="Of the Properties editor", items=_TABS, options={"SKIP_SAVE"})
    item: StringProperty(name="Item", description="A modifier or a shape key to make active", options={"SKIP_SAVE"})

    def execute(self, context: Context) -> set[str]:
        objects = context.view_layer.objects
        if (obj := objects.get(self.object)) is None:
            self.report({"ERROR"}, f'"{self.object}" is not in this view layer. Enable its collection in the Outliner.')
            return {"CANCELLED"}
        if obj != objects.active:
            if context.mode not in ("OBJECT", "POSE"):
                self.report({"ERROR"}, f'Go to Object Mode first, so that "{obj.name}" can be selected.')
                return {"CANCELLED"}
            for other in list(objects.selected):
                other.select_set(False)
            obj.select_set(True)
            objects.active = obj
        if self.tab == "MODIFIER" and self.item in obj.modifiers:
            obj.modifiers.active = obj.modifiers[self.item]
        if self.tab == "DATA" and obj.type == "MESH" and self.item in [block.name for block in key_blocks(obj)]:
            obj.active_shape_key_index = obj.data.shape_keys.key_blocks.find(self.item)
        if self.tab != "NONE":
            self._open_tab(context)
        return {"FINISHED"}

    def _open_tab(self, context: Context) -> None:
        editors = [area for area in getattr(context.screen, "areas", ()) if area.type == "PROPERTIES"]
        try:
            editors[0].spaces.active.context = self.tab
        except (IndexError, TypeError):  # an editor offers only the tabs of the object that it last drew
            self.report({"INFO"}, f"Look at its {self.bl_rna.properties['tab'].enum_items[self.tab].name} properties.")
