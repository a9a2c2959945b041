"""The wall between two heads, here balls that are cut off below as a head is at its neck."""

import numpy as np
import pytest

from muscle_rig.core.face.pose import Neighbour
from muscle_rig.core.geometry.surface import Surface, unit
from muscle_rig.core.physics.contact.heads import CENTRE
from muscle_rig.core.physics.contact.walls import Wall
from shapes import ball

RADIUS, OVERLAP = 60.0, 6.0
ACROSS = np.array([1.0, 0, 0])
APART = (2 * RADIUS - OVERLAP) * ACROSS


def head(place, give, lowest=-RADIUS):
    whole, frame = ball(CENTRE + place, RADIUS, rings=96), np.eye(4)
    frame[:3, 3] = place
    kept = (whole.vertices[whole.triangles, 2] >= CENTRE[2] + lowest).all(axis=1)
    return Neighbour(Surface(whole.vertices, whole.triangles[kept]), np.full(len(whole.vertices), give), frame)


def gaps(own, other, points):
    found = np.full(len(points), np.inf)
    met, distances, _ = Wall(own, other, margin=0).gaps(points, np.zeros_like(points))
    found[met] = distances
    return found


def test_each_takes_its_share_of_the_overlap_by_its_flesh():
    soft, firm = head(0 * APART, give=10.0), head(APART, give=5.0)
    tips = np.array([CENTRE + RADIUS * ACROSS, CENTRE + APART - RADIUS * ACROSS])
    assert gaps(soft, firm, tips)[0] == pytest.approx(-OVERLAP * 2 / 3, abs=0.1)
    assert gaps(firm, soft, tips)[1] == pytest.approx(-OVERLAP / 3, abs=0.1)


def test_flesh_beyond_a_heads_outline_is_stopped_only_by_the_other_head():
    cut, other = head(0 * APART, give=10.0, lowest=-30), head(APART, give=10.0)
    skin = CENTRE + RADIUS * unit(np.array([[1, 0, -0.7], [1, 0, -1], [1, 0.5, -1]]))
    assert (gaps(cut, other, skin) > 0).all()
    inside_the_other = skin * (-1, 1, 1) + APART + ACROSS
    assert (gaps(cut, other, inside_the_other) < 0).all()
