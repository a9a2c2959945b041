"""Keeps a face's wrinkle modifiers as its rig and its settings want them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core import packing
from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.progress import Progress, Steps, finish
from ...core.skin import jobs
from ...core.skin.folding import Folding, for_age
from ...core.worker.process import Runner, in_process
from ..blender import storage
from ..playback import display
from ..rig.rigged import Rigged, check_versions, is_rigged, load_rigged, own_parts, properties
from . import modifiers, shading
from .blood_store import new_blood
from .holders import new_holders, wrinkled_parts
from .modifiers import DISPLACEMENT, TENSION
from .pictures import as_png
from .reading import spacing_map
from .relief_nodes import new_displacement
from .tension_nodes import BLOOD, GAINS, REMAINS, STRENGTH_GROUP, new_tension


@dataclass
class Renewal:
    """What the modifiers lack; and by their stage, what they will then be made from."""

    sources: dict[str, str] = field(default_factory=dict)
    folding: Folding | None = None
    pictures: dict[str, bytes] = field(default_factory=dict)


def renewal(rigged: Rigged, run: Runner) -> Steps[Renewal]:
    """Changes nothing."""
    data, built, parts = properties(rigged.face), rigged.built, _wrinkling(rigged.parts)
    if not data.wrinkles or rigged.face.override_library:
        return Renewal()
    spacing = spacing_map(rigged)
    pattern = packing.fingerprint((data.wrinkle_seed, spacing), tuple[int, Floats | None])
    renewed = Renewal({TENSION: built.build_id + built.keys_hash, DISPLACEMENT: pattern})

    def lacks(stage: str) -> bool:
        return {modifiers.made_from(part, stage) for part in parts} != {renewed.sources[stage]}

    if lacks(TENSION):
        renewed.folding = yield from run(jobs.find_folding, built.rig.survey)
    if lacks(DISPLACEMENT):
        relief = yield from run(jobs.draw, built.rig.survey, data.wrinkle_seed, spacing)
        for name, heights in ("wrinkles", relief.sharp), ("soft_wrinkles", relief.soft):
            renewed.pictures[name] = as_png(heights)
            yield Progress(len(renewed.pictures) / 2, "Packing the wrinkles")
    return renewed


def install(rigged: Rigged, renewed: Renewal) -> None:
    """After the rig."""
    face, earlier = rigged.face, _wrinkling(rigged.parts)
    parts = _measure(rigged, renewed.folding, renewed.sources[TENSION]) if renewed.folding else earlier
    tree = next((found.node_group for part in earlier if (found := modifiers.find(part, DISPLACEMENT))), None)
    if renewed.pictures:
        images = (storage.packed_picture(png, name) for name, png in renewed.pictures.items())
        tree = modifiers.stamped(new_displacement(*images), DISPLACEMENT, renewed.sources[DISPLACEMENT])
    for part in parts:
        if tree and (renewed.folding or renewed.pictures):
            modifiers.attach(part, face, tree)
            shading.follow_relief(part)
        modifiers.put_in_order(part)
    for part in set(earlier) - set(parts):
        modifiers.detach(part)
    storage.release(tree)
    if renewed.folding:
        install_blood(rigged, bpy.context.scene)
    apply_settings(face)


def install_blood(rigged: Rigged, scene: Scene, changed: Sequence[int] | None = None) -> None:
    """For the frames that are stored. changed: the only ones that are new, if there was blood for the others."""
    if tension := next(filter(None, (modifiers.find(part, TENSION) for part in rigged.parts)), None):
        earlier = None if changed is None else display.get_input(tension, BLOOD)
        modifiers.set_blood(rigged.parts, new_blood(rigged, scene, earlier, changed or ()))


def renew(face: Object) -> None:
    """Here and now, for a face that has a rig."""
    rigged = load_rigged(face)
    install(rigged, finish(renewal(rigged, in_process)))


def settings_changed(face: Object, redraw: bool = False) -> None:
    """For a property's update, which can report nothing; Simulate says what is wrong."""
    if not is_rigged(face) or face.library:
        return
    with suppress(RigError):
        check_versions(face)
        apply_settings(face)
        if properties(face).wrinkles and (redraw or not _wrinkling(own_parts(face))):
            renew(face)


def apply_settings(face: Object) -> None:
    """At 0 the modifiers are only turned off, so that a slider can pass there."""
    data = properties(face)
    gains, remains = (tuple(data.wrinkles * values) for values in for_age(data.age))
    for part in own_parts(face):
        tension, displacement = (modifiers.find(part, stage) for stage in (TENSION, DISPLACEMENT))
        if tension:
            was_on = any(display.get_input(tension, GAINS))
            for name, value in (GAINS, gains), (REMAINS, remains), (STRENGTH_GROUP, data.wrinkle_strength_group):
                if not _is_same(display.get_input(tension, name), value):
                    display.set_input(tension, name, value)
            for modifier in filter(None, (tension, displacement)) if was_on != bool(data.wrinkles) else ():
                modifier.show_viewport = modifier.show_render = not was_on


def _is_same(held: Any, wanted: Any) -> bool:
    return held == wanted if isinstance(wanted, str) else np.allclose(held, wanted, rtol=1e-6, atol=0)


def _measure(rigged: Rigged, folding: Folding, source: str) -> list[Object]:
    """Returns the parts that have skin that folds."""
    numbers = wrinkled_parts(rigged, folding)
    for number in numbers:
        tree = new_tension(new_holders(rigged, number, folding), rigged.from_canonical()[number, :3, :3])
        modifiers.attach(rigged.parts[number], rigged.face, modifiers.stamped(tree, TENSION, source))
    return [rigged.parts[number] for number in numbers]


def _wrinkling(parts: Sequence[Object]) -> list[Object]:
    return [part for part in parts if modifiers.find(part, TENSION) or modifiers.find(part, DISPLACEMENT)]
