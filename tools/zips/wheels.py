"""Fetch wheels by their file names, and name them so that every Blender installs them."""

import subprocess
import sys
from pathlib import Path

from tools.run import DOWNLOADS

FOLDER = DOWNLOADS / "wheels"


def fetched(wheel: str, python: str) -> Path:
    if not (path := FOLDER / wheel).exists():
        name, version, *_, platforms = path.stem.split("-")
        options = ["--quiet", "--no-deps", "--only-binary=:all:", f"--python-version={python}", f"--dest={FOLDER}"]
        options += [f"--platform={platform}" for platform in platforms.split(".")]
        if subprocess.call([sys.executable, "-m", "pip", "download", *options, f"{name}=={version}"]):
            sys.exit(f"{wheel} could not be downloaded: pip says why above.")
        if not path.exists():
            sys.exit(f"pip gave another wheel than {wheel}. See {FOLDER}, and correct tools/zips/targets.toml.")
    return path


def name_in_zip(wheel: str, python: str) -> str:
    """Blender 4.3.0 skips a wheel of the stable ABI that names an older Python, as psutil's cp36-abi3 does."""
    *release, _, abi, platform = wheel.split("-")
    return "-".join([*release, f"cp{python.replace('.', '')}", abi, platform]) if abi == "abi3" else wheel
