"""Setuptools' build backend, but it first makes the sample face, which is not in the repository."""

import subprocess
import sys
from typing import Any

from setuptools import build_meta
from setuptools.build_meta import *  # noqa: F403

from tools.run import DOWNLOADS, ROOT, SAMPLE_FACE, SAMPLE_FACE_PACKAGE

_TO_MAKE_IT = ["pip", "numpy", "scipy", "pillow"]


def get_requires_for_build_wheel(config_settings: Any = None) -> list[str]:
    return [] if SAMPLE_FACE.exists() else _TO_MAKE_IT


def build_wheel(*arguments: Any, **options: Any) -> str:
    _make_sample_face()
    return build_meta.build_wheel(*arguments, **options)


def build_editable(*arguments: Any, **options: Any) -> str:
    _make_sample_face()
    return build_meta.build_editable(*arguments, **options)


get_requires_for_build_editable = get_requires_for_build_wheel


def _make_sample_face() -> None:
    if SAMPLE_FACE.exists():
        return
    # As a requirement of the build, the package would bring gigabytes of its own.
    download = ["pip", "download", "--no-deps", "--only-binary=:all:", f"--dest={DOWNLOADS}", SAMPLE_FACE_PACKAGE]
    for module in download, ["tools.sample_head"]:
        if subprocess.call([sys.executable, "-m", *module], cwd=ROOT):
            sys.exit(f"The sample face could not be made from {SAMPLE_FACE_PACKAGE}. The lines above say why.")
