"""The whole transfer, from and to the artist's own vertices and frames."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.sparse import csr_array, vstack

from ..arrays import Floats, Ints, Sparse
from ..errors import RigError
from ..face.model import Face
from ..face.survey import Survey
from ..face.validation import FEWEST_SKIN_VERTICES, validate_hints
from ..face.welding import first_occurrences, welded_face
from ..geometry.alignment import transformed
from ..geometry.surface import Surface
from ..progress import Progress, Steps
from ..registration.surveying import turned_keys
from . import sealing
from .carrying import Carrier
from .matching import Match, match, no_face
from .rims import MOUTH
from .same_topology import has_same_topology, match_by_number
from .source import Source
from .target import weld_seams

MOST_MOVES = 50_000_000  # vertices moved, summed over the keys
_STILL = 1e-4  # mm


@dataclass(frozen=True)
class BareFace:
    """The target as the artist has it, all its objects end to end, in any frame and unit."""

    mesh: Surface
    own_count: int  # so many vertices, the first, are of the object that holds the skin
    placed: dict[str, Floats]  # feature points
    roles: Ints | None  # (V,): each a Role, or -1 to find it
    model_path: str  # of the landmark model, or nothing

    @property
    def needs_worker(self) -> bool:
        return bool(self.model_path)


@dataclass(frozen=True)
class Transferred:
    keys: Sparse  # (K, 3 V), float32, in the target's frame
    names: tuple[str, ...]  # without those that were skipped
    features: Floats  # (28, 3), in the target's frame
    is_sealed: bool  # in its lips or lids
    warnings: tuple[str, ...]


def find_feature_points(survey: Survey, bare: BareFace) -> Steps[Floats]:
    """The target's, (28, 3), in its own frame."""
    return _features((yield from matched_to(Source(survey), bare))[0])


def transfer(survey: Survey, deformed: Face, bare: BareFace, if_sealed: str) -> Steps[Transferred]:
    """deformed: the source as it was surveyed, with the deformations to carry as its keys.

    if_sealed: LIMIT, SKIP or STRETCH, for keys that would open or shut what is sealed on the target.
    """
    source = Source(survey)
    matched, welded, is_same_topology = yield from matched_to(source, bare)
    own = replace(survey.face, keys=turned_keys(welded_face(deformed, survey.welded).keys, survey.to_canonical))
    carry = Carrier(source, matched, own.keys)
    carry_home = Carrier(source, match_by_number(source, own.neutral), own.keys) if is_same_topology else None
    sealed = {name: rim for name, rim in source.rims.items() if name not in matched.target.rims}
    to_artist = np.linalg.inv(matched.target.stretch[:, None] * matched.target.skin.frame[:3, :3])

    rows, straining = {}, []
    for index, name in enumerate(deformed.key_names):
        yield Progress(0.5 + 0.5 * index / len(deformed.key_names), f"Transferring {name}")
        key = own.key(index)
        if sealing.stretches(sealed, key):
            straining.append(name)
            if if_sealed == "SKIP":
                continue
        moves = carry(index, key if if_sealed == "STRETCH" else sealing.limited(sealed, key))
        if carry_home:  # what the rules would lose on the source itself, such as a tongue's curl, this target can keep
            moves += key - carry_home(index, key)
        moves[np.abs(moves).max(1) < _STILL] = 0
        rows[name] = csr_array((moves @ to_artist.T).astype(np.float32)[welded].reshape(1, -1))
        if sum(row.nnz for row in rows.values()) > 3 * MOST_MOVES:
            raise RigError(
                f"The new keys would move more than {MOST_MOVES:,} vertices in all. Transfer fewer at a time."
            )
    if not rows:
        raise RigError("Every key would stretch the target's sealed lips or lids. Set If Sealed to Limit.")
    warnings = (*matched.notes, *sealing.warnings(sealed, straining, if_sealed))
    if MOUTH in matched.target.rims and MOUTH not in source.rims:
        warnings += (
            "The source's lips are sealed, so the target's may not part cleanly. Use a source whose lips part.",
        )
    return Transferred(csr_array(vstack(list(rows.values()))), tuple(rows), _features(matched), bool(sealed), warnings)


def matched_to(source: Source, bare: BareFace) -> Steps[tuple[Match, Ints, bool]]:
    """The match, each of the artist's vertices' number in it, and whether the target has the source's topology."""
    face = _unkeyed(bare.mesh)
    validate_hints(face, bare.placed, bare.roles)
    if not bare.placed and bare.roles is None and has_same_topology(source.survey, face):
        yield Progress(0.0, "Matching the faces")
        return (
            match_by_number(source, face.neutral[first_occurrences(source.survey.welded)]),
            source.survey.welded,
            True,
        )
    own = (face.triangles < bare.own_count).all(1)
    if bare.own_count < FEWEST_SKIN_VERTICES:
        raise no_face(f"it has only {bare.own_count} vertices")
    if not bare.mesh.area_vectors()[own].any():
        raise no_face("its polygons have no area")
    mesh, welded = weld_seams(bare.mesh)
    roles = np.full(len(mesh.vertices), -1)
    if bare.roles is not None:
        np.maximum.at(roles, welded, bare.roles)
    model = Path(bare.model_path) if bare.model_path else None
    return (yield from match(source, _unkeyed(mesh), own, bare.placed, roles, model)), welded, False


def _unkeyed(mesh: Surface) -> Face:
    count = len(mesh.vertices)
    return Face(mesh.vertices.astype(float), mesh.triangles, csr_array((0, 3 * count)), (), csr_array((count, 0)), ())


def _features(matched: Match) -> Floats:
    return transformed(np.linalg.inv(matched.target.skin.frame), matched.target.features)
