import numpy as np
from scipy.spatial import KDTree

import heads
from muscle_rig.core.face.sample_head import PARTS, read_head
from sample_scenes import studio
from sample_scenes.objects import animate
from sample_scenes.sample_face import LIPS, add_sample_face


def test_head_has_every_part_and_no_key_moves_its_cut():
    head = read_head()
    assert len(head.keys) == 52
    assert set(head.parts) == set(range(len(PARTS)))
    skin = head.quads[head.parts == PARTS.index("skin")]
    edges = set(zip(skin.ravel(), np.roll(skin, 1, 1).ravel()))
    cut = [a for a, b in edges if (b, a) not in edges]
    assert head.vertices[cut, 2].max() < -0.1
    assert not any(key[cut].any() for key in head.keys.values())


def test_keys_are_those_of_the_separately_packed_body():
    head, body = read_head(), heads.makehuman()
    crown = body.neutral[:, 2].argmax()
    shift = body.neutral[crown] - head.vertices[head.vertices[:, 2].argmax()]
    distances, twins = KDTree(body.neutral).query(head.vertices + shift)
    uncut = head.vertices[:, 2] > -0.1
    assert distances[uncut].max() < 1e-6
    for name, key in head.keys.items():
        np.testing.assert_allclose(key[uncut], body.key(body.key_names.index(name))[twins[uncut]], atol=1e-6)


def test_studio_renders_the_frames_asked_for(scene):
    animate(add_sample_face(), {1: {}, 2: {"jawOpen": 1.0}, 3: {}})
    studio.set_stage(pixels=48, samples=2)
    scene.cycles.use_denoising = False
    shut, gaping, shut_again = (np.asarray(picture, float) for picture in studio.render(LIPS, (1, 2, 3)))
    assert abs(shut - shut_again).mean() < 1
    assert abs(shut - gaping).mean() > 10
