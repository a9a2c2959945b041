"""Fit to Scan: solve for the controls that bring the face nearest to a scan, or to each of a sequence."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.props import EnumProperty, StringProperty
from bpy.types import Object

from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.fitting.scan.fitter import Options
from ...core.fitting.scan.job import Outcome, Sitting, fit_scans
from ...core.fitting.smoothing import smoothed
from ...core.frame_ranges import describe_frames
from ...core.progress import Steps, within
from ...core.worker.process import Runner
from ...scene.controls.actions import check_keyable, control_curves, is_animated, keyframe
from ...scene.controls.control_rig import ControlRig
from ...scene.rig.precomputing import load_precomputed
from ...scene.rig.rigged import Rigged, load_rigged, properties
from ...scene.rig.settings import read_settings
from ...scene.scan import results as scan_results
from ...scene.scan.properties import MATCHES, MODELS
from ...scene.scan.reading import Mover, Take, check_scan, read_mask, read_scan, scans_in
from ...scene.simulation.installation import install_rig
from ...scene.simulation.shot import Shot
from ..base import LongOperator, OverFrames

_LABEL = "Scan Fit"
_MOST_SCANS = 10_000
_POOR_RMS, _POOR_COVER = 4.0, 0.5  # mm; a share of the face
_ARGUMENT: dict[str, Any] = {"description": "The face's own setting if not given", "options": {"SKIP_SAVE"}}


class FitScan(OverFrames, LongOperator):
    bl_idname = "muscle_rig.fit_scan"
    bl_label = "Fit to Scan"
    bl_description = "Pose the face as a scan, or keyframe it from a sequence of scans"
    needs_rig = True

    target: StringProperty(name="Scan", **_ARGUMENT)
    collection: StringProperty(name="Scans", **_ARGUMENT)
    model: EnumProperty(name="Model", items=MODELS, **_ARGUMENT)
    match: EnumProperty(name="Match", items=MATCHES, **_ARGUMENT)

    def work(self, face: Object, run: Runner) -> Steps[None]:
        scene, data, take = bpy.context.scene, properties(face).scan, self._take(face)
        for obj in set(take.objects):
            check_scan(obj, load_rigged(face))
        rigged, morphs = yield from within(0, 0.05, load_precomputed(face, run))
        options, settings, shot = self._options(rigged), read_settings(rigged), None
        control_rig, mover = ControlRig(rigged, scan_results.locked_controls(face)), Mover(take, rigged, data.move_scan)
        controls, owners = control_rig.read(), {c.owner for control in control_rig.controls for c in control.channels}
        check_keyable(owner for owner in owners if take.is_sequence or is_animated(owner))

        def show(values: Floats, placement: Floats) -> None:
            control_rig.show(values)
            mover.show(placement)

        with control_rig.borrowed(), mover.borrowed():
            asks = partial(_sit, take, rigged, control_rig, mover), control_rig.pose, control_rig.derivatives, show
            steps = run(fit_scans, rigged.built.rig, morphs, settings, options, len(take.frames), *asks)
            outcome = yield from within(0.05, 0.9, steps)
            values = outcome.fits[-1].values
            if data.smoothing:
                # Few controls stay few.
                is_free = controls.active(values) | (not options.most_active)
                values = np.where(is_free, smoothed(values, controls.spans, data.smoothing), values)
            if options.model == "SIMULATION":
                shot = Shot(control_rig.performing(take.frames, values), scene, take.frames)
                yield from within(0.9, 1, shot.simulate(morphs, run))

        install_rig(rigged, morphs)
        mover.keep(outcome.fits[-1].placements, _LABEL)
        _keep_values(control_rig, take, values)
        if shot:
            self.tell(shot.summary(), shot.install())
        worst = outcome.fits[0].example.number
        subject = take.objects[worst].name + f", frame {take.frames[worst]}, the worst" * take.is_sequence
        scan_results.list_controls(face, [control.name for control in control_rig.every])
        scan_results.record(rigged, outcome.fits, [control.name for control in control_rig.controls], controls, subject)
        for severity, text in _reports(outcome, take, mover.stuck):
            self.report({severity}, text)

    def _take(self, face: Object) -> Take:
        scene, data, given = bpy.context.scene, properties(face).scan, self.properties.is_property_set
        if given("target") and given("collection"):
            raise RigError("Both a scan and a collection of scans were given. Give one of them.")
        if given("collection") or (not given("target") and data.source == "COLLECTION"):
            objects = scans_in(self._named("collection", bpy.data.collections, data))
            start = self.frame_start if given("frame_start") else scene.frame_start
            end = self.frames().stop if given("frame_end") else start + len(objects)
            frames = range(start, end)[: len(objects)]
            take = Take(frames, objects[: len(frames)], True)
        else:
            is_sequence = (
                given("frame_start") or given("frame_end") or (data.source == "ANIMATED" and not given("target"))
            )
            frames = self.frames() if is_sequence else range(scene.frame_current, scene.frame_current + 1)
            take = Take(frames, [self._named("target", bpy.data.objects, data)] * len(frames), is_sequence)
        if len(frames) > _MOST_SCANS:
            raise RigError(f"One fit takes at most {_MOST_SCANS:,} frames, not {len(frames):,}. Shorten the range.")
        return take

    def _named(self, argument: str, among: Any, data: Any) -> Any:
        name, is_given = getattr(self, argument), self.properties.is_property_set(argument)
        if found := among.get(name) if is_given else getattr(data, argument):
            return found
        kind = "object" if argument == "target" else argument
        raise RigError(f'There is no {kind} "{name}". Check the name.' if name else "Choose a scan to fit to.")

    def _options(self, rigged: Rigged) -> Options:
        data, starts = properties(rigged.face).scan, rigged.built.binding.starts
        mask = read_mask(rigged, data.mask_group) if data.mask_group else None
        model, match = (getattr(self if self.properties.is_property_set(n) else data, n) for n in ("model", "match"))
        counts = int(starts[1]), int(starts[-1])
        return Options(model, match, mask, data.most_active, data.keep_scale, counts)


def _sit(take: Take, rigged: Rigged, control_rig: ControlRig, mover: Mover, number: int) -> Sitting:
    obj, is_same = take.objects[number], number > 0 and take.objects[number] == take.objects[number - 1]
    if is_same:
        mover.put_back(number)
    if take.is_sequence:
        bpy.context.scene.frame_set(take.frames[number])
    depsgraph = bpy.context.evaluated_depsgraph_get()
    # Marks do not follow a mesh's animation, so they hold for its first frame alone.
    scan = read_scan(obj, depsgraph, with_marks=not is_same)
    scan.check()
    mover.note(depsgraph)
    return Sitting(scan, np.linalg.inv(rigged.to_world(depsgraph)), control_rig.read())


def _keep_values(control_rig: ControlRig, take: Take, values: Floats) -> None:
    """One pose is keyframed only if the next change of frame would otherwise discard it."""
    curves = control_curves(control_rig.controls, values)
    if take.is_sequence or any(is_animated(channel.owner) for channel in curves):
        keyframe(curves, take.frames, _LABEL)
    else:
        control_rig.show(values[0])
    bpy.context.view_layer.update()


def _reports(outcome: Outcome, take: Take, stuck: list[str]) -> Iterator[tuple[str, str]]:
    fit = outcome.fits[-1]
    if outcome.is_stranger:
        yield "INFO", "The scan's features differ from the face's, so only its expression was fitted."
    errors = f"{np.sqrt(np.mean(fit.rms**2)):.2f} mm rms, {fit.largest.max():.2f} mm at most"
    yield "INFO", f"Fitted by {'index' if outcome.by_index else 'surface'}: {errors}."
    for is_poor, trouble in (
        (fit.rms > _POOR_RMS, "the face stays far from the scan"),
        (fit.covered < _POOR_COVER, "less than half of the face has found the scan"),
        (~fit.settled, "it did not settle"),
    ):
        if frames := np.compress(is_poor, take.frames).tolist():
            where = f" at frames {describe_frames(frames)}" * take.is_sequence
            yield "WARNING", f"The fit is poor{where}: {trouble}. Check that it is a face, and mark points on it."
    if stuck:
        yield "WARNING", f'"{stuck[0]}" stays where it is: a constraint, driver, parent, skeleton or library holds it.'
