from types import SimpleNamespace

import numpy as np
import pytest
from scipy.sparse import eye_array

from muscle_rig.core.physics.contact.penalty import Penalty
from muscle_rig.core.physics.energies.load import Load
from muscle_rig.core.physics.settling import settling
from muscle_rig.core.physics.solvers.lbfgs import Lbfgs

NODES, TOLERANCE = 4, 0.05
UP, IDENTITY = np.tile([0.0, 0, 1], (NODES, 1)), eye_array(NODES, format="csr", dtype=np.float32)


def springs(stiffness):
    return Penalty(IDENTITY, UP, np.zeros(NODES), *np.full((2, NODES), float(stiffness)), np.zeros(NODES))


@pytest.mark.parametrize("edge", [0.6, 0.75, 0.9])
def test_flesh_whose_contact_jumps_at_an_edge_settles_on_the_edge(edge):
    """Free, it goes to 1; held, to 0.5; and it is held only beyond the edge."""
    contact = SimpleNamespace(penalty=lambda u, *_: springs(u[0, 2] > edge))
    terms, start = [springs(1), Load(UP.astype(np.float32))], np.zeros((NODES, 3), np.float32)
    *_, (u, converged) = settling(Lbfgs(IDENTITY.astype(float)), terms, contact, start, IDENTITY, TOLERANCE)
    assert converged and u[0, 2] == pytest.approx(edge, abs=TOLERANCE)
