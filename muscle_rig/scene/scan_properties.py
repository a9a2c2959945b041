"""`object.muscle_rig.scan`: the settings of Fit to Scan, and its last results."""

from typing import Any

from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Collection, Object, PropertyGroup

from . import error_maps
from .meshes import is_display
from .scans import KINDS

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
_HEAT_MAPS = [("BLENDSHAPES", "Plain Keys", ""), ("SIMULATION", "Simulation", "")]
_FIXED: dict[str, Any] = {"options": set(), "override": {"LIBRARY_OVERRIDABLE"}}
_ROWS = {"LIBRARY_OVERRIDABLE", "USE_INSERTION"}


def _shown_maps(data: PropertyGroup) -> int:
    shown = error_maps.shown(data.id_data)
    return sum(2**bit for bit, (model, *_) in enumerate(_HEAT_MAPS) if model in shown)


def _show_maps(data: PropertyGroup, bits: int) -> None:
    error_maps.show(data.id_data, {model for bit, (model, *_) in enumerate(_HEAT_MAPS) if bits & 2**bit})


class ScanControl(PropertyGroup):
    locked: BoolProperty(name="Locked", description="The fit leaves this control as it is", **_FIXED)


class ScanAmount(PropertyGroup):
    value: FloatProperty(description="A control's value, or a muscle's activation", **_FIXED)


class ScanResult(PropertyGroup):
    """Named after a model."""

    rms: FloatProperty(description="The usual distance from the scan, in mm", **_FIXED)
    largest: FloatProperty(description="The largest distance, in mm", **_FIXED)
    controls: CollectionProperty(type=ScanAmount, override=_ROWS)
    muscles: CollectionProperty(type=ScanAmount, override=_ROWS)


class ScanFit(PropertyGroup):
    source: EnumProperty(name="Fit To", description="One scan, or a sequence", items=_SOURCES, **_FIXED)
    target: PointerProperty(
        name="Scan",
        description="A mesh or a point cloud",
        type=Object,
        poll=lambda self, obj: obj.type in KINDS and obj != self.id_data and not is_display(obj),
        **_FIXED,
    )
    collection: PointerProperty(name="Scans", description="One scan for each frame", type=Collection, **_FIXED)
    model: EnumProperty(name="Model", description="Which face is fitted", items=MODELS, **_FIXED)
    match: EnumProperty(name="Match", description="How points are paired", items=MATCHES, **_FIXED)
    mask_group: StringProperty(name="Mask", description="A vertex group: only where it has weight counts", **_FIXED)
    most_active: IntProperty(
        name="Most Controls", description="Use at most so many controls; 0 for any number", min=0, **_FIXED
    )
    smoothing: FloatProperty(
        name="Smoothing", description="Even out jitter over about so many frames", min=0, max=20, **_FIXED
    )
    keep_scale: BoolProperty(name="Keep Scale", description="The scan has the face's scale already", **_FIXED)
    move_scan: BoolProperty(name="Move Scan", description="Leave the scan on the face", default=True, **_FIXED)
    controls: CollectionProperty(type=ScanControl, override=_ROWS)
    active_control: IntProperty(name="Control", description="What a fit may change", **_FIXED)

    results: CollectionProperty(type=ScanResult, override=_ROWS)
    subject: StringProperty(description="The scan that the results are of", **_FIXED)
    hottest: FloatProperty(description="The distance that is red, in mm", **_FIXED)
    heat_maps: EnumProperty(
        name="Heat Map",
        description="Show the distance from the scan. Shift-click for both, side by side",
        items=_HEAT_MAPS,
        options={"ENUM_FLAG"},
        override={"LIBRARY_OVERRIDABLE"},
        get=_shown_maps,
        set=_show_maps,
    )


CLASSES = (ScanControl, ScanAmount, ScanResult, ScanFit)
