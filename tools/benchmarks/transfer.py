"""ICT's keys go to another person's skin, subdivided further and further; then four times the keys do."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, vstack

from muscle_rig.core.geometry.surface import Surface
from muscle_rig.core.progress import finish
from muscle_rig.core.registration.surveying import survey_face
from muscle_rig.core.transfer.transferring import BareFace, transfer
from tools import shared_data
from tools.benchmarks.common import subdivided, timed

SKIN = 14_062  # ICT's first vertices


def main() -> None:
    source, person = shared_data.ict(), shared_data.ict(1)
    survey = survey_face(source)
    meshes = [Surface(person.neutral[:SKIN], person.triangles[person.triangles.max(axis=1) < SKIN])]
    for _ in range(2):
        blend, triangles = subdivided(meshes[-1].triangles)
        meshes.append(Surface(blend @ meshes[-1].vertices, triangles))
    names = tuple(f"{name} {copy}" for copy in range(4) for name in source.key_names)
    many = replace(source, keys=csr_array(vstack([source.keys] * 4)), key_names=names)
    for number, (face, mesh) in enumerate([(source, mesh) for mesh in (meshes[0], *meshes)] + [(many, meshes[1])]):
        bare = BareFace(
            Surface(mesh.vertices * np.array([1.1, 1, 0.9]), mesh.triangles), len(mesh.vertices), {}, None, ""
        )
        seconds = timed(finish, transfer(survey, face, bare, "LIMIT"))[1]
        if number:  # the first compiles
            print(f"{len(face.key_names)} keys onto {len(mesh.vertices):,} vertices: {seconds:.1f} s", flush=True)


if __name__ == "__main__":
    main()
