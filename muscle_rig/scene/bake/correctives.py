"""Bake, as correctives: simulate mixes of the controls, and fit driven keys to them."""

from dataclasses import dataclass, replace

import bpy
import numpy as np

from ...core.anatomy.morphs import Morphs
from ...core.bake.correctives import Correctives, Samples, fit_correctives
from ...core.bake.sampling import Mixer, check_sample_count, lone_moves, most_samples
from ...core.progress import Steps, within
from ...core.worker.process import Runner
from ...core.worker.sharing import solve_all
from ..blender.channels import Channel
from ..controls.control_rig import ControlRig
from ..playback import baked_keys, dependents, frame_store
from ..playback.comparison import playing_keys
from ..playback.conditions import read_conditions
from ..rig.rigged import Rigged
from ..rig.settings import read_settings
from . import driver_rules
from .moves import Moves

_TOLERANCE = 1.0  # mm, at the worst vertex. Halves the time, and on average misses far less than the fit will
_ANIMATED, _HELD_OUT = 0.25, 0.04  # shares of the samples
_ENOUGH = 1_200  # poses. A mesh too dense for all that were asked for gets fewer, down to this


@dataclass(frozen=True)
class Learnt:
    correctives: Correctives
    inputs: list[Channel]  # what their rules read
    summary: str
    warnings: list[str]


def bake_correctives(
    rigged: Rigged, morphs: Morphs, frames: range, most_keys: int, count: int, run: Runner
) -> Steps[tuple[str, list[str]]]:
    """Returns the summary and the warnings."""
    learnt = yield from learn_correctives(rigged, morphs, frames, most_keys, count, run)
    shapes = frame_store.local_offsets(rigged, [shape.reshape(-1, 3) for shape in learnt.correctives.shapes])
    for block, rule in zip(baked_keys.write_keys(rigged, baked_keys.CORRECTIVE, shapes), learnt.correctives.rules):
        driver_rules.drive(block, rule, learnt.inputs)
    dependents.record_correctives(rigged.face, _playing_keys(rigged))
    return learnt.summary, learnt.warnings


def has_current_correctives(rigged: Rigged) -> bool:
    """Whether the keys that they were baked for are all in play, and as they were."""
    index = dependents.made_from(rigged.face).get(dependents.BAKE)
    if index is None or not baked_keys.baked_blocks(rigged.face, baked_keys.CORRECTIVE):
        return False
    return set(index.conditions.keys.values()) <= set(_playing_keys(rigged).values())


def learn_correctives(
    rigged: Rigged, morphs: Morphs, frames: range, most_keys: int, count: int, run: Runner
) -> Steps[Learnt]:
    """It leaves the scene as it is."""
    rig, settings, control_rig = (
        rigged.built.rig,
        replace(read_settings(rigged), tolerance=_TOLERANCE),
        ControlRig(rigged),
    )
    with control_rig.borrowed():
        moves = Moves(rigged, control_rig)
        reaches, played = yield from within(0, 0.02, moves.survey(frames))
        room = max(most_samples(len(rig.moved)) - 2 * len(reaches), _ENOUGH)
        warnings = [f"This mesh is too dense for {count:,} poses, so {room:,} were used."] if count > room else []
        count = min(count, room)
        check_sample_count(count + 2 * len(reaches), len(rig.moved))
        poses, inputs = yield from within(0.02, 0.03, moves.samples(lone_moves(len(reaches)) @ reaches))
        solved = yield from within(0.03, 0.1, solve_all(run, rig, morphs, settings, poses))

        needs = np.array([np.linalg.norm(result.offsets) for result in solved[: len(reaches)]])
        mixer = Mixer(rig.survey.face.neutral[rig.moved], moves.motions(poses[: len(reaches)]), needs)
        played = played[: int(_ANIMATED * count)]
        mixes = mixer.draw(count - len(played), np.random.default_rng(0)) @ reaches
        poses, more_inputs = yield from within(0.1, 0.12, moves.samples(np.r_[played, mixes]))
        rest, channels = moves.sample(moves.rest)[1], moves.inputs()
    solved += yield from within(0.12, 0.87, solve_all(run, rig, morphs, settings, poses))

    samples = Samples(
        np.r_[inputs, more_inputs],
        np.array([result.offsets.ravel() for result in solved]),
        np.array([result.converged * (1 + result.contact_resolved) / 2 for result in solved]),
    )
    held_out = max(10, int(_HELD_OUT * count))
    correctives = yield from within(0.87, 1, run(fit_correctives, samples[:-held_out], rest, most_keys))
    if unsettled := sum(not result.converged for result in solved):
        warnings.append(f"The flesh did not settle in {unsettled} of the poses, which were left out.")
    return Learnt(correctives, channels, _summary(correctives, samples[-held_out:]), warnings)


def _playing_keys(rigged: Rigged) -> dict[str, str]:
    return playing_keys(rigged, read_conditions(rigged, bpy.context.scene))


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
