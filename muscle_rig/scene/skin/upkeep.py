"""Keeps a face's wrinkle modifiers as its rig and its settings want them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import bpy
import numpy as np
from bpy.types import Object, Scene

from ...core import packing
from ...core.arrays import Floats
from ...core.cache.index import FrameIndex
from ...core.errors import RigError
from ...core.progress import Progress, Steps, finish
from ...core.skin import jobs
from ...core.skin.folding import Folding, for_age
from ...core.skin.relief import Relief
from ...core.worker.process import Runner
from ..blender import storage
from ..playback import display, frame_store
from ..rig.rigged import Rigged, is_rigged, load_rigged, own_parts, properties
from . import modifiers, shading
from .blood_store import new_blood
from .holders import new_holders, wrinkled_parts
from .modifiers import DISPLACEMENT, TENSION
from .pictures import packed_picture
from .reading import spacing_map
from .relief_nodes import new_displacement
from .tension_nodes import BLOOD, GAINS, REMAINS, STRENGTH_GROUP, new_tension


@dataclass(frozen=True)
class Renewal:
    """What the modifiers lack, and what that was made from."""

    folding: Folding | None = None
    relief: Relief | None = None
    folding_source: str = ""
    relief_source: str = ""


def renewal(rigged: Rigged, run: Runner) -> Steps[Renewal]:
    """Changes nothing."""
    data, built = properties(rigged.face), rigged.built
    if not data.wrinkles or rigged.face.override_library:
        return Renewal()
    yield Progress(0.0, "Looking at the skin")
    spacing = spacing_map(rigged)
    sources = (
        built.build_id + built.keys_hash,
        packing.fingerprint((data.wrinkle_seed, spacing), tuple[int, Floats | None]),
    )
    parts = _wrinkling(rigged.parts)
    has_folding, has_relief = (
        {modifiers.made_from(part, stage) for part in parts} == {source}
        for stage, source in zip((TENSION, DISPLACEMENT), sources)
    )
    folding = None if has_folding else (yield from run(jobs.find_folding, built.rig.survey))
    relief = None if has_relief else (yield from run(jobs.draw, built.rig.survey, data.wrinkle_seed, spacing))
    return Renewal(folding, relief, *sources)


def renewal_now(rigged: Rigged) -> Renewal:
    return finish(renewal(rigged, lambda job, *arguments: job(*arguments)))


def install(rigged: Rigged, renewed: Renewal) -> None:
    face, earlier = rigged.face, _wrinkling(rigged.parts)
    parts = _measure(rigged, renewed.folding, renewed.folding_source) if renewed.folding else earlier
    tree = next((m.node_group for part in earlier if (m := modifiers.find(part, DISPLACEMENT))), None)
    if renewed.relief:
        pictures = (
            packed_picture(renewed.relief.sharp, "wrinkles"),
            packed_picture(renewed.relief.soft, "soft wrinkles"),
        )
        tree = modifiers.stamped(new_displacement(*pictures), DISPLACEMENT, renewed.relief_source)
    for part in parts:
        if tree and (renewed.folding or renewed.relief):
            modifiers.attach(part, face, tree)
            shading.follow_relief(part)
        modifiers.put_in_order(part)
    for part in set(earlier) - set(parts):
        modifiers.detach(part)
    storage.release(tree)
    apply_settings(face)


def install_blood(rigged: Rigged, index: FrameIndex, offsets: Sequence[Floats], scene: Scene) -> None:
    tensions = [modifier for part in rigged.parts if (modifier := modifiers.find(part, TENSION))]
    if tensions:
        earlier, blood = display.get_input(tensions[0], BLOOD), new_blood(rigged, index, offsets, scene)
        for modifier in tensions:
            display.set_input(modifier, BLOOD, blood)
            modifier.node_group = modifier.node_group  # or Blender does not notice the new dependency
        storage.release(earlier)


def renew(face: Object) -> None:
    """Here and now, for a face that has a rig."""
    rigged, had_none = load_rigged(face), not _wrinkling(own_parts(face))
    install(rigged, renewal_now(rigged))
    if had_none:
        install_blood(rigged, frame_store.load_index(face), frame_store.load_offsets(face), bpy.context.scene)


def settings_changed(face: Object, redraw: bool = False) -> None:
    """For a property's update, which can report nothing; Simulate says what is wrong."""
    if not is_rigged(face) or face.library:
        return
    if properties(face).wrinkles and (redraw or not _wrinkling(own_parts(face))):
        with suppress(RigError):
            renew(face)
    apply_settings(face)


def apply_settings(face: Object) -> None:
    """At 0 the modifiers are only turned off, so that a slider can pass there."""
    data = properties(face)
    gains, remains = (tuple(data.wrinkles * values) for values in for_age(data.age))
    for part in own_parts(face):
        tension, displacement = (modifiers.find(part, stage) for stage in (TENSION, DISPLACEMENT))
        if tension:
            was_on = any(display.get_input(tension, GAINS))
            for name, value in (GAINS, gains), (REMAINS, remains), (STRENGTH_GROUP, data.wrinkle_strength_group):
                display.set_input(tension, name, value)
            for modifier in filter(None, (tension, displacement)) if was_on != bool(data.wrinkles) else ():
                modifier.show_viewport = modifier.show_render = not was_on


def _measure(rigged: Rigged, folding: Folding, source: str) -> list[Object]:
    """Returns the parts that have skin that folds."""
    numbers = wrinkled_parts(rigged, folding)
    for number in numbers:
        to_local = rigged.from_canonical()[number, :3, :3]
        millimetre = abs(np.linalg.det(to_local)) ** (1 / 3)
        tree = new_tension(new_holders(rigged, number, folding), np.linalg.inv(to_local), millimetre)
        modifiers.attach(rigged.parts[number], rigged.face, modifiers.stamped(tree, TENSION, source))
    return [rigged.parts[number] for number in numbers]


def _wrinkling(parts: Sequence[Object]) -> list[Object]:
    return [part for part in parts if modifiers.find(part, TENSION) or modifiers.find(part, DISPLACEMENT)]
