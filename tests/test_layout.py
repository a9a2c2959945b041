"""Imports point only one way. docs/architecture.md says what each floor and folder is for."""

import ast
from importlib.util import resolve_name
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1] / "muscle_rig"
# Each may import only those before it.
ORDERS = {
    "": "core differentiable scene operators ui __main__",
    "core": "arrays errors threads progress files frame_ranges packing formats json_file compiled geometry face "
    "registration anatomy physics history skin overlays cache farm bake capture footage fitting video engine transfer "
    "worker",
    "scene": "kernel_cache preferences session blender face data rig controls playback skin overlays "
    "scan capture sample transfer footage video standby simulation bake engine live properties handlers",
}


def imported(path):
    """Names within the package lack its own."""
    package = ".".join(path.relative_to(ROOT.parent).parts[:-1])
    tree = ast.parse(path.read_text("utf-8"))
    for_hints = [node for node in tree.body if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"]
    for node in (node for top in tree.body if top not in for_hints for node in ast.walk(top)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}".removeprefix("muscle_rig.") for alias in node.names)


def within(floor):
    """Each module under it and each name that it imports, both as paths from there."""
    for path in (ROOT / floor).rglob("*.py"):
        for name in imported(path):
            yield path.relative_to(ROOT / floor).with_suffix("").parts, name.split(".")


@pytest.mark.parametrize("floor", ORDERS)
def test_imports_point_down(floor):
    order = ORDERS[floor].split()
    assert {path.relative_to(ROOT / floor).parts[0].removesuffix(".py") for path in (ROOT / floor).rglob("*.py")} == {
        "__init__",
        *order,
    }
    pairs = [(module, name[bool(floor)]) for module, name in within(floor) if name[0] in ([floor] if floor else order)]
    upward = [(own, other) for own, other in pairs if own[0] in order and order.index(other) > order.index(own[0])]
    assert pairs and upward == []


def test_the_core_needs_no_blender():
    blenders = {"bpy", "bpy_extras", "bmesh", "mathutils", "gpu", "blf"}
    assert [module for module, name in within("core") if name[0] in blenders] == []


def test_no_operator_imports_another():
    """They share the one base, and the base of their own feature."""
    pairs = [(module, name[1:]) for module, name in within("operators") if name[0] == "operators"]
    assert pairs and [(own, name) for own, name in pairs if name[0] != "base" and name[:2] != [own[0], "base"]] == []
