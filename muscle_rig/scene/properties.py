"""`object.muscle_rig`. Settings have the names of the core's `Settings`, and take their defaults from it."""

from collections.abc import Callable
from math import log
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    EnumProperty,
    FloatProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)
from bpy.types import Camera, Collection, Context, Mesh, NodeTree, Object, PropertyGroup

from ..core.physics.settings import MuscleSettings, Settings
from .bake import properties as bake_properties
from .blender.declarations import BLEND_RELATIVE, OVERRIDABLE, fixed, rows
from .capture import properties as capture_properties
from .footage import properties as footage_properties
from .overlays import anatomy
from .playback import display, staleness
from .preferences import Preferences
from .rig.corrections import AUTOMATIC, EXCLUDED
from .rig.settings import apply_preset, is_new, matching_preset
from .scan import properties as scan_properties
from .skin import upkeep as skin
from .video.properties import VideoSettings

QUALITIES = [
    ("DRAFT", "Draft", "About 15,000 tetrahedra, for trying things out"),
    ("NORMAL", "Normal", "About 50,000 tetrahedra"),
    ("HIGH", "High", "About 175,000 tetrahedra, for close-ups"),
    ("FILM", "Film", "At least 1,400,000 tetrahedra. Needs minutes and gigabytes"),
]
_PRESETS = [
    ("DEFAULT", "Default", "Follow the sculpt, and correct its volume and contact"),
    ("TRUST_SCULPTS", "Trust My Sculpts", "Every key alone stays exactly as sculpted; only mixes are corrected"),
    ("PAPER", "Muscles Only", "The published model: only muscles follow the keys, and the rest of the flesh is free"),
    ("CUSTOM", "Custom", "The settings match no preset"),
    ("LIVING", "Living Tissue", "Keep the sculpt, and add weight, jiggle, touch, muscles that show and wrinkles"),
]
_ROLES = [
    (AUTOMATIC, "Find Out", "Part of the face; let Build find out what it is"),
    (EXCLUDED, "Leave Out", "Neither corrected nor collided with"),
    ("SKIN", "Skin", "The surface that gets flesh"),
    ("UPPER_TEETH", "Upper Teeth", "With their gums"),
    ("LOWER_TEETH", "Lower Teeth", "With their gums; the jaw moves as they do"),
    ("TONGUE", "Tongue", "The lips do not enter it"),
    ("LEFT_EYE", "Left Eye", "The character's left eyeball"),
    ("RIGHT_EYE", "Right Eye", "The character's right eyeball"),
    ("HAIR", "Hair", "Brows, lashes or beard: rides on the corrected skin"),
]
_SEVERITIES = [("INFO", "Found", ""), ("WARNING", "To check", ""), ("ERROR", "Stops Build", "")]
_FLAWS = [("VOLUME", "Volume", ""), ("OVERLAP", "Overlap", "")]


def _changed(group: PropertyGroup, _: Context) -> None:
    staleness.forget_conditions(group.id_data)
    group.id_data.update_tag()


def _wrinkles_changed(data: PropertyGroup, _: Context) -> None:
    skin.settings_changed(data.id_data)


def _pattern_changed(data: PropertyGroup, _: Context) -> None:
    skin.settings_changed(data.id_data, redraw=True)


def _age_changed(data: PropertyGroup, context: Context) -> None:
    _changed(data, context)
    _wrinkles_changed(data, context)


def _live_changed(data: PropertyGroup, context: Context) -> None:
    if data.live:
        context.scene.render.use_lock_interface = True  # a render then changes the face from its own thread
    data.id_data.update_tag()


def _auto_simulate_changed(data: PropertyGroup, _: Context) -> None:
    data.id_data.update_tag()


def _setting(kind: Callable[..., Any], name: str, description: str, **more: Any) -> Any:
    """One that results depend on."""
    return fixed(kind, name, description, update=_changed, **more)


def _share(name: str, description: str, default: float) -> Any:
    return _setting(FloatProperty, name, description, default=default, min=0, max=1, subtype="FACTOR")


def _number(name: str, description: str, default: float, low: float, high: float) -> Any:
    return _setting(FloatProperty, name, description, default=default, min=low, max=high)


def _amount(name: str, description: str, most: float = 5) -> Any:
    return _setting(FloatProperty, name, description, min=0, max=most, soft_max=2, subtype="FACTOR")


def _dial(name: str, description: str, constant: str, at_0: float, at_1: float, if_living: str = "") -> Any:
    """Another way to set a physical constant, on a logarithmic scale. if_living: the share that it sets instead."""

    def read(data: Any) -> float:
        if if_living and data.living:
            return getattr(data, if_living)
        return min(max(log(getattr(data, constant) / at_0, at_1 / at_0), 0), 1)

    def write(data: Any, value: float) -> None:
        setattr(data, *((if_living, value) if if_living and data.living else (constant, at_0 * (at_1 / at_0) ** value)))

    return fixed(FloatProperty, name, description, subtype="FACTOR", min=0, max=1, get=read, set=write)


def _preset_number(data: PropertyGroup, preset: str | None = None) -> int:
    return [name for name, *_ in _PRESETS].index(preset or matching_preset(data) or "CUSTOM")


def _choose_preset(data: PropertyGroup, number: int) -> None:
    if _PRESETS[number][0] != "CUSTOM":
        apply_preset(data, _PRESETS[number][0])


class Muscle(PropertyGroup):
    activation: FloatProperty(
        name="Activation",
        description="How hard the muscle pulls at this frame, from 0 to 1, with Extra included",
        subtype="FACTOR",
        min=0,
        max=1,
        get=lambda self: anatomy.activation(self.id_data, self.name),
    )
    extra_activation: FloatProperty(
        name="Extra",
        description="Added to the activation that the pose gives the muscle, from -1 to 1. Can be keyframed",
        min=-1,
        max=1,
        override=OVERRIDABLE,
        update=_changed,
    )
    strength: _number("Strength", "How hard it can pull, times Muscle Stress", MuscleSettings.strength, 0, 10)
    track_stiffness: _number(
        "Follow Keys", "How firmly it is held to the keys, times the usual", MuscleSettings.track_stiffness, 0, 100
    )
    onset: _number("Starts At", "It starts to pull at this share of its usual shortening", MuscleSettings.onset, 0, 4)
    saturation: _number(
        "Full At", "It pulls fully at this share of its usual shortening", MuscleSettings.saturation, 0.01, 4
    )


class Sculpt(PropertyGroup):
    """Named after a key."""

    as_sculpted: _share("As Sculpted", "At 1, this key on its own stays exactly as it was sculpted", 0)
    key: StringProperty(options={"HIDDEN"})  # the rig's name for it, once the row has followed a rename


class PartRule(PropertyGroup):
    object: fixed(PointerProperty, "Object", "A mesh object", type=Object, poll=lambda _, obj: obj.type == "MESH")
    vertex_group: fixed(StringProperty, "Vertex Group", "Only these vertices; the whole object if empty")
    role: fixed(EnumProperty, "Is", "What this is part of", items=_ROLES)


class Member(PropertyGroup):
    object: PointerProperty(type=Object, options={"HIDDEN"}, override=OVERRIDABLE)


class Finding(PropertyGroup):
    severity: fixed(EnumProperty, "Severity", "How much it matters", items=_SEVERITIES)
    text: fixed(StringProperty, "Text", "What was found")


class Moment(PropertyGroup):
    """A row of the shot report."""

    kind: fixed(EnumProperty, "Kind", "What the plain keys get wrong", items=_FLAWS)
    frame: fixed(IntProperty, "Frame", "Where it is worst")
    value: fixed(FloatProperty, "Value", "The change of the lips' volume, as a share; or the overlap, in mm")


class MuscleRig(PropertyGroup):
    quality: fixed(EnumProperty, "Quality", "How fine Build makes the flesh", items=QUALITIES, default="NORMAL")
    parts: rows(PartRule)
    bake: PointerProperty(type=bake_properties.BakeSettings, override=OVERRIDABLE)
    scan: PointerProperty(type=scan_properties.ScanFit, override=OVERRIDABLE)
    capture: PointerProperty(type=capture_properties.CaptureSettings, override=OVERRIDABLE)
    video: PointerProperty(type=VideoSettings, override=OVERRIDABLE)
    cache_folder: StringProperty(
        name="Cache Folder",
        description="Where Simulate to Cache puts a file for each frame",
        subtype="DIR_PATH",
        default="//muscle_rig_cache/",
        options=BLEND_RELATIVE,
        override=OVERRIDABLE,
    )
    findings: rows(Finding)
    report: rows(Moment)
    report_is_stale: fixed(BoolProperty, "Stale Report", "The shot has changed since Shot Report")
    bake_is_stale: fixed(BoolProperty, "Stale Bake", "What the bake was made from has changed")
    muscles: rows(Muscle)
    sculpts: rows(Sculpt)
    active_muscle: fixed(IntProperty, "Muscle", "The muscle whose settings are shown")
    active_sculpt: fixed(IntProperty, "Key", "A shape key of the face")
    tet_count: fixed(IntProperty, "Tetrahedra", "How many the flesh has")
    colliders: _setting(PointerProperty, "Colliders", "Mesh objects that the skin may not enter", type=Collection)
    touch: _setting(
        BoolProperty,
        "Touch",
        "Yield to other characters and to hands, and press the others. An older rig begins to at Simulate Shot",
        default=True,
    )
    influence: FloatProperty(
        name="Influence",
        description="How much of the correction is shown, from 0 (the plain keys) to 1",
        subtype="FACTOR",
        min=0,
        max=1,
        options=set(),
        override=OVERRIDABLE,
        get=lambda self: display.get_influence(self.id_data),
        set=lambda self, value: display.set_influence(self.id_data, value),
    )
    influence_group: fixed(
        StringProperty,
        "Influence",
        "A vertex group that multiplies Influence",
        get=lambda self: display.get_influence_group(self.id_data),
        set=lambda self, name: display.set_influence_group(self.id_data, name),
    )
    live: fixed(
        BoolProperty,
        "Live",
        "Correct the face as you pose it, at frames that are not simulated. Turns on Lock Interface",
        update=_live_changed,
    )
    auto_simulate: fixed(
        BoolProperty,
        "Auto Simulate",
        "After you change the animation, solve the frames that changed in the background, nearest the playhead first",
        default=True,
        update=_auto_simulate_changed,
    )

    preset: fixed(
        EnumProperty,
        "Preset",
        "A set of the settings below",
        items=_PRESETS,
        get=lambda self: _preset_number(self),
        set=_choose_preset,
    )
    follow_sculpt: _share(
        "Follow Sculpt", "At 1 the flesh accepts the stretch of the keys; at 0 it resists it", Settings.follow_sculpt
    )
    keep_volume: _dial(
        "Keep Volume", "How firmly the flesh keeps its volume, 0 to 1", "bulk_modulus", 10, 10_000, "strict_volume"
    )
    softness: _dial("Softness", "How far a correction spreads and a dent sinks in, 0 to 1", "flesh_track_length", 6, 24)
    flesh_tracks: _number(
        "Hold Flesh", "How firmly flesh outside muscles follows the keys, times the usual", Settings.flesh_tracks, 0, 10
    )
    activation: _setting(BoolProperty, "Muscles Pull", "Muscles that the pose shortens contract", default=True)
    contact: _setting(BoolProperty, "Contact", "Keep the skin out of itself, teeth, eyes and colliders", default=True)
    back_off: _setting(
        BoolProperty,
        "Back Off",
        "Leave a key as sculpted wherever Build found that simulating it does harm",
        default=True,
    )
    leave_all_as_sculpted: _setting(BoolProperty, "All as Sculpted", "Every key on its own stays exactly as it is")
    shear_modulus: _number("Shear Modulus", "The flesh's stiffness, in kPa", Settings.shear_modulus, 1, 5_000)
    bulk_modulus: _number("Bulk Modulus", "Its hold on volume, in kPa", Settings.bulk_modulus, 10, 100_000)
    fibre_stress: _number("Muscle Stress", "Of a fully active muscle, in kPa", Settings.fibre_stress, 0, 3_000)
    muscle_track_length: _number(
        "Muscle Reach", "How far a correction spreads in muscle, in mm", Settings.muscle_track_length, 1, 50
    )
    flesh_track_length: _number(
        "Flesh Reach", "How far a correction spreads outside muscle, in mm", Settings.flesh_track_length, 1, 50
    )
    tolerance: _number("Tolerance", "How close to rest a solve must come, in mm", Settings.tolerance, 0.001, 1)
    follow_sculpt_group: _setting(StringProperty, "Follow Sculpt", "A vertex group that multiplies Follow Sculpt")
    flesh_tracks_group: _setting(StringProperty, "Hold Flesh", "A vertex group that multiplies Hold Flesh")
    stiffness_group: _setting(StringProperty, "Stiffness", "A vertex group that multiplies Stiffness")

    living: _setting(BoolProperty, "Living Tissue", "Soft layers that rest in the sculpt, in place of one stiff rubber")
    gravity: _amount("Gravity", "How much the flesh sags as the head leaves upright; 1 is lifelike")
    inertia: _amount("Inertia", "How much the flesh lags and swings as head and jaw move; 1 is lifelike")
    sticky_lips: _amount("Sticky Lips", "How far closed lips stay joined as they part; 1 is lifelike", 3)
    friction: _amount("Friction", "The coefficient between the skin and colliders; 0.46 is bare skin's")
    wrinkles: fixed(
        FloatProperty,
        "Wrinkles",
        "How deeply the skin folds where it is compressed; 1 is lifelike",
        min=0,
        max=5,
        soft_max=2,
        subtype="FACTOR",
        update=_wrinkles_changed,
    )
    wrinkle_seed: fixed(IntProperty, "Seed", "Each gives another person's lines", min=0, update=_pattern_changed)
    wrinkle_strength_group: fixed(
        StringProperty, "Strength", "A vertex group for the wrinkles' depth; 0.5 is usual", update=_wrinkles_changed
    )
    wrinkle_spacing_group: fixed(
        StringProperty,
        "Spacing",
        "A vertex group for the space between wrinkles: 0 halves it, and 1 doubles it",
        update=_pattern_changed,
    )
    age: fixed(
        FloatProperty,
        "Age",
        "In years. Older flesh sags and swings further, and keeps its lines at rest",
        update=_age_changed,
        default=Settings.age,
        min=1,
        max=110,
        precision=0,
        step=100,
    )
    loop: _setting(BoolProperty, "Loop", "The scene's last frame leads into its first, and the jiggle has no seam")
    air: FloatProperty(
        name="Air",
        description="In the closed mouth: 1 puffs the cheeks, -1 sucks them in. Can be keyframed",
        min=-2,
        max=2,
        subtype="FACTOR",
        soft_min=-1,
        soft_max=1,
        override=OVERRIDABLE,
        update=_changed,
    )
    skin_group: _setting(StringProperty, "Skin", "A vertex group for the skin's tension; 0.5 is usual")
    fat_group: _setting(StringProperty, "Fat", "A vertex group for the fat: 0 is lean and firm, 1 a soft pad")
    muscle_group: _setting(StringProperty, "Muscle", "A vertex group for the muscles' bulk and pull; 0.5 is usual")
    ligaments_group: _setting(StringProperty, "Ligaments", "A vertex group: at 1 the skin is tied to the bone")

    # Private: the preset that the panel shows, which for a new face is the one that a button will give it.
    shown_preset: EnumProperty(
        name="Preset",
        description="A set of the settings below",
        items=_PRESETS,
        options={"HIDDEN"},
        override=OVERRIDABLE,
        get=lambda self: _preset_number(self, "LIVING" if is_new(self.id_data) else None),
        set=_choose_preset,
    )
    strict_volume: FloatProperty(options={"HIDDEN"}, override=OVERRIDABLE, update=_changed)  # see `keep_volume`
    # Private; docs/formats.md describes them.
    stored_rig: PointerProperty(type=Mesh, options={"HIDDEN"}, override=OVERRIDABLE)
    stored_morphs: PointerProperty(type=Mesh, options={"HIDDEN"}, override=OVERRIDABLE)
    frame_store: PointerProperty(type=NodeTree, options={"HIDDEN"}, override=OVERRIDABLE)
    bake_made_from: PointerProperty(type=Mesh, options={"HIDDEN"}, override=OVERRIDABLE)
    report_made_from: PointerProperty(type=Mesh, options={"HIDDEN"}, override=OVERRIDABLE)
    is_in_shot: BoolProperty(options={"HIDDEN"}, override=OVERRIDABLE)
    bake_is_withheld: BoolProperty(options={"HIDDEN"})
    template: StringProperty(options={"HIDDEN"})
    built_quality: StringProperty(options={"HIDDEN"})
    members: rows(Member)
    face: PointerProperty(type=Object, options={"HIDDEN"}, override=OVERRIDABLE)

    def keyframe_influence(self, frame: float) -> None:
        """Influence is an input of the modifier, so that its keyframes play without the add-on."""
        owner, path = display.influence_property(display.find_modifier(self.id_data))
        owner.keyframe_insert(path, frame=frame)


_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (
        Muscle,
        Sculpt,
        PartRule,
        Member,
        Finding,
        Moment,
        bake_properties.BakeSettings,
        *scan_properties.CLASSES,
        *capture_properties.CLASSES,
        VideoSettings,
        MuscleRig,
        footage_properties.PlateSettings,
        Preferences,
    )
)


def register() -> None:
    _register_classes()
    Object.muscle_rig = PointerProperty(type=MuscleRig, override=OVERRIDABLE)
    Camera.muscle_rig = PointerProperty(type=footage_properties.PlateSettings)


def unregister() -> None:
    del Object.muscle_rig, Camera.muscle_rig
    _unregister_classes()
