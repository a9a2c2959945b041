"""Each command of the command line, as calls of operators."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object

from ...core.capture.matching import spelling
from ...core.errors import RigError
from ...core.progress import finish
from ...core.worker.process import in_process
from ...scene.rig.precomputing import load_precomputed
from ...scene.rig.rigged import properties
from ...scene.simulation.installation import install_rig, join_shot

_TRUTH = {"1": True, "true": True, "on": True, "yes": True, "0": False, "false": False, "off": False, "no": False}


def run_command(asked: Namespace, faces: list[Object]) -> None:
    """faces: several only with --characters ALL."""
    frames = {"frame_start": asked.frames[0], "frame_end": asked.frames[-1]} if asked.frames else {}
    name, arguments = _operator(asked)
    for face in faces:
        arguments |= frames | _apply_settings(asked.set, name, face)
    if asked.command == "import-capture":
        _set_gains(asked.gain, properties(faces[0]).capture.gains)
    if asked.command == "fit-plate":
        _prepare_plate(asked, frames)
    if asked.characters == "ALL" and name in ("simulate_to_cache", "load_cache"):
        _call_for_each(faces, name, arguments)
    else:
        _call(name, **arguments)
    if asked.command == "build":
        _call("precompute")


def _operator(asked: Namespace) -> tuple[str, dict[str, Any]]:
    match asked.command:
        case "build":
            return "build", {"quality": asked.quality}
        case "import-capture":
            return "import_capture", {"filepath": asked.file}
        case "capture-video":
            return "capture_video", {"filepath": asked.file, "model_path": asked.landmarks}
        case "simulate" if asked.characters == "ALL" and not asked.cache:
            return "simulate_shot", {}
        case "simulate":
            return ("simulate_to_cache", {"folder": asked.cache}) if asked.cache else ("simulate", {})
        case "load-cache":
            return "load_cache", {"folder": asked.cache}
        case "farm-job":
            chosen = {name: getattr(asked, name) for name in ("chunk_size", "farm", "characters")}
            return "write_farm_job", {"folder": asked.cache, **chosen}
        case "fit-scan":
            return "fit_scan", {"target": asked.target, "model": asked.model, "match": asked.match}
        case "fit-plate":
            return "fit_plate", {"model": asked.model}
        case "transfer":
            return "transfer", {"source": asked.source}
        case "bake":
            return "bake", {"mode": asked.mode}
        case _:
            return "export_activations", {"filepath": asked.file}


def _call(operator: str, **arguments: Any) -> None:
    given = {name: str(v) if isinstance(v, Path) else v for name, v in arguments.items() if v is not None}
    if "FINISHED" not in getattr(bpy.ops.muscle_rig, operator)(**given):
        raise RigError(f"{operator} was cancelled.")


def _call_for_each(faces: list[Object], operator: str, arguments: dict[str, Any]) -> None:
    """All are made ready first, since each one's frames depend on the others' rigs."""
    for face in faces:
        install_rig(*finish(load_precomputed(face, in_process)))
        join_shot(face)
    for face in faces:
        bpy.context.view_layer.objects.active = face
        _call(operator, **arguments)


def _prepare_plate(asked: Namespace, frames: dict[str, int]) -> None:
    if asked.curves:
        _call("import_curves", filepath=asked.curves)
    if asked.detect:
        _call("detect_curves", model_path=asked.detect, **frames)
    if asked.calibrate is not None:
        bpy.context.scene.frame_set(asked.calibrate)
        _call("calibrate_plate")


def _set_gains(gains: list[tuple[str, str]], rows: Any) -> None:
    for name, text in gains:
        row = next((row for row in rows if spelling(row.name) == spelling(name)), None) or rows.add()
        row.name, row.gain = name, _value(row.bl_rna.properties["gain"], name, text)


def _apply_settings(settings: list[tuple[str, str]], operator: str, face: Object) -> dict[str, Any]:
    """Set those that are the face's properties, and return those that are the operator's arguments."""
    known, arguments = getattr(bpy.ops.muscle_rig, operator).get_rna_type().properties, {}
    for name, text in settings:
        if name in known:
            arguments[name] = _value(known[name], name, text)
            continue
        path, _, field = name.rpartition(".")
        try:
            holder = properties(face).path_resolve(path) if path else properties(face)
            setattr(holder, field, _value(holder.bl_rna.properties[field], name, text))
        except (AttributeError, KeyError, ValueError) as error:
            raise RigError(f'"{name}" is neither an argument of {operator} nor a setting of the face.') from error
    return arguments


def _value(definition: Any, name: str, text: str) -> Any:
    """The text as a property of this definition holds it. Blender would clamp a number without a word."""
    kind = definition.type
    try:
        if kind == "STRING":
            return text
        if kind == "BOOLEAN":
            return _TRUTH[text.lower()]
        if kind == "ENUM" and not definition.is_enum_flag:
            return definition.enum_items[text.upper()].identifier
        if kind == "POINTER":
            return {"Object": bpy.data.objects, "Collection": bpy.data.collections}[definition.fixed_type.name][text]
        number = {"INT": int, "FLOAT": float}[kind](text)
    except (KeyError, ValueError) as error:
        raise RigError(f'"{name}" cannot be "{text}". The manual lists its values under Scripting.') from error
    if not definition.hard_min - 1e-6 <= number <= definition.hard_max + 1e-6:
        raise RigError(f'"{name}" must be between {definition.hard_min:g} and {definition.hard_max:g}, not {text}.')
    return number
