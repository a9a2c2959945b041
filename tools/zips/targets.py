"""The zips of targets.toml, and whether their wheels fit the systems that Blender runs on."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from packaging.tags import compatible_tags, cpython_tags, mac_platforms
from packaging.utils import parse_wheel_filename

from tools.run import REQUIREMENTS, ROOT

_DISPENSABLE = {"ai-edge-litert", "av", "cvxopt"}


@dataclass(frozen=True)
class Target:
    platform: str
    python: str
    wheels: Sequence[str]
    blender_needs: str = ""
    needs: str = ""
    blender_below: str = ""
    older: Sequence[str] = ()
    without: Sequence[str] = ()

    def __str__(self) -> str:
        return f"{self.platform}-python{self.python}"

    def flaws(self) -> Iterator[str]:
        """Blender installs a wheel whatever glibc or macOS it asks for, and the add-on would then fail to load."""
        python, systems = _numbers(self.python), self._systems()
        fitting = {*cpython_tags(python, [f"cp3{python[1]}"], systems), *compatible_tags(python, platforms=systems)}
        held = {str(name): (str(number), tags) for name, number, _, tags in map(parse_wheel_filename, self.wheels)}
        pins = self._pins()
        for name in sorted(held.keys() - pins.keys()):
            yield f"{name} is no dependency of the add-on."
        for name, pin in pins.items():
            version, tags = held.get(name, (pin, frozenset()))
            if not tags & fitting and name not in _DISPENSABLE.intersection(self.without):
                yield f"{name} has no wheel that fits {systems[0]}."
            if tags & fitting and name in self.without:
                yield f'{name} fits, but is listed under "without".'
            if (version != pin) != (name in self.older):
                yield f'{name} is {version} and its pin is {pin}, which "older" does not say.'

    def _systems(self) -> list[str]:
        """The platform tags that its oldest system accepts, newest first."""
        system, processor = self.platform.split("-")
        if system == "windows":
            return [f"win_{processor.replace('x64', 'amd64')}"]
        (major, minor), processor = _numbers(self.needs or self.blender_needs), processor.replace("x64", "x86_64")
        if system == "macos":
            return list(mac_platforms((major, minor), processor))
        return [f"manylinux_{major}_{older}_{processor}" for older in range(minor, 4, -1)]

    def _pins(self) -> dict[str, str]:
        """Of the add-on's dependencies, but for NumPy, which is Blender's. None needs another to load."""
        dependencies = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["dependencies"]
        names = {Requirement(dependency).name for dependency in dependencies} - {"numpy"}
        lines = re.findall(r'^([\w-]+)==([\w.]+)(?:; python_version == "(.+)")?$', REQUIREMENTS.read_text(), re.M)
        pins = {name: version for name, version, only in lines if only in ("", self.python)}
        return {name: pins[name] for name in sorted(names)}


def _numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))


TARGETS = [Target(**table) for table in tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))["zip"]]
