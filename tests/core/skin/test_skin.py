"""The skin's strain against closed forms, and where a face folds."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation

from muscle_rig.core.geometry.surface import Surface
from muscle_rig.core.registration.surveying import survey_face
from muscle_rig.core.skin import relief
from muscle_rig.core.skin.blood import Blood, blood_sites, flows
from muscle_rig.core.skin.chart import CORNER, SIZE, in_picture
from muscle_rig.core.skin.creases import Creases
from muscle_rig.core.skin.folding import buckled, folding_of, for_age
from muscle_rig.core.skin.gauge import Gauge
from muscle_rig.core.skin.regions import AGED_LAYER, load_regions
from rigs import FACES, rigged

FOREHEAD, CHEEK = (12, 45), (42, -33)  # on the chart


def sheet(step=2.0):
    """Flat and irregular, 80 mm across."""
    grid = np.mgrid[-40:41:step, -40:41:step].reshape(2, -1).T
    points = grid + np.random.default_rng(0).uniform(-0.2, 0.2, grid.shape) * step * (np.abs(grid) < 39)
    return Gauge(Surface(np.c_[points, np.zeros(len(points))], Delaunay(points).simplices))


@cache
def surveyed(name="procedural"):
    survey = survey_face(FACES[name]())
    return survey, folding_of(survey)


@cache
def drawn(seed=0, wider=1.0):
    return relief.draw_relief(seed, lambda places: np.full(places.shape[:-1], wider))


def depths_at(spot, survey, folding, age=30, **weights):
    face = survey.face
    posed = face.neutral + sum(weight * face.key(face.key_names.index(name)) for name, weight in weights.items())
    nearest = np.linalg.norm(folding.spots - in_picture(np.array(spot)), axis=1).argmin()
    return folding.depths(posed[folding.vertices], *for_age(age))[nearest]


def furrow_count(picture, x=20):
    heights = picture.heights(in_picture(np.c_[np.full(600, x), np.linspace(20, 75, 600)]))[:, 0]
    return np.count_nonzero(np.diff((heights < 0.3 * heights.min()).astype(int)) == 1)


def test_compression_is_that_of_the_fibre_however_the_skin_is_turned():
    gauge, angles = sheet(), np.radians([0, 90, 35])
    ways = np.c_[np.cos(angles), np.sin(angles), np.zeros(3)]
    deformation = Rotation.random(random_state=1).as_matrix() @ [[0.8, 0.1, 0], [0, 1.15, 0], [0, 0, 1]]
    fibres = gauge.fibres(np.tile(ways, (len(gauge.rest.triangles), 1, 1)))
    found = gauge.blur()(gauge.compressions(gauge.rest.vertices @ deformation.T + 5, fibres))
    np.testing.assert_allclose(found - (1 - np.linalg.norm(ways @ deformation.T, axis=1)), 0, atol=1e-9)


@pytest.mark.parametrize("step", [2.5, 5.0])
def test_a_blur_is_as_wide_on_any_mesh(step):
    """A Gaussian raises a parabola by its variance."""
    gauge = sheet(step)
    squared = (gauge.rest.vertices**2).sum(axis=1)
    assert (gauge.blur(4.5)(squared) - squared)[squared < 200].mean() == pytest.approx(2 * 4.5**2, rel=0.1)


def test_depth_goes_as_the_root_of_the_compression_without_a_jump():
    assert buckled(np.array([-1.0, 0, 1])) == pytest.approx([0, 0, 1])
    strains = np.linspace(0, 6, 6001)
    slopes = np.diff(buckled(strains)) / 0.001
    assert 0 < slopes.min() < slopes.max() < 3
    assert buckled(np.array([0.8, 0.2])) @ (1, -2) == pytest.approx(0, abs=0.15)


def test_a_lone_crease_has_the_furrow_of_a_membrane_on_a_bed(monkeypatch):
    """h - r^2 h'' = -2 r delta has the solution -exp(-|x| / r)."""
    region = replace(load_regions()[0], spacing=10, depth=1, rounding=0)
    x = np.arange(-60, 60, relief.STEP)
    line = Creases(np.c_[x, 0 * x], 1 + 0 * x, np.c_[0 * x, 1 + 0 * x], 1.0)
    monkeypatch.setattr(relief, "creases_of", lambda *_: line)
    monkeypatch.setattr(relief, "load_regions", lambda: [region])
    monkeypatch.setattr(relief, "_SWELL", 1e3)
    away = np.array([1.0, 2, 4, 16])
    heights = relief.draw_relief(0, None).heights(in_picture(np.c_[0 * away, away]))[:, 0]
    np.testing.assert_allclose((heights - heights[-1]) / relief.GAIN, -np.exp(-away / 2), atol=0.01)


def test_the_relief_keeps_the_volume_of_the_skin_and_ends_within_its_picture():
    sharp = drawn().sharp
    assert np.all(np.abs(sharp.sum(axis=(0, 1))) < 0.01 * np.abs(sharp).sum(axis=(0, 1)))
    assert not any(edge.any() for edge in (sharp[0], sharp[-1], sharp[:, 0], sharp[:, -1]))
    assert np.all(sharp.min(axis=(0, 1)) < -1.3 * sharp.max(axis=(0, 1)))  # narrow furrows, round ridges
    assert all((np.abs(region.guides - CORNER - SIZE / 2) < SIZE / 2).all() for region in load_regions())


def test_a_seed_is_a_person():
    assert np.array_equal(drawn.__wrapped__(0).sharp, drawn(0).sharp)
    assert np.corrcoef(drawn(0).sharp[..., 0].ravel(), drawn(1).sharp[..., 0].ravel())[0, 1] < 0.6


def test_a_wider_spacing_gives_fewer_lines():
    assert 1 <= furrow_count(drawn(0, 2.0)) < furrow_count(drawn()) <= 6


def test_lines_come_with_the_expression_and_stay_with_age():
    face = surveyed()
    assert not depths_at(FOREHEAD, *face).any()
    half, full = (depths_at(FOREHEAD, *face, browInnerUp=weight)[0] for weight in (0.5, 1))
    assert 0.2 < half < 0.85 * full < 1.2
    assert not depths_at(FOREHEAD, *face, mouthSmileLeft=1).any()
    assert not depths_at(FOREHEAD, *face, browInnerUp=1)[AGED_LAYER]
    assert 0 < depths_at(FOREHEAD, *face, age=45)[0] < depths_at(FOREHEAD, *face, age=70)[0] < full


def test_age_leaves_no_lines_where_no_key_folds_the_skin():
    survey, _ = surveyed()
    kept = np.array([name != "browInnerUp" for name in survey.face.key_names])
    still = replace(survey, face=replace(survey.face, keys=csr_array(survey.face.keys * kept[:, None])))
    assert depths_at(FOREHEAD, still, folding_of(still), age=70)[0] < 0.01


def test_the_apple_of_the_cheek_has_no_lines_before_old_age():
    around = np.array(CHEEK) + np.mgrid[-3:4, -3:4].reshape(2, -1).T
    assert np.abs(drawn().heights(in_picture(around))[:, :AGED_LAYER]).max() < 0.05


@pytest.mark.parametrize("where", ["key", "neutral"])
def test_a_sculpt_that_has_its_wrinkles_does_not_get_them_twice(where):
    survey, plain = surveyed("ict")
    face, key = survey.face, "browInnerUp_L"
    x, y, z = face.neutral.T
    lines = np.outer(0.5 * np.sin(2 * np.pi * z / 10) * ((z > 26) & (y < 25) & (np.abs(x) < 60)), (0, 1, 0))
    if where == "key":
        chosen = np.array(face.key_names) == key
        face = replace(face, keys=csr_array(face.keys + csr_array(chosen[:, None]) @ csr_array(lines.reshape(1, -1))))
    else:
        face = replace(face, neutral=face.neutral + lines)
    sculpted = replace(survey, face=face)
    folding = folding_of(sculpted)
    assert (
        depths_at(FOREHEAD, sculpted, folding, **{key: 1})[0] < 0.25 * depths_at(FOREHEAD, survey, plain, **{key: 1})[0]
    )
    crows_feet = {"spot": (62, -3), "cheekSquint_L": 1, "eyeSquint_L": 1}
    assert depths_at(survey=sculpted, folding=folding, **crows_feet)[1] > 0.5


def test_a_dent_pales_and_a_whole_cheek_that_shifts_does_not():
    rig = rigged()[0]
    sites = blood_sites(rig)
    blood, points = Blood(rig, sites), rig.survey.face.neutral[rig.moved[sites]]
    apart = np.linalg.norm(points - points[np.linalg.norm(points - (0, -20, 45), axis=1).argmin()], axis=1)
    rest = np.zeros(len(rig.survey.face.key_names))
    dented, shifted = (blood.causes(rest, np.outer(4 * np.exp(-((apart / r) ** 2)), (0, 1, 0)))[0] for r in (9, 80))
    assert dented[apart.argmin()] > 0.9
    assert not dented[apart > 20].any()
    assert shifted[apart < 20].max() < 0.1


@pytest.mark.parametrize("rate", [24, 60])
def test_a_flush_builds_up_and_fades_in_seconds_and_pressure_acts_at_once(rate):
    effort, rest, pressure = np.array([[0.0], [1]]), np.zeros((2, 1)), np.ones((2, 1))
    flow = np.ravel(list(flows([effort] * (2 * rate) + [rest] * rate + [pressure], 1 / rate)))
    flushed = 1 - np.exp(-2 / 1.2)
    assert flow[[2 * rate - 1, -2, -1]] == pytest.approx([flushed, flushed * np.exp(-1 / 3.5), -1], abs=0.031)
