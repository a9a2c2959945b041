"""One file a task. An operator reads the scene, calls the core and writes the scene; list it here to register it."""

import bpy

from . import base
from .activations import ExportActivations, KeyframeActivations
from .bake import Bake, ClearBake, ShowBake
from .build import Build
from .cache import LoadCache, SimulateToCache
from .calibrate_plate import CalibratePlate
from .check_face import CheckFace
from .detect_curves import DetectCurves
from .draw_curves import ClearCurves, EditCurves, FinishCurves, KeyCurves
from .export import ExportRules, SampleDrivers
from .farm_job import WriteFarmJob
from .feature_points import (
    EditFeaturePoints,
    LoadFeaturePoints,
    MirrorFeaturePoints,
    ResetFeaturePoints,
    SaveFeaturePoints,
)
from .fit_plate import FitPlate
from .fit_scan import FitScan
from .import_capture import ImportCapture
from .import_curves import ImportCurves
from .parts import AddPart, RemovePart
from .place_points import PlaceFeaturePoints
from .precompute import Precompute
from .remove import ClearFrames, Remove
from .run_all import RunAll
from .scan_setup import ClearScanMarks, ListControls, MarkScan
from .show_anatomy import ShowAnatomy
from .show_overlay import NextBadFrame, ShowOverlay
from .simulate import Simulate
from .transfer import Transfer

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (
        AddPart,
        Bake,
        Build,
        CalibratePlate,
        CheckFace,
        ClearBake,
        ClearCurves,
        ClearFrames,
        ClearScanMarks,
        DetectCurves,
        EditCurves,
        EditFeaturePoints,
        ExportActivations,
        ExportRules,
        FinishCurves,
        FitPlate,
        FitScan,
        ImportCapture,
        ImportCurves,
        KeyCurves,
        KeyframeActivations,
        ListControls,
        LoadFeaturePoints,
        LoadCache,
        MarkScan,
        MirrorFeaturePoints,
        NextBadFrame,
        PlaceFeaturePoints,
        Precompute,
        Remove,
        RemovePart,
        ResetFeaturePoints,
        RunAll,
        SampleDrivers,
        SaveFeaturePoints,
        ShowAnatomy,
        ShowBake,
        ShowOverlay,
        Simulate,
        SimulateToCache,
        Transfer,
        WriteFarmJob,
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
