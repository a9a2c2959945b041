import bpy
import numpy as np
import psutil

from characters import keys_of
from muscle_rig.scene.live import following
from muscle_rig.scene.playback import live_offsets
from muscle_rig.scene.session import session
from operators.shots import MIX, PUCKER, VISIBLE, correction, exaggerate, ops, size
from sample_scenes import studio
from sample_scenes.sample_face import LIPS


def test_a_render_gets_the_converged_result(face):
    studio.set_stage(pixels=64, samples=2)
    bpy.context.scene.cycles.use_denoising = False

    def rendered():
        return np.array([np.asarray(picture, float) for picture in studio.render(LIPS, (PUCKER, MIX))])

    simulated = rendered()
    ops.clear_frames()
    plain = rendered()
    face.muscle_rig.live = True
    with session.unwatched():  # so that it is the render that must ask
        bpy.context.scene.frame_set(PUCKER)
    bpy.ops.render.render()
    assert size(1000 * live_offsets.read(face)) > VISIBLE
    assert np.abs(rendered() - simulated).mean() < 0.1 * np.abs(plain - simulated).mean()


def test_it_follows_edits_names_what_stops_it_and_ends_its_worker(skin):
    workers = len(psutil.Process().children())
    skin.muscle_rig.live = True
    exaggerate(skin, "mouthPucker")
    shown = correction(skin, PUCKER)
    assert len(psutil.Process().children()) == workers + 1
    ops.simulate()
    assert size(shown) > VISIBLE and size(correction(skin, PUCKER) - shown) < 0.06

    keys_of(skin)[0].data[0].co.x += 0.01
    skin.data.update()
    assert size(correction(skin, PUCKER)) == 0
    assert "Build again" in following.status(skin).text and len(psutil.Process().children()) == workers
