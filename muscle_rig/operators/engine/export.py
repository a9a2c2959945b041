"""Write all that a game engine needs to show the face."""

from pathlib import Path

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty
from bpy.types import Context, Event, Object

from ...core.errors import RigError
from ...core.progress import Steps, within
from ...core.worker.process import Runner
from ...scene.blender.meshes import mesh_of
from ...scene.engine.exporters import SUFFIXES
from ...scene.engine.exporting import Options, export_face
from ...scene.face.vetting import check_whole
from ...scene.rig.precomputing import load_precomputed
from ...scene.rig.rigged import own_parts
from ..base import LongOperator

_FORMATS = [
    ("GLTF", "glTF", "A .glb file, with a player for three.js"),
    ("FBX", "FBX", "A .fbx file"),
]
_GREENS = [
    ("OPENGL", "Up (OpenGL)", "For glTF, three.js, Unity, Godot and Blender"),
    ("DIRECTX", "Down (DirectX)", "For Unreal Engine"),
]


class ExportForEngine(LongOperator):
    bl_idname = "muscle_rig.export_for_engine"
    bl_label = "Export for Engine"
    bl_description = (
        "Write the face with its correctives, its wrinkles as normal maps and masks, and the rules that drive both. "
        "Without current correctives it bakes some, which takes minutes. The scene stays as it is"
    )
    bl_options = set()
    needs_rig = True

    filepath: StringProperty(name="File", subtype="FILE_PATH")
    filter_glob: StringProperty(default="*.glb;*.fbx", options={"HIDDEN"})
    check_existing: BoolProperty(default=True, options={"HIDDEN"})
    is_browsing: BoolProperty(options={"HIDDEN", "SKIP_SAVE"})
    file_format: EnumProperty(name="Format", description="By the file's ending if not given", items=_FORMATS)
    animation: BoolProperty(name="Animation", description="Include the scene's frames", default=True)
    wrinkles: BoolProperty(name="Wrinkles", description="Write their normal maps and masks", default=True)
    size: IntProperty(name="Size", description="Of a normal map, in texels", default=2048, min=256, max=4096)
    green: EnumProperty(name="Green", description="Which way the normal maps' green points", items=_GREENS)
    most_masks: IntProperty(
        name="Masks", description="The most masks to write, three to a picture", default=24, min=6, max=60
    )

    @classmethod
    def require(cls, face: Object) -> None:
        if mesh_of(face).is_editmode:
            raise RigError(f'"{face.name}" is in Edit Mode. Go to Object Mode.')

    def invoke(self, context: Context, event: Event) -> set[str]:
        if self.properties.is_property_set("filepath", ghost=False):
            return super().invoke(context, event)
        self.filepath = self.filepath or bpy.path.clean_name(self.subject(context).name) + SUFFIXES[self.file_format]
        self.is_browsing = True
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def execute(self, context: Context) -> set[str]:
        if not self.is_browsing:
            return super().execute(context)
        # The file browser calls this, and its own window closes; the work is watched from a call of its own.
        chosen = self.as_keywords(ignore=("is_browsing",))
        bpy.ops.muscle_rig.export_for_engine("INVOKE_DEFAULT", **chosen)
        return {"FINISHED"}

    def check(self, context: Context) -> bool:
        """The file browser shows the name that will be written, and so can warn of overwriting it."""
        earlier, self.filepath = self.filepath, _with_suffix(self.filepath, self.file_format)
        return self.filepath != earlier

    def draw(self, context: Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        for name in ("file_format", "animation", "wrinkles"):
            self.layout.prop(self, name)
        column = self.layout.column()
        column.active = self.wrinkles
        for name in ("size", "green", "most_masks"):
            column.prop(self, name)

    def work(self, face: Object, run: Runner) -> Steps[None]:
        if not _has_name(self.filepath):
            raise RigError("The export has no file name. Give one, such as face.glb.")
        if self.filepath.startswith("//") and not bpy.data.filepath:
            raise RigError("The path starts from the .blend, which is not saved. Save it, or give a full path.")
        kind = self.file_format
        if not self.properties.is_property_set("file_format", ghost=False):
            kind = "FBX" if self.filepath.lower().endswith(SUFFIXES["FBX"]) else "GLTF"
        path = Path(bpy.path.abspath(_with_suffix(self.filepath, kind))).absolute()
        check_whole(own_parts(face))
        options = Options(kind, self.animation, self.wrinkles, self.size, self.green, self.most_masks)
        rigged, morphs = yield from within(0, 0.02, load_precomputed(face, run))
        self.tell(*(yield from within(0.02, 1, export_face(rigged, morphs, path, options, run))))


def _has_name(path: str) -> bool:
    return bool(bpy.path.basename(path).strip("."))


def _with_suffix(path: str, kind: str) -> str:
    stem, dot, suffix = path.rpartition(".")
    if not _has_name(path):
        return path
    return (stem if dot and suffix.lower() in ("glb", "gltf", "fbx") else path) + SUFFIXES[kind]
