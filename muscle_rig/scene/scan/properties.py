"""`object.muscle_rig.scan`: the settings of Fit to Scan, and its last results."""

from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, PointerProperty, StringProperty
from bpy.types import Collection, Object, PropertyGroup

from ..blender.declarations import OVERRIDABLE, fixed, rows
from ..blender.meshes import is_display
from . import error_maps
from .reading import KINDS

MODELS = [
    ("SIMULATION", "Simulation", "Fit the plain keys, and from there the simulated face"),
    ("BLENDSHAPES", "Plain Keys", "Fit the shape keys alone, which is much faster"),
]
MATCHES = [
    ("AUTO", "Automatic", "By index if the scan has the face's own vertices, otherwise by surface"),
    ("INDEX", "By Index", "The scan has the face's own vertices, in the same order"),
    ("SURFACE", "By Surface", "Any mesh or point cloud, in any unit and orientation"),
]
_SOURCES = [
    ("STILL", "One Scan", "Pose the face as one scan, at this frame"),
    ("ANIMATED", "Animated Mesh", "Keyframe the face over the scene's frames, from a mesh such as an Alembic cache"),
    ("COLLECTION", "Collection", "Keyframe the face from the scene's first frame, a scan a frame, in order of name"),
]
_HEAT_MAPS = [(model, name, "") for model, name, _ in reversed(MODELS)]


def _shown_maps(data: PropertyGroup) -> int:
    shown = error_maps.shown(data.id_data)
    return sum(2**bit for bit, (model, *_) in enumerate(_HEAT_MAPS) if model in shown)


def _show_maps(data: PropertyGroup, bits: int) -> None:
    error_maps.show(data.id_data, {model for bit, (model, *_) in enumerate(_HEAT_MAPS) if bits & 2**bit})


class ScanControl(PropertyGroup):
    locked: fixed(BoolProperty, "Locked", "The fit leaves this control as it is")


class ScanAmount(PropertyGroup):
    value: fixed(FloatProperty, "Value", "A control's value, or a muscle's activation")


class ScanResult(PropertyGroup):
    """Named after a model."""

    rms: fixed(FloatProperty, "RMS", "The usual distance from the scan, in mm")
    largest: fixed(FloatProperty, "Largest", "The largest distance, in mm")
    controls: rows(ScanAmount)
    muscles: rows(ScanAmount)


class ScanFit(PropertyGroup):
    source: fixed(EnumProperty, "Fit To", "One scan, or a sequence", items=_SOURCES)
    target: fixed(
        PointerProperty,
        "Scan",
        "A mesh or a point cloud",
        type=Object,
        poll=lambda self, obj: obj.type in KINDS and obj != self.id_data and not is_display(obj),
    )
    collection: fixed(PointerProperty, "Scans", "One scan for each frame", type=Collection)
    model: fixed(EnumProperty, "Model", "Which face is fitted", items=MODELS)
    match: fixed(EnumProperty, "Match", "How points are paired", items=MATCHES)
    mask_group: fixed(StringProperty, "Mask", "A vertex group: only where it has weight counts")
    most_active: fixed(IntProperty, "Most Controls", "Use at most so many controls; 0 for any number", min=0)
    smoothing: fixed(FloatProperty, "Smoothing", "Even out jitter over about so many frames", min=0, max=20)
    keep_scale: fixed(BoolProperty, "Keep Scale", "The scan has the face's scale already")
    move_scan: fixed(BoolProperty, "Move Scan", "Leave the scan on the face", default=True)
    controls: rows(ScanControl)
    active_control: fixed(IntProperty, "Control", "What a fit may change")

    results: rows(ScanResult)
    subject: fixed(StringProperty, "Subject", "The scan that the results are of")
    hottest: fixed(FloatProperty, "Hottest", "The distance that is red, in mm")
    heat_maps: EnumProperty(
        name="Heat Map",
        description="Show the distance from the scan. Shift-click for both, side by side",
        items=_HEAT_MAPS,
        options={"ENUM_FLAG"},
        override=OVERRIDABLE,
        get=_shown_maps,
        set=_show_maps,
    )


CLASSES = (ScanControl, ScanAmount, ScanResult, ScanFit)
