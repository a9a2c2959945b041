"""Simulate Shot: every character of the scene, each against the others."""

from contextlib import closing, nullcontext
from dataclasses import replace
from itertools import zip_longest
from typing import NamedTuple

import bpy
from bpy.types import Context, Object

from ...core.anatomy.morphs import Morphs
from ...core.errors import RigError
from ...core.progress import Progress, Result, Steps, within
from ...core.worker.process import Runner
from ...scene.rig.precomputing import load_precomputed
from ...scene.rig.rigged import (
    Rigged,
    can_touch,
    check_editable,
    linked_faces,
    load_rigged,
    load_touching,
    own_parts,
    properties,
    shot_faces,
)
from ...scene.session import session
from ...scene.simulation import watcher
from ...scene.simulation.installation import install_rig, join_shot
from ...scene.simulation.shot import Shot
from ...scene.skin import upkeep as skin
from ..base import LongOperator, OverFrames, check_idle, until_stopped


class _Character(NamedTuple):
    rigged: Rigged
    morphs: Morphs
    wrinkles: skin.Renewal


class SimulateShot(OverFrames, LongOperator):
    bl_idname = "muscle_rig.simulate_shot"
    bl_label = "Simulate Shot"
    bl_description = "Simulate every character in the scene, and let them touch. Esc keeps the finished frames"

    @classmethod
    def subject(cls, context: Context) -> Object:
        check_idle()
        if not (faces := shot_faces(scene := bpy.context.scene)):
            check_editable(linked_faces(scene.objects))
            raise RigError("No face in this scene has a rig yet. Select one, and press Build.")
        return faces[0]

    def work(self, face: Object, run: Runner) -> Steps[None]:
        scene, frames = bpy.context.scene, self.frames()
        faces, warnings = _cast(bpy.context)
        cast, shots = list[_Character](), list[Shot]()
        for number, own in enumerate(faces):
            cast.append((yield from within(0, 0.05, _turn(faces, number, _prepared(own, run)))))
        touching = [own.rigged for own in cast if can_touch(own.rigged.face)]
        touching += load_touching(own for own in shot_faces(scene) if own not in faces)  # a disabled one still presses
        is_followed = session.running and all(_is_stored(own.rigged) for own in cast)

        def simulating() -> Steps[None]:
            for number, (rigged, morphs, _) in enumerate(cast):
                shots.append(shot := Shot(replace(rigged, cast=touching), scene, frames))
                if is_followed:
                    shot.skip_known()
                yield from within(0.05, 1, _turn(faces, number, shot.simulate(morphs, run)))

        if not (yield from until_stopped(simulating(), lambda: any(shot.solved_count for shot in shots))):
            if not shots[-1].solved_count:
                shots.pop()
            warnings += [f'Stopped before "{own.name}". Simulate again.' for own in faces[len(shots) :]]
        for rigged, morphs, _ in cast:  # all first, since a frame is checked against the others
            if not _is_stored(rigged):
                install_rig(rigged, morphs)
                join_shot(rigged.face)
        for (rigged, morphs, wrinkles), shot in zip_longest(cast, shots):
            name = f'"{rigged.face.name}": ' * (len(faces) > 1)
            with watcher.changing(rigged.face) if shot and shot.is_partial else nullcontext():
                install_rig(rigged, morphs)
                if shot:
                    self.tell(name + shot.summary(), [name + text for text in shot.install()])
                skin.install(rigged, wrinkles)
        for warning in warnings:
            self.report({"WARNING"}, warning)


def _cast(context: Context) -> tuple[list[Object], list[str]]:
    """The faces that can be simulated, and why the others cannot."""
    depsgraph, faces, reasons = context.evaluated_depsgraph_get(), [], []
    for face in *shot_faces(context.scene), *linked_faces(context.scene.objects):
        if any(part.library for part in own_parts(face)):
            reasons.append(f'"{face.name}" is linked, and was left out. Use Object > Library Override > Make first.')
        elif not face.evaluated_get(depsgraph).is_evaluated:
            reasons.append(f'"{face.name}" is disabled, and was left out. Enable it in the Outliner.')
        else:
            faces.append(face)
    if not faces:
        raise RigError(" ".join(reasons))
    return faces, reasons


def _is_stored(rigged: Rigged) -> bool:
    """Whether the others have been checked against it as it is now."""
    return properties(rigged.face).is_in_shot and load_rigged(rigged.face).built.keys_hash == rigged.built.keys_hash


def _prepared(face: Object, run: Runner) -> Steps[_Character]:
    rigged, morphs = yield from within(0, 0.8, load_precomputed(face, run))
    return _Character(rigged, morphs, (yield from within(0.8, 1, skin.renewal(rigged, run))))


def _turn(faces: list[Object], number: int, steps: Steps[Result]) -> Steps[Result]:
    """One character's share of the progress. Its steps and its failure bear its name."""
    name = faces[number].name
    with closing(within(number / len(faces), (number + 1) / len(faces), steps)) as own:
        try:
            while True:
                fraction, task = next(own)
                yield Progress(fraction, f"{name}: " * (len(faces) > 1) + task)
        except StopIteration as stop:
            return stop.value
        except RigError as error:
            raise RigError(f'"{name}": {error}' if f'"{name}"' not in str(error) else str(error)) from error
