"""Build and validate the extension's zips, one for each platform and each of Blender's Pythons."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import tomllib
from argparse import ArgumentParser
from importlib.util import find_spec
from itertools import product
from pathlib import Path

from tools.run import DOWNLOADS, REQUIREMENTS, ROOT

PLATFORMS = {
    "linux-x64": [f"manylinux_2_{minor}_x86_64" for minor in range(17, 29)] + ["manylinux2014_x86_64"],
    "windows-x64": ["win_amd64"],
    "macos-arm64": ["macosx_15_0_arm64"],  # which takes in older systems' wheels
}
PYTHONS = {"3.11": 'blender_version_max = "5.1.0"\n', "3.13": ""}
MOST_BYTES = 200_000_000


def bundled(python: str) -> list[str]:
    """The add-on's dependencies at their pins, but for NumPy, which is Blender's. None needs another to load."""
    dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    names = {dependency.partition(">")[0] for dependency in dependencies}
    pins = re.findall(r'^([\w-]+)(==[\w.]+)(?:; python_version == "(.+)")?$', REQUIREMENTS.read_text(), re.MULTILINE)
    return [name + version for name, version, only in pins if name in names and only in ("", python)]


def wheels(platform: str, python: str) -> list[Path]:
    folder = DOWNLOADS / "wheels" / f"{platform}-{python}"
    shutil.rmtree(folder, ignore_errors=True)
    options = ["--quiet", "--no-deps", "--only-binary=:all:", f"--python-version={python}", f"--dest={folder}"]
    tags = [f"--platform={tag}" for tag in PLATFORMS[platform]]
    subprocess.check_call([sys.executable, "-m", "pip", "download", *options, *tags, *bundled(python)])
    return sorted(folder.iterdir())


def blender_ext(*arguments: str | Path) -> None:
    """Blender's own packager, which the bpy module carries."""
    bpy = find_spec("bpy")
    assert bpy and bpy.origin
    script = next(Path(bpy.origin).parent.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))
    subprocess.check_call([sys.executable, script, *arguments])


def build(platform: str, python: str, folder: Path) -> Path:
    manifest, files = (ROOT / "blender_manifest.toml").read_text(), wheels(platform, python)
    own = f"platforms = {json.dumps([platform])}\nwheels = {json.dumps([f'./wheels/{w.name}' for w in files])}\n"
    result = folder / f"muscle_rig-{tomllib.loads(manifest)['version']}-{platform}-python{python}.zip"
    with tempfile.TemporaryDirectory() as name:
        stage = shutil.copytree(ROOT / "muscle_rig", Path(name, "stage"), ignore=shutil.ignore_patterns("__pycache__"))
        shutil.copytree(files[0].parent, stage / "wheels")
        shutil.copy(ROOT / "LICENSE", stage)
        (stage / "blender_manifest.toml").write_text(own + PYTHONS[python] + manifest)
        folder.mkdir(exist_ok=True)
        blender_ext("build", "--source-dir", stage, "--output-filepath", result)
    blender_ext("validate", result)
    if result.stat().st_size > MOST_BYTES:
        sys.exit(f"{result} is larger than Blender's limit of {MOST_BYTES // 10**6} MB.")
    return result


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--platform", choices=PLATFORMS, nargs="+", default=PLATFORMS)
    parser.add_argument("--python", choices=PYTHONS, nargs="+", default=PYTHONS)
    asked = parser.parse_args()
    for platform, python in product(asked.platform, asked.python):
        build(platform, python, ROOT / "dist")
