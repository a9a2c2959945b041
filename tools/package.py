"""Build and validate the extension's zips: those of tools/zips/targets.toml."""

import json
import shutil
import subprocess
import sys
import tempfile
import tomllib
from argparse import ArgumentParser
from importlib.util import find_spec
from pathlib import Path

from tools.run import ROOT
from tools.zips import licences, manual
from tools.zips.targets import TARGETS, Target
from tools.zips.wheels import fetched, name_in_zip

MANIFEST = (ROOT / "blender_manifest.toml").read_text("utf-8")
MOST_BYTES = 200_000_000
_BLENDER_BELOW = {"3.11": "5.1.0"}


def blender_ext(*arguments: str | Path) -> None:
    """Blender's own packager, which the bpy module carries."""
    bpy = find_spec("bpy")
    assert bpy and bpy.origin
    script = next(Path(bpy.origin).parent.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))
    subprocess.check_call([sys.executable, script, *arguments])


def manifest(target: Target) -> str:
    own = {
        "platforms": [target.platform],
        "wheels": [f"./wheels/{name_in_zip(wheel, target.python)}" for wheel in target.wheels],
        "blender_version_max": target.blender_below or _BLENDER_BELOW.get(target.python),
    }
    return "".join(f"{key} = {json.dumps(value)}\n" for key, value in own.items() if value) + MANIFEST


def stage(target: Target, folder: Path) -> None:
    if flaws := list(target.flaws()):
        sys.exit(f"Correct {target} in tools/zips/targets.toml. {' '.join(flaws)}")
    wheels = [fetched(wheel, target.python) for wheel in target.wheels]
    shutil.copytree(ROOT / "muscle_rig", folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "LICENSE", folder)
    (folder / "blender_manifest.toml").write_text(manifest(target), "utf-8")
    (folder / "wheels").mkdir()
    for wheel in wheels:
        shutil.copy(wheel, folder / "wheels" / name_in_zip(wheel.name, target.python))
    licences.write(folder / "licences", wheels, fetched(licences.TEXTS, target.python))
    manual.write(ROOT, folder / "manual", "[Licences](../licences/index.html)")
    for link in (*manual.broken_links(folder / "manual"), *manual.broken_links(folder / "licences")):
        print(f"Warning: {link}", file=sys.stderr)


def zip_path(platform: str, python: str, folder: Path) -> Path:
    return folder / f"muscle_rig-{tomllib.loads(MANIFEST)['version']}-{platform}-python{python}.zip"


def build(platform: str, python: str, folder: Path) -> Path:
    [target] = (own for own in TARGETS if (own.platform, own.python) == (platform, python))
    result = zip_path(platform, python, folder)
    with tempfile.TemporaryDirectory() as name:
        stage(target, Path(name, "stage"))
        folder.mkdir(exist_ok=True)
        blender_ext("build", "--source-dir", Path(name, "stage"), "--output-filepath", result)
    blender_ext("validate", result)
    if result.stat().st_size > MOST_BYTES:
        sys.exit(f"{result} is larger than Blender's limit of {MOST_BYTES // 10**6} MB.")
    return result


if __name__ == "__main__":
    platforms, pythons = sorted({own.platform for own in TARGETS}), sorted({own.python for own in TARGETS})
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--platform", choices=platforms, nargs="+", default=platforms)
    parser.add_argument("--python", choices=pythons, nargs="+", default=pythons)
    asked = parser.parse_args()
    if not (chosen := [own for own in TARGETS if own.platform in asked.platform and own.python in asked.python]):
        parser.error(f"there is no such zip, only {', '.join(map(str, TARGETS))}")
    for own in chosen:
        build(own.platform, own.python, ROOT / "dist")
