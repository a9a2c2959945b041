"""Film the sample face as if it were an actor, and write the roto curves that an artist would have traced."""

import json
from pathlib import Path

import bpy
import numpy as np
from scipy.sparse import vstack

from muscle_rig.core.arrays import Floats
from muscle_rig.core.fitting.footage.outlines import find_outlines
from muscle_rig.core.fitting.footage.patch import find_patch
from muscle_rig.core.geometry.alignment import transformed
from muscle_rig.scene.blender.meshes import vertices
from muscle_rig.scene.footage.plate import Plate
from muscle_rig.scene.rig.rigged import load_rigged

from .studio import Shot, aim, render, set_stage

SIZE = 720, 540
SHOT = Shot(target=(0, 0.02, -0.025), width=0.36)
TRACING_ERROR = 0.5  # pixels


def set_shot(face: bpy.types.Object) -> None:
    """A grainy picture with motion blur, of skin that is mottled and a little glossy."""
    scene = bpy.context.scene
    set_stage(samples=8)
    aim(SHOT)
    scene.render.resolution_x, scene.render.resolution_y = SIZE
    scene.render.use_motion_blur = scene.render.use_persistent_data = True
    scene.cycles.use_denoising, scene.cycles.use_animated_seed, scene.cycles.max_bounces = False, True, 2
    face.modifiers["Subdivision"].render_levels = 1

    tree = face.data.materials["Skin"].node_tree
    colour = tree.nodes["Principled BSDF"].inputs["Base Color"]
    noise, mix = tree.nodes.new("ShaderNodeTexNoise"), tree.nodes.new("ShaderNodeMixRGB")
    noise.inputs["Scale"].default_value, mix.blend_type = 30, "OVERLAY"
    tree.links.new(colour.links[0].from_socket, mix.inputs[1])
    tree.links.new(noise.outputs[0], mix.inputs[2])
    tree.links.new(mix.outputs[0], colour)


def film(folder: Path) -> None:
    """Render the frames that the folder lacks, and give them to the camera as its plate."""
    scene = bpy.context.scene
    folder.mkdir(parents=True, exist_ok=True)
    for frame in range(1, scene.frame_end + 1):
        if not (path := folder / f"plate_{frame:04}.png").exists():
            render(SHOT, [frame])[0].save(path)
    background = scene.camera.data.background_images.new()
    background.image = bpy.data.images.load(str(folder / "plate_0001.png"))
    background.image.source = "SEQUENCE"
    background.image_user.frame_start, background.image_user.frame_duration = 1, scene.frame_end
    scene.camera.data.show_background_images = True


def shown_vertices(face: bpy.types.Object) -> Floats:
    """Before subdivision, in the world, at each of the scene's frames: (F, V, 3)."""
    scene, frames = bpy.context.scene, []
    face.modifiers["Subdivision"].show_viewport = False
    for frame in range(1, scene.frame_end + 1):
        scene.frame_set(frame)
        shown = face.evaluated_get(bpy.context.evaluated_depsgraph_get())
        frames.append(transformed(np.array(shown.matrix_world), vertices(shown.data)))
    face.modifiers["Subdivision"].show_viewport = True
    return np.array(frames)


def write_curves(path: Path, face: bpy.types.Object, truth: Floats) -> None:
    """Twelve points around each eye and lip. truth: as from `shown_vertices`."""
    survey, camera = load_rigged(face).built.rig.survey, Plate(bpy.context.scene).camera()
    patch, random = find_patch(survey), np.random.default_rng(0)
    skins = truth[:, np.unique(survey.welded, return_index=True)[1][patch.vertices]]
    frames: dict[int, dict[str, list]] = {frame: {} for frame in range(1, len(truth) + 1)}
    for name, (upper, lower) in find_outlines(survey, patch).items():
        columns = np.linspace(0, upper.line.shape[0] - 1, 7).astype(int)
        spots = vstack([upper.line[columns], lower.line[columns[-2:0:-1]]])
        for curves, skin in zip(frames.values(), skins):
            curves[name] = random.normal(camera.project(spots @ skin), TRACING_ERROR).round(2).tolist()
    path.write_text(json.dumps({"width": SIZE[0], "height": SIZE[1], "frames": frames}))
