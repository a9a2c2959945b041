"""One file a task. An operator reads the scene, calls the core and writes the scene; list it here to register it."""

import bpy

from . import base
from .activations import ExportActivations, KeyframeActivations
from .add_sample_face import AddSampleFace
from .bake import Bake, ClearBake, ShowBake
from .build import Build
from .cache import LoadCache, SimulateToCache
from .calibrate_plate import CalibratePlate
from .check_face import CheckFace
from .detect_curves import DetectCurves
from .draw_curves import ClearCurves, EditCurves, FinishCurves, KeyCurves
from .edit_muscles import AddMuscle, DeleteMuscle, EditMuscle, LoadTemplate, MirrorMuscle, ResetMuscles, SaveTemplate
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
from .live import handlers as live
from .parts import AddPart, RemovePart
from .place_points import PlaceFeaturePoints
from .precompute import Precompute
from .remove import ClearFrames, Remove
from .run_all import RunAll
from .scan_setup import ClearScanMarks, ListControls, MarkScan
from .shot_report import GoToFrame, ShotReport
from .show_overlay import NextBadFrame, ShowOverlay
from .simulate import Simulate
from .transfer import Transfer
from .views import ShowAnatomy, ShowCorrection, ShowHeatMap

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (
        AddMuscle,
        AddPart,
        AddSampleFace,
        Bake,
        Build,
        CalibratePlate,
        CheckFace,
        ClearBake,
        ClearCurves,
        ClearFrames,
        ClearScanMarks,
        DeleteMuscle,
        DetectCurves,
        EditCurves,
        EditFeaturePoints,
        EditMuscle,
        ExportActivations,
        ExportRules,
        FinishCurves,
        FitPlate,
        FitScan,
        GoToFrame,
        ImportCapture,
        ImportCurves,
        KeyCurves,
        KeyframeActivations,
        ListControls,
        LoadCache,
        LoadFeaturePoints,
        LoadTemplate,
        MarkScan,
        MirrorFeaturePoints,
        MirrorMuscle,
        NextBadFrame,
        PlaceFeaturePoints,
        Precompute,
        Remove,
        RemovePart,
        ResetFeaturePoints,
        ResetMuscles,
        RunAll,
        SampleDrivers,
        SaveFeaturePoints,
        SaveTemplate,
        ShotReport,
        ShowAnatomy,
        ShowBake,
        ShowCorrection,
        ShowHeatMap,
        ShowOverlay,
        Simulate,
        SimulateToCache,
        Transfer,
        WriteFarmJob,
    )
)


def register() -> None:
    _register_classes()
    live.register()
    for handlers in base.INTERRUPTIONS:
        handlers.append(base.interrupt)


def unregister() -> None:
    base.interrupt()
    live.unregister()
    for handlers in base.INTERRUPTIONS:
        handlers.remove(base.interrupt)
    _unregister_classes()
