"""The muscles of one face: their centre lines, and their volumes and fibres in the flesh."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.spatial import KDTree

from ..arrays import Floats, Ints, Sparse
from ..errors import RigError
from ..face.survey import Survey
from ..geometry.ramps import smoothstep
from ..geometry.surface import unit
from .flesh import Flesh
from .meshing import Mesh
from .template import Holder, MuscleTemplate, Template
from .tissue import Tissue

LINE_POINTS = 9
_HELD_SHARE = 0.6  # of a centre line, over which a bony end's hold on it fades
_SHORTEST, _ASTRAY = 3.0, 12.0  # mm: of a drawn centre line, and from it to the flesh
_FINE = np.linspace(0, 1, 49)


@dataclass(frozen=True)
class Fibres:
    """One entry for each muscle in each tetrahedron, in the order of the tetrahedra."""

    tets: Ints  # (F,)
    muscles: Ints  # (F,)
    fractions: Floats  # (F,): how much of the tetrahedron is this muscle
    directions: Floats  # (F, 3), from origin to insertion
    reaches: Floats  # (F,): how far along the muscle from the point that it contracts toward, mm


@dataclass(frozen=True)
class Muscles:
    names: tuple[str, ...]
    lines: Floats  # (M, LINE_POINTS, 3): the centre lines at rest
    embedding: Sparse  # (M * LINE_POINTS, N): how they move with the nodes
    ends: Ints  # (M, 2): the Holder of origin and insertion
    normals: Floats  # (M, LINE_POINTS, 3): toward the skin
    sizes: Floats  # (M, 2): width and thickness
    shortenings: Floats  # (M,): at full activation
    fibres: Fibres

    def held_by(self, holder: Holder) -> Floats:
        """How far each point of the centre lines stays with a bone instead of the flesh, (M, LINE_POINTS)."""
        fade = (1 - np.linspace(0, 1, LINE_POINTS) / _HELD_SHARE).clip(0)
        # Between two ends on one bone, such as a lid's, only the very ends are held.
        fades = np.where((self.ends[:, :1] == self.ends[:, 1:]), fade == 1, fade)
        return (self.ends[:, :1] == holder) * fades + (self.ends[:, 1:] == holder) * fades[:, ::-1]


def build_muscles(survey: Survey, template: Template, tissue: Tissue, mesh: Mesh, flesh: Flesh) -> Muscles:
    muscles = template.muscles
    sites = tissue.warp(np.array([_resampled(muscle.path, np.linspace(0, 1, LINE_POINTS)) for muscle in muscles]))
    skin, openings, normals, thickness = tissue.under_sites(sites.reshape(-1, 3), survey.face.neutral)
    depths = np.concatenate([_depth_profile(muscle) for muscle in muscles])
    opened = _smoothed((skin - (depths * thickness)[:, None] * normals).reshape(sites.shape))
    drawn = np.array([not muscle.on_skin for muscle in muscles])
    opened[drawn] = (sites + openings.reshape(sites.shape))[drawn]
    normals = unit(_smoothed(_smoothed(normals.reshape(sites.shape))))
    embedding = mesh.embed(opened.reshape(-1, 3))
    opened, lines = ((embedding @ nodes).reshape(sites.shape) for nodes in (mesh.nodes, flesh.nodes))
    for line, muscle in zip(lines, muscles, strict=True):
        line += sinking(muscle)
    for line, wanted, muscle in zip(lines[drawn], sites[drawn], compress(muscles, drawn), strict=True):
        if line_lengths(line) < _SHORTEST or np.linalg.norm(line - sinking(muscle) - wanted, axis=1).max() > _ASTRAY:
            raise RigError(f'The centre line of "{muscle.name}" is too short, or lies outside the flesh. Move it.')

    entries = [_fibres(m, mesh, *where) for m, *where in zip(muscles, opened, lines, normals, strict=True)]
    tets, fractions, directions, reaches = (np.concatenate(column) for column in zip(*entries, strict=True))
    owners = np.repeat(np.arange(len(muscles)), [len(entry[0]) for entry in entries])
    order = np.argsort(tets, kind="stable")
    return Muscles(
        tuple(muscle.name for muscle in muscles),
        lines,
        embedding,
        np.array([muscle.ends for muscle in muscles], int),
        normals,
        np.array([(muscle.width, muscle.thickness) for muscle in muscles], float),
        np.array([muscle.shortening for muscle in muscles]),
        Fibres(tets[order], owners[order], fractions[order], directions[order], reaches[order]),
    )


def sinking(muscle: MuscleTemplate) -> Floats:
    """What takes the centre line back to an origin that lies behind the flesh, (LINE_POINTS, 3)."""
    return np.outer(np.linspace(1, -1, LINE_POINTS).clip(0), (0, muscle.sink, 0))


def line_lengths(lines: Floats) -> Floats:
    return np.linalg.norm(np.diff(lines, axis=-2), axis=-1).sum(axis=-1)


def belly(along: Floats) -> Floats:
    """A muscle's girth from origin (0) to insertion (1), as a share of its greatest."""
    return 0.6 + 0.4 * np.sqrt(np.sin(np.pi * along).clip(0))


def _resampled(path: Floats, along: Floats) -> Floats:
    lengths = np.r_[0, np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1) + 1e-6)]
    return CubicSpline(lengths / lengths[-1], path, bc_type="natural")(along)


def _smoothed(lines: Floats) -> Floats:
    inner = (lines[:, :-2] + 2 * lines[:, 1:-1] + lines[:, 2:]) / 4
    return np.concatenate([lines[:, :1], inner, lines[:, -1:]], axis=1)


def _depth_profile(muscle: MuscleTemplate) -> Floats:
    """A muscle dives toward the bone at a bony end."""
    first, last = (muscle.depth if end == Holder.SKIN else max(muscle.depth, 0.85) for end in muscle.ends)
    return np.interp(np.linspace(0, 1, LINE_POINTS), [0, 0.35, 0.65, 1], [first, muscle.depth, muscle.depth, last])


def _fibres(
    muscle: MuscleTemplate, mesh: Mesh, opened: Floats, line: Floats, normals: Floats
) -> tuple[Ints, Floats, Floats, Floats]:
    """The voxels within an ellipse around the opened centre line, summed by tetrahedron."""
    knots = np.linspace(0, 1, LINE_POINTS)
    spline = CubicSpline(knots, opened)
    centres, tangents = spline(_FINE), unit(spline(_FINE, 1))
    across = unit(np.cross(tangents, CubicSpline(knots, normals)(_FINE)))
    frames = np.stack([tangents, across, np.cross(across, tangents)], axis=1)

    reach = muscle.width / 2 + mesh.voxel_size
    voxels = mesh.voxels_near(centres[::4], reach + 3)
    nearest = KDTree(centres).query(mesh.voxel_points[voxels])[1]
    offsets = np.einsum("vij,vj->vi", frames[nearest], mesh.voxel_points[voxels] - centres[nearest])
    # A sheet thinner than a voxel is spread over one, and thinned to keep its volume.
    thickness = max(muscle.thickness, 2 * mesh.voxel_size)
    half_size = belly(_FINE)[nearest, None] * (muscle.width, thickness) / 2
    inside = smoothstep(np.linalg.norm(offsets[:, 1:] / half_size, axis=1), 1.3, 0.7)
    shares = mesh.voxel_shares[voxels] * inside * smoothstep(np.abs(offsets[:, 0]), 3, 1) * muscle.thickness / thickness

    tets, entry = np.unique(mesh.voxel_tets[voxels][shares > 0], return_inverse=True)
    fractions = np.bincount(entry, shares[shares > 0])
    along = np.bincount(entry, (shares * _FINE[nearest])[shares > 0]) / fractions
    kept = fractions > 0.03 * fractions.max(initial=0)
    origin_held, insertion_held = (end != Holder.SKIN for end in muscle.ends)
    anchor = 0.5 if origin_held == insertion_held else float(insertion_held)
    directions = unit(CubicSpline(knots, line)(along[kept], 1))
    return tets[kept], fractions[kept], directions, (along[kept] - anchor) * line_lengths(line)
