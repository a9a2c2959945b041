"""A copy of a bare head, cut open and given the teeth and eyes that it lacks."""

import numpy as np
from bpy.types import Object

from ...core.arrays import Floats
from ...core.face.sample_head import PARTS, read_head
from ...core.face.survey import Survey
from ...core.geometry.alignment import transformed
from ...core.transfer import insides
from ...core.transfer.rims import MOUTH
from ...core.transfer.surgery import Surgery
from ..blender.colours import flat_material
from ..blender.meshes import mesh_of, new_keyed_object
from ..face.sample_face import from_pupil
from .cutting import cut_open

_LINING_COLOUR = (0.3, 0.06, 0.06, 1)
_EYES = {".R": "right eye", ".L": "left eye"}


def furnish(face: Object, to_world: Floats, surgery: Surgery, sample: Object, survey: Survey) -> list[Object]:
    """Returns the new objects, in no collection yet. to_world: the face's, at rest. survey: of the sample."""
    mesh, to_frame = mesh_of(face), surgery.frame @ to_world
    if not mesh.materials:
        mesh.materials.append(None)
    mesh.materials.append(flat_material("Lining", _LINING_COLOUR, roughness=0.4))
    centres = cut_open(mesh, to_frame, surgery, len(mesh.materials) - 1)

    head, points, added = read_head(), survey.face.neutral[survey.welded], []
    of_part = {part: np.unique(head.quads[head.parts == number]) for number, part in enumerate(PARTS)}
    placed, from_frame = points.copy(), np.linalg.inv(to_frame)
    groups = {}
    if surgery.lacks_teeth and MOUTH in surgery.cuts:
        cut, groups["Teeth"] = surgery.cuts[MOUTH], ["upper teeth", "lower teeth", "tongue"]
        placed = insides.placed_teeth(points, (cut.upper + cut.lower) / 2, survey, surgery.room)
    stretch = np.linalg.norm(surgery.frame[:3, :3], axis=1)
    for side in (side for side in surgery.lacks_eyes if side in centres):
        ball = points[of_part[_EYES[side]]]
        ways = (2 * ball - ball.min(0) - ball.max(0)) / np.ptp(ball, axis=0).max()
        # Round on the head as it is, and no larger than the lids were given room for.
        placed[of_part[_EYES[side]]] = centres[side] + insides.EYE_RADIUS * ways * stretch / stretch.max()
        groups.setdefault("Eyes", []).append(_EYES[side])
    for name, parts in groups.items():
        chosen = np.isin(head.parts, [*map(PARTS.index, parts)])
        vertices, quads = np.unique(head.quads[chosen], return_inverse=True)
        quads = quads.reshape(-1, 4)[:, :: int(np.sign(np.linalg.det(to_frame)))]
        obj = new_keyed_object(f"{face.name} {name}", transformed(from_frame, placed[vertices]), quads.tolist(), {})
        for material in mesh_of(sample).materials:
            obj.data.materials.append(material)
        obj.data.polygons.foreach_set("material_index", head.parts[chosen].tolist())
        obj.data.attributes.new("from_pupil", "FLOAT_VECTOR", "POINT").data.foreach_set(
            "vector", from_pupil(head)[vertices].ravel()
        )
        added.append(obj)
    return added
