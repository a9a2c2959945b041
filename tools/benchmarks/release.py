"""Figures of the first release, measured in the same run as today's. It needs the repository's history."""

import json
import os
import subprocess
import sys
import tarfile
from io import BytesIO
from pathlib import Path

from tools import shared_data

COMMIT = "1cd508b"
_ROOT = Path(__file__).resolve().parents[2]
_TREE = _ROOT / "build" / COMMIT  # kept, so that its kernels are compiled once


def figures_at_release(name: str, *arguments: str) -> dict[str, float]:
    """Run `at_release/NAME.py` on that commit's code. Its first argument is the data's folder; it prints JSON last."""
    if not _TREE.exists():
        archive = subprocess.run(["git", "archive", COMMIT], cwd=_ROOT, capture_output=True, check=True).stdout
        with tarfile.open(fileobj=BytesIO(archive)) as files:
            files.extractall(_TREE, filter="data")
    script = Path(__file__).with_name("at_release") / f"{name}.py"
    command = [sys.executable, "-P", str(script), str(shared_data.DATA), *arguments]
    printed = subprocess.check_output(command, cwd=_TREE, env=os.environ | {"PYTHONPATH": str(_TREE)}, text=True)
    return dict(json.loads(next(line for line in reversed(printed.splitlines()) if line.startswith("{"))))
