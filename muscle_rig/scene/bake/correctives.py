"""Bake, as correctives: simulate mixes of the controls, and fit driven keys to them."""

from dataclasses import replace

import bpy
import numpy as np

from ...core.anatomy.morphs import Morphs
from ...core.arrays import Floats
from ...core.bake.correctives import Correctives, Samples, fit_correctives
from ...core.bake.sampling import Mixer, check_sample_count, lone_moves, most_varied
from ...core.face.pose import Pose
from ...core.progress import Progress, Steps, within
from ...core.worker.process import Runner
from ...core.worker.sharing import solve_all
from ..blender.timeline import visit_frames
from ..controls.control_rig import ControlRig
from ..playback import baked_keys, dependents, frame_store
from ..playback.comparison import playing_keys
from ..playback.conditions import read_conditions
from ..rig.rigged import Rigged
from ..rig.settings import read_settings
from . import driver_rules
from .moves import Moves

_TOLERANCE = 1.0  # mm, at the worst vertex. Halves the time, and on average misses far less than the fit will
_MOST_FRAMES = 2_000  # of the scene's animation that are looked at
_ANIMATED, _HELD_OUT = 0.25, 0.06  # shares of the samples


def bake_correctives(
    rigged: Rigged, morphs: Morphs, frames: range, most_keys: int, count: int, run: Runner
) -> Steps[tuple[str, list[str]]]:
    """Returns the summary and the warnings."""
    rig, settings, control_rig = (
        rigged.built.rig,
        replace(read_settings(rigged), tolerance=_TOLERANCE),
        ControlRig(rigged),
    )
    with control_rig.borrowed():
        moves, animated = Moves(rigged, control_rig), []
        some = frames[:: 1 + len(frames) // _MOST_FRAMES]
        yield from within(0, 0.01, visit_frames(bpy.context.scene, some, lambda _: animated.append(moves.values())))
        reaches = yield from within(0.01, 0.02, moves.find(np.array(animated)))
        check_sample_count(count + 2 * len(reaches), len(rig.moved))
        poses, inputs = yield from within(0.02, 0.03, _sampled(moves, lone_moves(len(reaches)) @ reaches))
        solved = yield from within(0.03, 0.1, solve_all(run, rig, morphs, settings, poses))

        alone = np.array([result.offsets for result in solved[: len(reaches)]])
        mixer = Mixer(rig.survey.face.neutral[rig.moved], moves.motions(poses[: len(reaches)]), alone)
        played = np.array(animated) - moves.rest
        played = played[most_varied(played / np.abs(reaches).max(axis=0).clip(1e-9), int(_ANIMATED * count))]
        mixes = mixer.draw(count - len(played), np.random.default_rng(0)) @ reaches
        poses, more_inputs = yield from within(0.1, 0.12, _sampled(moves, np.r_[played, mixes]))
        rest, channels = moves.sample(moves.rest)[1], moves.inputs()
    solved += yield from within(0.12, 0.94, solve_all(run, rig, morphs, settings, poses))

    samples = Samples(
        np.r_[inputs, more_inputs],
        np.array([result.offsets.ravel() for result in solved]),
        np.array([result.converged * (1 + result.contact_resolved) / 2 for result in solved]),
    )
    held_out = max(10, int(_HELD_OUT * count))
    correctives = yield from within(0.94, 1, run(fit_correctives, samples[:-held_out], rest, most_keys))

    shapes = frame_store.local_offsets(rigged, [shape.reshape(-1, 3) for shape in correctives.shapes])
    for block, rule in zip(baked_keys.write_keys(rigged, baked_keys.CORRECTIVE, shapes), correctives.rules):
        driver_rules.drive(block, rule, channels)
    dependents.record_correctives(rigged.face, playing_keys(rigged, read_conditions(rigged, bpy.context.scene)))
    unsettled = sum(not result.converged for result in solved)
    warnings = [f"The flesh did not settle in {unsettled} of the poses, which were left out."] if unsettled else []
    return _summary(correctives, samples[-held_out:]), warnings


def _sampled(moves: Moves, changes: Floats) -> Steps[tuple[list[Pose], Floats]]:
    """The poses and the drivers' inputs at these changes of the controls from rest, (S, C)."""
    sampled = []
    for done, change in enumerate(changes):
        yield Progress(done / len(changes), "Posing the face")
        sampled.append(moves.sample(moves.rest + change))
    return [pose for pose, _ in sampled], np.array([inputs for _, inputs in sampled])


def _summary(correctives: Correctives, unseen: Samples) -> str:
    unseen = unseen[unseen.trust > 0]
    if not unseen.corrections.any():
        return f"Baked {len(correctives.rules)} correctives. No pose held back had a correction to test them on."
    errors = np.linalg.norm((correctives(unseen.inputs) - unseen.corrections).reshape(len(unseen.trust), -1, 3), axis=2)
    kept = 1 - np.linalg.norm(errors) / np.linalg.norm(unseen.corrections)
    return (
        f"Baked {len(correctives.rules)} correctives. On {len(errors)} poses that they were not fitted to, they keep "
        f"{kept:.0%} of the correction, and miss it by {np.sqrt(np.mean(errors**2)):.2f} mm rms."
    )
