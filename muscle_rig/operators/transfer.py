"""Transfer Shape Keys: give the active mesh the keys, the pose or the animation of another face."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

import bpy
import numpy as np
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Object
from scipy.sparse import csr_array, vstack

from ..core.arrays import Sparse
from ..core.errors import RigError
from ..core.face.model import Face
from ..core.face.survey import Survey
from ..core.progress import Progress, Steps
from ..core.transfer import transferring
from ..core.transfer.sealing import listed
from ..core.worker import jobs
from ..scene import feature_handles, transfer_keys
from ..scene.binding import Binding
from ..scene.corrections import chosen_roles
from ..scene.deformations import own_vertices, read_deformation
from ..scene.faces import read_face, settle_bones
from ..scene.meshes import mesh_of, transformed
from ..scene.shape_keys import MAX_KEYS, key_blocks
from ..scene.transfer_target import chosen_source, divide_parts, keep_apart, read_target, source_name
from .base import LongOperator, Runner, within
from .simulate import chosen_frames, frame_argument

_WHAT = [
    ("KEYS", "Shape Keys", "The source's keys, under the same names"),
    ("POSE", "Current Pose", "One key with the source's shape as it is now, whatever deforms it"),
    ("ANIMATION", "Animation", "One key for each frame, keyframed to play in turn"),
]
_IF_SEALED = [
    ("LIMIT", "Limit", "Sealed lips stay together, and sealed lids move only a little"),
    ("SKIP", "Skip", "Leave out the keys that would open or shut them"),
    ("STRETCH", "Stretch", "Transfer every key in full, and let the skin stretch across"),
]


def source_argument() -> Any:
    return _argument(StringProperty, "Source", "If empty, the other selected face, or else the sample face")


def model_argument() -> Any:
    return _argument(
        StringProperty, "Landmark Model", "Optional: MediaPipe's face_landmarker.task", subtype="FILE_PATH"
    )


def transfer_options() -> dict[str, Any]:
    """The operator's arguments that the panel keeps."""
    return {
        "source": source_argument(),
        "what": _argument(EnumProperty, "Transfer", "What the target gets", items=_WHAT),
        "only": _argument(StringProperty, "Only", "Names or patterns between commas, as in: jawOpen, eye*"),
        "replace": _argument(BoolProperty, "Replace", "Overwrite the target's keys of the same names"),
        "link": _argument(BoolProperty, "Link", "Drive the new keys by the source's, so that its animation plays"),
        "if_sealed": _argument(EnumProperty, "If Sealed", "For lips or lids that have no opening", items=_IF_SEALED),
        "model_path": model_argument(),
    }


def _argument(kind: Any, name: str, description: str, **more: Any) -> Any:
    return kind(name=name, description=description, options={"SKIP_SAVE"}, **more)


@dataclass(frozen=True)
class Giver:
    """The source, read and surveyed."""

    parts: list[Object]
    face: Face
    binding: Binding
    survey: Survey


class Transfer(LongOperator):
    bl_idname = "muscle_rig.transfer"
    bl_label = "Transfer Shape Keys"
    bl_description = "Give this face the shape keys, the pose or the animation of another, whatever their meshes"

    __annotations__ = transfer_options() | {"frame_start": frame_argument("Start"), "frame_end": frame_argument("End")}

    @classmethod
    def require(cls, face: Object) -> None:
        if face.override_library or mesh_of(face).library:
            raise RigError(f'The mesh of "{face.name}" is linked from a library. Make it local first.')

    def work(self, face: Object, run: Runner) -> Steps[None]:
        yield Progress(0.0, "Reading the faces")
        if not source_name(self.source, face) and (self.link or self.what != "KEYS"):
            raise RigError("The sample face has no pose or animation. Choose a source from the scene.")
        with chosen_source(self.source, face) as source:
            yield from self._transfer(source, face, run)

    def _transfer(self, source: Object, face: Object, run: Runner) -> Steps[None]:
        own_parts, parts = divide_parts(source, face)
        feature_handles.check_complete(face)
        bare, objects = read_target(parts, self.model_path and bpy.path.abspath(self.model_path))
        model, binding = read_face(own_parts)
        frames = self._frames(source)
        names, kept = self._free([*frames.values()] or _chosen(model.key_names, self.only, source), face)

        giver = yield from within(0, 0.2, surveyed_source(own_parts, model, binding, run))
        if frames:
            keys = yield from within(0.2, 0.3, _deformations(giver, [f for f, name in frames.items() if name in names]))
        else:
            keys = model.keys[[model.key_names.index(name) for name in names]]
        deformed = replace(model, keys=keys, key_names=tuple(names))
        result = yield from within(0.3, 1, run(transferring.transfer, giver.survey, deformed, bare, self.if_sealed))

        blocks = {block.name: block for part in reversed(own_parts) for block in key_blocks(part)}
        models = {} if frames else {name: blocks[name] for name in result.names}
        keyed = transfer_keys.write_keys(objects, result.names, result.keys, models)
        warnings = list(result.warnings)
        if self.what == "ANIMATION":
            transfer_keys.play_in_turn(
                face, {f: name for f, name in frames.items() if name in result.names}, "Transfer"
            )
        elif self.link:
            transfer_keys.link_keys(face, models)
        elif undriven := transfer_keys.copy_correctives(face, models, own_parts):
            warnings.append(f"Not driven, as the keys that drive them were not transferred: {listed(undriven)}.")
        keep_apart(face, own_parts)
        if result.is_sealed:
            feature_handles.keep_for_build(face, transformed(np.linalg.inv(objects.to_frame[0]), result.features))
        if kept:
            warnings.append(f'"{face.name}" keeps its own {listed(kept)}. Turn on Replace to overwrite them.')
        self.report({"INFO"}, f"Shape keys transferred to {listed([p.name for p in keyed])}: {len(result.names)}.")
        for warning in warnings:
            self.report({"WARNING"}, warning)

    def _frames(self, source: Object) -> dict[int, str]:
        """The name of the key for each frame that becomes one."""
        scene, stem = bpy.context.scene, source.name.encode()[:40].decode(errors="ignore")  # a name has 63 bytes
        if self.what == "POSE":
            return {scene.frame_current: f"{stem} pose {scene.frame_current}"}
        return (
            {frame: f"{stem} frame {frame}" for frame in chosen_frames(self, scene)} if self.what == "ANIMATION" else {}
        )

    def _free(self, names: Sequence[str], face: Object) -> tuple[list[str], list[str]]:
        """The names that may be written, and those of the target's keys that are in the way."""
        keys = mesh_of(face).shape_keys
        present = [block.name for block in keys.key_blocks] if keys else ["Basis"]
        protected = set(present[:1] if self.replace else present)
        free, kept = ([name for name in names if (name in protected) == taken] for taken in (False, True))
        if not free or (kept and self.what == "ANIMATION"):
            raise RigError(f'"{face.name}" already has {listed(kept)}. Turn on Replace to overwrite them.')
        if (count := len({*present, *free}) - 1) > MAX_KEYS:
            raise RigError(
                f'"{face.name}" would have {count:,} shape keys, and the limit is {MAX_KEYS:,}. Transfer fewer.'
            )
        return free, kept


def surveyed_source(parts: list[Object], face: Face, binding: Binding, run: Runner) -> Steps[Giver]:
    placed = feature_handles.placed_points(parts[0], binding)
    try:
        survey = yield from run(jobs.survey, face, placed, chosen_roles(parts, binding))
    except RigError as error:
        raise RigError(f'The source "{parts[0].name}" cannot be used. {error}') from error
    survey, binding = settle_bones(face, binding, survey)
    return Giver(parts, face, binding, survey)


def _chosen(names: Sequence[str], only: str, source: Object) -> list[str]:
    chosen = set()
    for pattern in [only] if only in names else [part.strip() for part in only.split(",") if part.strip()] or ["*"]:
        found = [pattern] if pattern in names else [n for n in names if fnmatchcase(n.lower(), pattern.lower())]
        if not found:
            raise RigError(f'"{source.name}" has no shape key like "{pattern}". Correct Only, or clear it.')
        chosen.update(found)
    return [name for name in names if name in chosen]


def _deformations(giver: Giver, frames: list[int]) -> Steps[Sparse]:
    scene, rows = bpy.context.scene, []
    now = scene.frame_current, scene.frame_subframe
    try:
        with own_vertices(giver.parts):
            for done, frame in enumerate(frames):
                yield Progress(done / len(frames), f"Reading frame {frame}")
                if frame != scene.frame_current:  # a change of frame would undo a pose that is not keyframed yet
                    scene.frame_set(frame)
                rows.append(read_deformation(giver.parts, giver.binding, giver.face.neutral))
    finally:
        if frames != [now[0]]:
            scene.frame_set(now[0], subframe=now[1])
    if not any(row.nnz for row in rows):
        raise RigError(f'"{giver.parts[0].name}" is at rest, so there is nothing to transfer. Pose it first.')
    return csr_array(vstack(rows))
