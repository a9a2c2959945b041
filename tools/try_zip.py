"""Build the Linux zips, install each into a clean Blender, and run the main job from it.

Each Blender is the bpy module with its NumPy and what else it requires itself, so our libraries must come from the zip.
"""

import os
import subprocess
import sys
import tempfile
from argparse import ArgumentParser
from functools import cache
from pathlib import Path

from tools import package
from tools.run import BLENDERS, DOWNLOADS, ROOT, find_python

TRIAL = ROOT / "tools" / "zips" / "trial"


def bare_python(version: str, *pins: str) -> Path:
    folder = DOWNLOADS / "bare" / "-".join(pins).replace("==", "-")
    python, stamp = folder / "bin" / "python", folder / "complete"
    if not stamp.exists():
        if not (base := find_python(version)):
            sys.exit(f"There is no python{version}, which {pins[0]} needs. Install it, or choose with --blender.")
        subprocess.check_call([base, "-m", "venv", "--clear", "--without-pip", folder])
        options = "--quiet", "--no-compile", "--only-binary=:all:"
        subprocess.check_call([sys.executable, "-m", "pip", f"--python={python}", "install", *options, *pins])
        stamp.touch()
    return python


@cache
def built(version: str) -> Path:
    return package.build("linux-x64", version, ROOT / "dist")


def passes(version: str, *pins: str) -> bool:
    """version: of Python. One process installs the zip, and the next uses it, as after a restart."""
    python, archive = bare_python(version, *pins), built(version)
    with tempfile.TemporaryDirectory(prefix="Zoë 雪 ") as home:
        variables = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "NUMBA"))}
        variables |= {"BLENDER_USER_RESOURCES": home, "BROWSER": "true"}
        steps = [TRIAL / "installing.py", archive], [TRIAL / "main_job.py"]
        return not any(
            subprocess.call([python, "-su", "-Xfaulthandler", *step], cwd=home, env=variables) for step in steps
        )


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--blender", choices=BLENDERS, nargs="+", default=BLENDERS)
    results = {blender: passes(*BLENDERS[blender]) for blender in parser.parse_args().blender}
    for blender, is_passed in results.items():
        print(f"Blender {blender}: {'passed' if is_passed else 'FAILED'}")
    sys.exit(not all(results.values()))
