"""Every name that a script or a command line can use."""

import inspect

import bpy

from muscle_rig import differentiable
from muscle_rig.ui.command_line.arguments import make_parser


def offered():
    names = {f"differentiable.{name}" for name in differentiable.__all__}
    for kind in (differentiable.DifferentiableFace, differentiable.Equilibrium):
        for name, member in vars(kind).items():
            if isinstance(member, property):
                names.add(f"{kind.__name__}.{name}")
            elif not name.startswith("_") or member is differentiable.DifferentiableFace.__init__:
                names.add(f"{kind.__name__}.{name}: {' '.join(inspect.signature(member).parameters)}")
    for owner in ("Object", "Camera"):
        struct = getattr(bpy.types, owner).bl_rna.properties["muscle_rig"].fixed_type
        names |= {_line(owner, struct), *_nested(owner, struct)}
    for name in dir(bpy.ops.muscle_rig):
        operator = getattr(bpy.ops.muscle_rig, name)
        if "INTERNAL" not in operator.bl_options or name == "remove_part":
            names.add(_line(f"ops.{name}", operator.get_rna_type()))
    [commands] = make_parser("")._subparsers._group_actions
    names |= {f"command {name}: {' '.join(parser._option_string_actions)}" for name, parser in commands.choices.items()}
    return sorted(names)


def members(lines):
    """Each line's owner, alone and with each of its words."""
    pairs = [line.partition(":")[::2] for line in lines]
    return {(owner, word) for owner, words in pairs for word in ("", *words.split())}


def _line(owner, struct):
    public = [own for own in struct.properties if own.is_runtime and not own.is_hidden]
    choices = [f"{own.identifier}={item.identifier}" for own in public for item in getattr(own, "enum_items", ())]
    return f"{owner}: {' '.join([own.identifier for own in public] + choices)}".strip()


def _nested(owner, struct):
    for own in struct.properties:
        inner = getattr(own, "fixed_type", None)
        if own.is_runtime and inner and inner.base.identifier == "PropertyGroup" and own.identifier != "members":
            yield _line(f"{owner}.{own.identifier}", inner)
            yield from _nested(f"{owner}.{own.identifier}", inner)
