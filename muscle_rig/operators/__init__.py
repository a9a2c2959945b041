"""One file a task. An operator reads the scene, calls the core and writes the scene; list it here to register it."""

import bpy

from . import base
from .build import Build
from .check_face import CheckFace
from .feature_points import EditFeaturePoints, ResetFeaturePoints
from .import_curves import ImportCurves
from .parts import AddPart, RemovePart
from .precompute import Precompute
from .remove import ClearFrames, Remove
from .run_all import RunAll
from .show_anatomy import ShowAnatomy
from .simulate import Simulate

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (
        AddPart,
        Build,
        CheckFace,
        ClearFrames,
        EditFeaturePoints,
        ImportCurves,
        Precompute,
        Remove,
        RemovePart,
        ResetFeaturePoints,
        RunAll,
        ShowAnatomy,
        Simulate,
    )
)


def register() -> None:
    _register_classes()
    for handlers in base.INTERRUPTIONS:
        handlers.append(base.interrupt)


def unregister() -> None:
    base.interrupt()
    for handlers in base.INTERRUPTIONS:
        handlers.remove(base.interrupt)
    _unregister_classes()
