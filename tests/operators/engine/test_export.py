"""Export for Engine, against what Blender itself shows. Lengths are in mm."""

import json
import shutil
from pathlib import Path
from urllib.parse import quote

import bpy
import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter, map_coordinates
from scipy.spatial import KDTree

from characters import JAW, keys_of, local
from muscle_rig.operators.engine.export import ExportForEngine
from muscle_rig.scene.blender.meshes import gather
from muscle_rig.scene.skin import shading
from muscle_rig.scene.skin.attributes import DEPTHS
from operators.engine.browser import needs_browser, visit
from operators.shots import POSES, evaluated, ops, reopen, save, snapshot
from sample_scenes.before_and_after import empty_scene_with_add_on
from tools.event_loop import press

NAME, CODE = "a #1 100% 'é'", '</script><b>"${x}'
UNSEEN = {"browInnerUp": 0.9, "mouthSmileLeft": 0.7, "mouthSmileRight": 0.5, "jawOpen": 0.15, "eyeBlinkLeft": 0.3}
PIXELS, WIDTH, HEIGHT = 320, 0.16, -0.02


def unwrap(obj, halves=None):
    """Round the head's upright axis, with teeth and eyes on top of the skin. halves: maps each side's UVs."""
    mesh = obj.data
    x, y, z = local(obj)[gather(mesh.loops, "vertex_index", np.int32)].T
    sides = np.repeat(np.sign(x.reshape(-1, 3).sum(axis=1)), 3)
    uvs = np.c_[np.arctan2(np.abs(x), 0.06 - y) / 3.3, (z + 0.2) / 0.35]
    uvs = halves(uvs, sides[:, None] > 0) if halves else np.c_[0.5 + sides * uvs[:, 0] / 2, uvs[:, 1]]
    (mesh.uv_layers.active or mesh.uv_layers.new()).uv.foreach_set("vector", (0.98 * uvs + 0.01).ravel())


def in_two_tiles(uvs, is_left):
    """One half is mirrored, and the other turned as well."""
    return np.where(is_left, uvs, uvs[:, ::-1] * (-1, 1) + (2, 1.03))


@pytest.fixture(scope="module")
def baked(files, tmp_path_factory):
    """A face with UVs, wrinkles in its material and correctives. One key is named like code."""
    with empty_scene_with_add_on():
        face = reopen(files / "simulated.blend")
        keys_of(face)["mouthPucker"].name = CODE
        unwrap(face, in_two_tiles)
        face.muscle_rig.wrinkles, face.muscle_rig.age = 1, 50
        ops.add_wrinkle_bump()
        ops.bake(mode="CORRECTIVES", most_keys=12, samples=50)
        return save(tmp_path_factory.mktemp("engine") / "baked.blend")


@pytest.fixture(scope="module")
def exported(baked):
    """The folder, and the rules."""
    with empty_scene_with_add_on():
        reopen(baked)
        before, folder = snapshot(), baked.parent / "new" / "folder"
        ops.export_for_engine(filepath=str(folder / NAME), size=1024, green="DIRECTX")
        assert snapshot() == before
    return folder, json.loads((folder / f"{NAME}.engine.json").read_text("utf-8"))


def pose(face, values):
    face.data.shape_keys.animation_data.action = None
    for key in keys_of(face)[1:]:
        key.value = values.get(key.name, 0)
    bpy.context.view_layer.update()


def mask_weights(rules, values):
    inputs = [values.get(source["key"], 0) for source in rules["inputs"]]
    masks = rules["wrinkles"]["masks"]
    return np.clip([mask["offset"] + sum(inputs[i] * weight for i, weight in mask["terms"]) for mask in masks], 0, 1)


def gltf_outline(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + int.from_bytes(data[12:16], "little")])


def rendered_normals(face, folder):
    """By Cycles, from the front, in the camera's space; rows go up."""
    scene, tree = bpy.context.scene, face.active_material.node_tree
    glow, shift = tree.nodes.new("ShaderNodeEmission"), tree.nodes.new("ShaderNodeVectorMath")
    shift.inputs[1].default_value = 1, 1, 1
    tree.links.new(next(shading.groups_of(face)).outputs["Normal"], shift.inputs[0])
    tree.links.new(shift.outputs[0], glow.inputs[0])
    tree.links.new(glow.outputs[0], tree.get_output_node("ALL").inputs[0])
    camera = scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    camera.data.type, camera.data.ortho_scale = "ORTHO", WIDTH
    camera.location, camera.rotation_euler = (0, -0.5, HEIGHT), (np.pi / 2, 0, 0)
    scene.collection.objects.link(camera)
    scene.render.engine, scene.render.resolution_x, scene.render.resolution_y = "CYCLES", PIXELS, PIXELS
    scene.cycles.samples, scene.cycles.use_denoising, scene.cycles.filter_width = 4, False, 0.5
    scene.render.filepath, scene.render.image_settings.file_format = str(folder / "normals.exr"), "OPEN_EXR"
    bpy.ops.render.render(write_still=True)
    pixels = np.reshape(bpy.data.images.load(scene.render.filepath).pixels, (PIXELS, PIXELS, 4))
    return (pixels[..., [0, 2, 1]] - 1) * (1, 1, -1)


def furthest(found, expected):
    """Exporters split and renumber vertices, so they are paired in the first pose."""
    pairs = KDTree(expected[0]).query(found[0])[1]
    return np.linalg.norm(found - np.array(expected)[:, pairs], axis=2).max()


@needs_browser
def test_a_browser_shows_what_blender_does(baked, exported, scene, tmp_path):
    folder, rules = shutil.copytree(exported[0], tmp_path / "served"), exported[1]
    poses = [dict.fromkeys([CODE, *UNSEEN], 0) | values for values in ({}, {CODE: 0.8, "jawOpen": 0.3}, UNSEEN)]
    (folder / "misled.json").write_text(json.dumps(rules | {"wrinkles": rules["wrinkles"] | {"green": "OPENGL"}}))
    job = {"rules": quote(f"{NAME}.engine.json"), "misled": "misled.json", "page": quote(f"{NAME}.player.html")}
    job |= {"object": "Face", "poses": poses, "seconds": [0, 1 / 24, 2 / 24], "pixels": PIXELS}
    (folder / "job.json").write_text(json.dumps(job | {"width": WIDTH, "height": HEIGHT}))
    answer = visit(folder, Path(shutil.copy(Path(__file__).with_name("measure.html"), folder)).name)
    assert "error" not in answer, answer["error"]
    assert CODE in answer["labels"]

    face, played, posed = reopen(baked), [], []
    face.muscle_rig.wrinkles = 0
    for frame in (1, 2, 3):
        bpy.context.scene.frame_set(frame)
        played.append(evaluated(face))
    for values, seen in zip(poses, answer["posed"]):
        pose(face, values)
        posed.append(evaluated(face))
        np.testing.assert_allclose(seen["weights"], mask_weights(rules, values), atol=1e-5)
    assert max(key.value for key in keys_of(face) if "corrective" in key.name) > 0.05
    for seen, expected in (([own["positions"] for own in answer["posed"]], posed), (answer["played"], played)):
        apart = furthest(1000 * np.array(seen)[..., [0, 2, 1]] * (1, -1, 1), expected)
        print(f"Vertices: {apart:.4f} mm")
        assert apart < 0.01

    smooth = rendered_normals(face, tmp_path)
    face.muscle_rig.wrinkles = 1
    shown = {name: np.reshape(own, (PIXELS, PIXELS, 4))[..., :3] / 127.5 - 1 for name, own in answer["normals"].items()}
    facing = (smooth[..., 2] > 0.6) & (np.linalg.norm(shown["smooth"] - smooth, axis=2) < 0.1)
    assert facing.mean() > 0.3

    def lines(change):
        return gaussian_filter(change * facing[..., None], (0.7, 0.7, 0))

    truth = lines(rendered_normals(face, tmp_path) - smooth)
    right, wrong = (
        np.linalg.norm(lines(shown[name] - shown["smooth"]) - truth) / np.linalg.norm(truth)
        for name in ("wrinkled", "misled")
    )
    print(f"Normals are off by {right:.0%} of what wrinkles do to them; with the wrong green, by {wrong:.0%}")
    assert np.abs(truth).max() > 0.1 and right < 0.3 and wrong > 1


@pytest.mark.parametrize(("values", "most"), [({}, 0.1), (UNSEEN, 0.25)])
def test_the_masks_and_their_rules_give_the_depths_on_blenders_mesh(baked, exported, scene, values, most):
    (folder, rules), face = exported, reopen(baked)
    pose(face, values)
    mesh = face.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    corners = gather(mesh.loops, "vertex_index", np.int32).reshape(-1, 3)
    truth = gather(mesh.attributes[DEPTHS].data, "vector", np.float32, 3)[corners].mean(axis=1)
    u, v = gather(mesh.uv_layers.active.uv, "vector", np.float32, 2).reshape(-1, 3, 2).mean(axis=1).T
    depths, slopes = np.zeros((2, *truth.shape))
    (sheet,) = rules["wrinkles"]["sheets"]
    assert [tile["udim"] for tile in sheet["tiles"]] == [1001, 1012]
    for tile in sheet["tiles"]:
        inside = (1001 + u // 1 + 10 * (v // 1) == tile["udim"]) & truth.any(axis=1)

        def read(name, channel, inside=inside):
            picture = np.array(Image.open(folder / name))[..., channel] / 255
            return map_coordinates(picture, np.array([1 - v % 1, u % 1])[:, inside] * len(picture) - 0.5, order=1)

        for mask, weight in zip(rules["wrinkles"]["masks"], mask_weights(rules, values)):
            value = read(tile["masks"][mask["picture"]], mask["channel"])
            depths[inside, mask["layer"]] += mask["strength"] * weight * value
        for layer, name in enumerate(tile["normal_maps"]):
            slopes[inside, layer] = np.hypot(read(name, 0) - 0.5, read(name, 1) - 0.5).clip(0.01) - 0.01
    missed = np.linalg.norm((depths.clip(0) - truth) * slopes) / np.linalg.norm(truth * slopes)
    print(f"{missed:.0%}")
    assert missed < most


def test_the_model_has_its_own_names_and_nothing_of_the_rig(exported):
    outline = gltf_outline(exported[0] / f"{NAME}.glb")
    assert [node["name"] for node in outline["nodes"]] == ["Face"] and "images" not in outline
    # The eyes share the skin's material and its UV space, so the wrinkles need a material of their own.
    assert sorted(material["name"] for material in outline["materials"]) == ["Skin", "Skin wrinkled"]
    assert all(own["pbrMetallicRoughness"]["baseColorFactor"][0] == pytest.approx(0.8) for own in outline["materials"])
    assert all("material" in primitive for primitive in outline["meshes"][0]["primitives"])
    assert not list(exported[0].glob(".*"))


def test_a_character_without_a_bake_gets_correctives_in_its_fbx_alone(skin, tmp_path, capfd):
    skin.muscle_rig.bake.most_keys, skin.muscle_rig.bake.samples = 8, 50
    armature = bpy.context.view_layer.objects.active = skin.parent
    for frame, armature.pose.bones[JAW].rotation_euler.x in ((1, 0), (4, 0.1)):
        armature.pose.bones[JAW].keyframe_insert("rotation_euler", frame=frame)
    bpy.context.scene.frame_set(2)
    bpy.ops.object.mode_set(mode="POSE")
    before = snapshot()
    ops.export_for_engine(filepath=str(tmp_path / "face.fbx"))
    assert snapshot() == before and armature.mode == "POSE"
    assert "no wrinkles, because Wrinkles is 0" in capfd.readouterr().out
    assert sorted(path.name for path in tmp_path.iterdir()) == ["face.engine.json", "face.fbx"]

    rules, plain = json.loads((tmp_path / "face.engine.json").read_text("utf-8")), []
    skin.muscle_rig.influence = 0
    for frame in POSES:
        bpy.context.scene.frame_set(frame)
        plain.append(evaluated(skin))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.fbx(filepath=str(tmp_path / "face.fbx"), anim_offset=0)
    assert set(rules["objects"]) < set(bpy.data.objects.keys()) and rules["wrinkles"] is None
    keys, imported = keys_of(bpy.data.objects["skin"]), []
    for frame in POSES:
        bpy.context.scene.frame_set(frame)
        inputs = [
            keys_of(bpy.data.objects[own["object"]])[own["key"]].value
            if "key" in own
            else own.get("frames", [own["rest"]] * 4)[frame - 1]
            for own in rules["inputs"]
        ]
        for rule in rules["correctives"]:
            sums = [own["offset"] + sum(inputs[i] * weight for i, weight in own["terms"]) for own in rule["factors"]]
            assert keys[rule["key"]].value == pytest.approx(min(1, np.clip(sums, 0, None).prod()), abs=1e-3)
        corrected = evaluated(bpy.data.objects["skin"])
        for rule in rules["correctives"]:
            keys[rule["key"]].value = 0
        imported.append(evaluated(bpy.data.objects["skin"]))
    assert furthest(np.array(imported), plain) < 0.05 and np.abs(corrected - imported[-1]).max() > 0.1


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda face: face.data.uv_layers.remove(face.data.uv_layers[0]), "has no UVs"),
        (lambda face: unwrap(face, lambda uvs, _: uvs), "overlap over (9.|100)%"),
        (lambda face: unwrap(face, lambda uvs, _: 0 * uvs), "have no area"),
    ],
)
def test_unusable_uvs_are_named_before_any_baking(baked, scene, tmp_path, spoil, message):
    spoil(reopen(baked))
    ops.clear_bake()
    before = snapshot()
    with pytest.raises(RuntimeError, match=message):
        ops.export_for_engine(filepath=str(tmp_path / "new" / "face.glb"))
    assert snapshot() == before and not list(tmp_path.iterdir())


def test_failure_and_escape_leave_the_scene_and_an_earlier_export(baked, scene, tmp_path, monkeypatch):
    unwrap(reopen(baked))
    (path := tmp_path / "face.glb").write_text("earlier")
    before = snapshot()
    outcome, _ = press(ExportForEngine, lambda progress: progress.task == "Fitting the masks", filepath=str(path))
    assert outcome == {"CANCELLED"}
    (tmp_path / "face.player.html").mkdir()
    with pytest.raises(RuntimeError, match="is a folder"):
        ops.export_for_engine(filepath=str(path), wrinkles=False)
    with pytest.raises(RuntimeError, match="cannot be written"):
        ops.export_for_engine(filepath=str(path / "face.glb"))
    monkeypatch.setattr("io_scene_gltf2.ExportGLTF2_Base.execute", lambda *_: 1 / 0)
    with pytest.raises(RuntimeError, match="exporter failed"):
        ops.export_for_engine(filepath=str(path), wrinkles=False)
    assert snapshot() == before and path.read_text() == "earlier" and len(list(tmp_path.iterdir())) == 2
