"""The differentiable renderer, against finite differences and against Cycles."""

import bpy
import numpy as np
from scipy.ndimage import binary_erosion, gaussian_filter
from scipy.spatial import ConvexHull

from muscle_rig.core.fitting.footage.light import harmonics
from muscle_rig.core.fitting.footage.renderer import Look, Render
from muscle_rig.core.fitting.footage.view import FRONTAL, View
from muscle_rig.core.geometry.alignment import similarity
from muscle_rig.core.geometry.surface import unit
from sample_scenes.objects import add_keyed_object

SIZE, FOCAL, DISTANCE = 64, 200.0, 400.0
VIEW = View(
    np.array([[FOCAL, 0, SIZE / 2], [0, FOCAL, SIZE / 2], [0, 0, 1]]),
    similarity(FRONTAL, np.zeros(3), np.array([0, 0, DISTANCE])),
    FRONTAL.T,
)


def egg(count=3000):
    """Convex, so that it casts no shadow on itself."""
    heights, turns = np.linspace(-1, 1, count), np.arange(count) * np.pi * (3 - np.sqrt(5))
    points = np.c_[np.sqrt(1 - heights**2)[:, None] * np.c_[np.cos(turns), np.sin(turns)], heights] * (45, 35, 55)
    triangles = ConvexHull(points).simplices.astype(np.int64)
    return points, np.where(np.linalg.det(points[triangles])[:, None] > 0, triangles, triangles[:, ::-1])


def test_the_derivatives_agree_with_finite_differences():
    random, (points, triangles) = np.random.default_rng(0), egg(300)
    light = np.r_[3, random.normal(0, 0.3, 8)]
    detail = 1 + gaussian_filter(random.normal(size=(SIZE, SIZE)), 3)
    look = Look(light, random.uniform(0.2, 0.8, points.shape), detail, VIEW.project(points)[0] + 0.37)
    derivatives = np.sin(points @ random.normal(0, 0.05, (3, 12))).reshape(-1, 3, 4).astype(np.float32)
    render = Render(points, triangles, VIEW, (SIZE, SIZE))
    jacobian = render.jacobian(look, derivatives, np.ones((SIZE, SIZE)))
    for derivative, exact in zip(np.moveaxis(derivatives, 2, 0), np.moveaxis(jacobian, 3, 0)):
        ahead, behind = (Render(points + h * derivative, triangles, VIEW, (SIZE, SIZE)) for h in (0.01, -0.01))
        same = (ahead.seen == behind.seen) & (render.seen >= 0)
        differences = (ahead.image(look) - behind.image(look))[same] / 0.02
        assert np.linalg.norm(differences - exact[same]) < 5e-3 * np.linalg.norm(differences)


def test_the_image_agrees_with_cycles_under_a_smooth_sky(scene, tmp_path):
    points, triangles = egg()
    albedo, brightest = np.array([0.7, 0.5, 0.3]), unit(np.array([0.5, -0.6, 0.6]))
    directions = unit(np.random.default_rng(0).normal(size=(100, 3)))
    sky = np.linalg.lstsq(harmonics(directions), (0.5 * directions @ brightest + 0.7) ** 2, rcond=None)[0]
    # Ramamoorthi and Hanrahan: a diffuse surface scales each band of the sky by these.
    light = sky * np.repeat([1, 2 / 3, 1 / 4], [1, 3, 5])
    render = Render(points, triangles, VIEW, (SIZE, SIZE))
    ours = render.image(Look(light, np.tile(albedo, (len(points), 1)), np.ones((2, 2)), np.zeros((len(points), 2))))

    paint(add_keyed_object("Egg", points / 1000, triangles.tolist(), {}), albedo)
    add_sky(scene, brightest)
    theirs = cycles(scene, tmp_path / "egg.exr")
    inside = binary_erosion(render.seen >= 0, iterations=2)
    assert np.ptp(theirs[inside, 0]) > 0.4
    assert np.linalg.norm((ours - theirs)[inside]) < 0.01 * np.linalg.norm(theirs[inside])


def paint(obj, albedo):
    material = bpy.data.materials.new("Matt")
    material.use_nodes = True
    nodes = material.node_tree.nodes
    matt = nodes.new("ShaderNodeBsdfDiffuse")
    matt.inputs["Color"].default_value = (*albedo, 1)
    material.node_tree.links.new(matt.outputs[0], nodes["Material Output"].inputs[0])
    obj.data.materials.append(material)


def add_sky(scene, brightest):
    """(0.5 d . brightest + 0.7)^2 in each direction d."""
    scene.world = bpy.data.worlds.new("Sky")
    scene.world.use_nodes = True
    nodes, links = scene.world.node_tree.nodes, scene.world.node_tree.links
    direction, dot, plus, square = (nodes.new(f"ShaderNode{k}") for k in ("TexCoord", "VectorMath", "Math", "Math"))
    dot.operation, dot.inputs[1].default_value = "DOT_PRODUCT", 0.5 * brightest
    plus.operation, plus.inputs[1].default_value = "ADD", 0.7
    square.operation, square.inputs[1].default_value = "POWER", 2
    links.new(direction.outputs["Generated"], dot.inputs[0])
    links.new(dot.outputs["Value"], plus.inputs[0])
    links.new(plus.outputs[0], square.inputs[0])
    links.new(square.outputs[0], nodes["Background"].inputs["Color"])


def cycles(scene, path):
    bpy.ops.object.camera_add(location=(0, -DISTANCE / 1000, 0), rotation=(np.pi / 2, 0, 0))
    scene.camera = bpy.context.object
    scene.camera.data.lens = scene.camera.data.sensor_width * FOCAL / SIZE
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 256, False
    scene.cycles.use_adaptive_sampling = False
    scene.render.resolution_x = scene.render.resolution_y = SIZE
    scene.render.image_settings.file_format, scene.render.filepath = "OPEN_EXR", str(path)
    bpy.ops.render.render(write_still=True)
    return np.reshape(bpy.data.images.load(str(path)).pixels, (SIZE, SIZE, 4))[::-1, :, :3]
