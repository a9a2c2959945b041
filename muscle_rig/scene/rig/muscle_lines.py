"""The face's own set of muscles, and the curves by which the artist edits their centre lines."""

from collections.abc import Sequence

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.anatomy import editing, template_file
from ...core.anatomy.template import MuscleTemplate, load_template
from ...core.arrays import Floats
from ...core.errors import RigError
from ...core.geometry.alignment import transformed
from ..blender.helpers import add_helper, hand_over_active, helpers, remove_helpers
from .rigged import Rigged, load_rigged, properties

_KIND = "centre line"


def lines(face: Object) -> dict[str, Object]:
    """By muscle."""
    return {obj["name"]: obj for obj in helpers(face, _KIND) if "name" in obj}


def show(rigged: Rigged, muscle: MuscleTemplate, line: Floats) -> Object:
    """line: (P, 3), canonical."""
    curve = bpy.data.curves.new(muscle.name, "CURVE")
    curve.dimensions, curve.bevel_depth = "3D", 0.6
    points = curve.splines.new("POLY").points
    points.add(len(line) - 1)
    points.foreach_set("co", np.c_[line, np.ones(len(line))].ravel())
    obj = add_helper(rigged.face, muscle.name, _KIND, curve)
    obj["name"], obj["muscle"] = muscle.name, template_file.to_text([muscle])
    obj.matrix_parent_inverse = Matrix(rigged.from_canonical()[0].tolist())
    obj.show_in_front = obj.hide_render = True
    return obj


def chosen_muscles(face: Object) -> tuple[MuscleTemplate, ...]:
    """Those of the last Build, with the edits that have been made since."""
    text = properties(face).template if face.is_property_set("muscle_rig") else ""
    muscles = template_file.from_text(text, face.name) if text else load_template().muscles
    return editing.updated(muscles, [_drawn(face, obj) for obj in lines(face).values()])


def keep(face: Object, muscles: Sequence[MuscleTemplate]) -> None:
    """The standard set is not stored, so that a face which was never edited gets each release's."""
    text = template_file.to_text(muscles)
    properties(face).template = "" if text == template_file.to_text(load_template().muscles) else text
    remove(face)


def remove(face: Object) -> None:
    if bpy.context.view_layer.objects.active in lines(face).values():
        if bpy.context.view_layer.objects.active.mode != "OBJECT":
            bpy.ops.object.mode_set(mode="OBJECT")
        hand_over_active(face)
    remove_helpers(face, _KIND)


def _drawn(face: Object, obj: Object) -> MuscleTemplate:
    obj.update_from_editmode()
    [muscle], splines = template_file.from_text(obj["muscle"]), obj.data.splines if obj.type == "CURVE" else ()
    points = np.array([point.co[:3] for spline in splines for point in (*spline.points, *spline.bezier_points)])
    if len(splines) != 1 or len(points) < 2 or not np.isfinite(points).all():
        raise RigError(f'The centre line "{obj.name}" must be one line of two points or more. Mend it, or delete it.')
    rigged = load_rigged(face)
    to_canonical = np.linalg.solve(rigged.from_canonical()[0], np.array(obj.matrix_parent_inverse @ obj.matrix_basis))
    return editing.along(muscle, transformed(to_canonical, points), rigged.built.rig.survey.features)
