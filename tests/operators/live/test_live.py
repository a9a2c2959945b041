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
from tools.event_loop import as_in_a_window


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


def test_in_a_window_a_drag_gets_quick_answers_and_a_rest_the_full_one(face):
    full, pucker = correction(face, PUCKER), keys_of(face)["mouthPucker"]
    face.data.shape_keys.animation_data_clear()
    ops.clear_frames()
    with as_in_a_window() as loop:
        face.muscle_rig.live, pucker.value = True, 0
        loop.until(lambda: live_offsets.is_shown(face))
        follower = session.followers[face.session_uid]
        for value in np.linspace(0.1, 1, 10):  # no timer runs, so the drag's own evaluations must show the answers
            while follower.answered != follower.asked:
                follower.step()
            pucker.value = value
            bpy.context.view_layer.update()
        assert "quick" in following.status(face).text
        assert size(correction(face) - full) < 0.5 * size(full)
        loop.until(lambda: "full" in following.status(face).text)
        assert size(correction(face) - full) < 0.06
