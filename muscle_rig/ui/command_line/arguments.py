"""What the command line accepts."""

import re
from argparse import ArgumentParser, ArgumentTypeError, RawDescriptionHelpFormatter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...scene.properties import QUALITIES

DONE, FAILED, MISUSED, FLAWED = range(4)
_EXIT_CODES = f"""exit codes:
  {DONE}  done
  {FAILED}  failed, and the .blend was not saved
  {MISUSED}  wrong arguments
  {FLAWED}  done and saved, but some frames are missing or did not settle"""
_MODELS = ("SIMULATION", "BLENDSHAPES")


def make_parser(program: str) -> ArgumentParser:
    layout: dict[str, Any] = {"epilog": _EXIT_CODES, "formatter_class": RawDescriptionHelpFormatter}
    parser = ArgumentParser(program, description="Muscles and flesh for a shape-key face.", **layout)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)

    def command(name: str, purpose: str, frames: bool = False, saves: bool = True) -> ArgumentParser:
        sub = commands.add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.", **layout)
        sub.set_defaults(saves=saves, output=None, frames=None, cache=None, characters=None, allow_unsettled=False)
        sub.add_argument("blend", nargs="?", type=_path, help="the .blend, unless Blender has opened it")
        sub.add_argument("--object", metavar="NAME", help="the face, if there are several")
        sub.add_argument("--scripts", choices=("off", "on"), default="off", help="run the .blend's own Python")
        sub.add_argument(
            "--set", **_PAIRS, help="an argument of the operator, or a property of the face such as video.mirror"
        )
        if frames:
            sub.add_argument("--frames", type=_frames, metavar="FIRST-LAST", help="default: the scene's")
        if saves:
            sub.add_argument("--output", type=_path, metavar="BLEND", help="where to save; it may be the same file")
        return sub

    build = command("build", "give the face bones, flesh and muscles, and precompute")
    _choice(build, "--quality", [name for name, *_ in QUALITIES])

    capture = command("import-capture", "keyframe the face from a capture file")
    capture.add_argument("--file", type=_path, required=True, metavar="FILE")
    capture.add_argument("--gain", **_PAIRS, help="multiply one channel")

    video = command("capture-video", "keyframe the face from a video of an actor")
    video.add_argument("--file", type=_path, required=True, metavar="VIDEO")
    video.add_argument("--landmarks", type=_path, metavar="MODEL", help="default: the one that was downloaded")

    simulate = command("simulate", "solve frames", frames=True)
    simulate.add_argument("--cache", type=_path, metavar="FOLDER", help="write each frame here; skip finished ones")
    load = command("load-cache", "play the frames of a cache folder, and solve none", frames=True)
    for sub in (simulate, load):
        sub.add_argument("--allow-unsettled", action="store_true", help=f"exit with {DONE} if frames did not settle")
    job = command("farm-job", "write a job for a farm into a cache folder", frames=True, saves=False)
    job.add_argument("--chunk-size", type=int, metavar="FRAMES")
    _choice(job, "--farm", ("OPENJD", "FLAMENCO"))
    for sub in (simulate, load, job):
        sub.add_argument("--characters", type=str.upper, choices=("ONE", "ALL"), help="ALL: each against the others")
    for sub in (load, job):
        sub.add_argument("--cache", type=_path, metavar="FOLDER", help="default: the face's Cache Folder")

    scan = command("fit-scan", "pose the face as a scan", frames=True)
    scan.add_argument("--target", metavar="NAME", help="the scan's object; default: the face's own setting")
    _choice(scan, "--model", _MODELS)
    _choice(scan, "--match", ("AUTO", "INDEX", "SURFACE"))

    plate = command("fit-plate", "keyframe the face from the camera's footage", frames=True)
    curves = plate.add_mutually_exclusive_group()
    curves.add_argument("--curves", type=_path, metavar="JSON", help="first import these roto curves")
    curves.add_argument("--detect", type=_path, metavar="MODEL", help="first detect them with this landmark model")
    plate.add_argument("--calibrate", type=int, metavar="FRAME", help="then calibrate on this frame")
    _choice(plate, "--model", _MODELS)

    transfer = command("transfer", "give the face the shape keys of another")
    transfer.add_argument("--source", required=True, metavar="NAME")

    bake = command("bake", "turn the correction into ordinary shape keys")
    _choice(bake, "--mode", ("CORRECTIVES", "ANIMATION"), required=True)

    activations = command("activations", "write the muscles' activations to a table", frames=True, saves=False)
    activations.add_argument("--file", type=_path, required=True, metavar="CSV")
    return parser


def with_values_joined(argv: Sequence[str]) -> list[str]:
    """argparse would take the -3-0 of `--frames -3-0` for another option."""
    joined: list[str] = []
    for word in argv:
        if joined and re.fullmatch(r"--[\w-]+", joined[-1]) and re.match(r"-\d", word):
            joined[-1] += f"={word}"
        else:
            joined.append(word)
    return joined


def _choice(parser: ArgumentParser, option: str, choices: Any, required: bool = False) -> None:
    parser.add_argument(option, type=str.upper, choices=choices, required=required)


def _path(text: str) -> Path:
    if not text:
        raise ArgumentTypeError("the path is empty")
    return Path(text).absolute()


def _frames(text: str) -> range:
    match = re.fullmatch(r"(-?\d{1,7})(?:-(-?\d{1,7}))?", text.strip())
    if not match or not (frames := range(int(match[1]), int(match[2] or match[1]) + 1)):
        raise ArgumentTypeError(f'"{text}" is not a range of frames, such as 1-250')
    return frames


def _pair(text: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    if not name:
        raise ArgumentTypeError(f'"{text}" is not NAME=VALUE')
    return name, value


_PAIRS: dict[str, Any] = {"type": _pair, "action": "append", "default": [], "metavar": "NAME=VALUE"}
