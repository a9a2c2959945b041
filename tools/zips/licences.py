"""The licences of all that a zip holds: an index, and the texts."""

import re
import sys
import tomllib
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import ZipFile

from tools.zips.manual import page

TEXTS = "licensedcode_data-33.0.0-py3-none-any.whl"  # ScanCode's collection of licence texts
NATIVE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))["native"]
_LICENCE = re.compile(r"licen[cs]e|copying|notice", re.I)
# Where auditwheel, delocate and delvewheel put other projects' libraries, and the one that is a library's own.
_FOREIGN = re.compile(r".*\.(dy)?libs/[^/]+|llvmlite/binding/[^/]+\.(so|dll|dylib)")
_INTRODUCTION = """# Licences

Muscle Rig is free software under the [GNU General Public License](gpl-3.0.txt), version 3 or later.

Its sample face is MakeHuman's base mesh, by Data Collection AB, Joel Palmius and Jonas Hauquier, with Mika Suominen's
Face Units. Both are under [CC0](cc0-1.0.txt). The landmark model is not in this zip.
"""


def write(folder: Path, wheels: Sequence[Path], texts: Path) -> None:
    """Exits if a wheel has no licence, or holds a library that licences.toml does not know."""
    packages, natives, keys = [], [], {"gpl-3.0", "cc0-1.0"}
    for wheel in wheels:
        name, version, *_ = wheel.name.split("-")
        with ZipFile(wheel) as archive:
            links = ", ".join(f"[{Path(path).name}](<{path}>)" for path in _copy_own(archive, name, folder))
            found = _natives(archive, name)
        packages.append(f"| {name} {version} | {links} | <https://pypi.org/project/{name}/{version}> |")
        for own in found:
            links = ", ".join(f"[{key}]({key}.txt)" for key in own["texts"].split())
            natives.append(f"| [{own['name']}]({own['source']}) | {name} | {links} | © {own['by']} |")
            keys.update(own["texts"].split())
    with ZipFile(texts) as archive:
        for key in keys:
            entry = archive.read(f"licensedcode/data/licenses/{key}.LICENSE").decode()
            (folder / f"{key}.txt").write_text(entry.partition("\n---\n")[2].lstrip("\n"), "utf-8")
    lines = [_INTRODUCTION, "## Python packages", "These are PyPI's wheels, with their contents unchanged.", ""]
    lines += ["| Package | Licences | Source |", "|---|---|---|", *packages, "", "## Native libraries inside them"]
    lines += ["Each name leads to its source. Each GPL and LGPL may be taken in a later version.", ""]
    lines += ["| Library | In | Licences | Copyright |", "|---|---|---|---|", *natives]
    (folder / "index.html").write_text(page("\n".join(lines), "[Manual](../manual/index.html)"), "utf-8")


def _copy_own(archive: ZipFile, package: str, folder: Path) -> list[str]:
    """Returns their paths in the folder."""
    copies = []
    for member in archive.infolist():
        path = PurePosixPath(member.filename)
        if not member.is_dir() and _LICENCE.match(path.name) and path.suffix not in (".py", ".pyi"):
            is_main = path.parts[0].endswith(".dist-info")
            copy = f"{package}/{'' if is_main else f'{path.parent.name}-'}{path.name.removesuffix('.txt')}.txt"
            (folder / package).mkdir(parents=True, exist_ok=True)
            (folder / copy).write_bytes(archive.read(member))
            copies.append((not is_main, copy))
    if all(is_part for is_part, _ in copies):
        sys.exit(f"{archive.filename} holds no licence of its own, so it cannot be bundled.")
    return [copy for _, copy in sorted(copies)]


def _natives(archive: ZipFile, package: str) -> list[dict[str, Any]]:
    names = (PurePosixPath(name).name for name in archive.namelist() if _FOREIGN.fullmatch(name))
    stems = {re.split(r"[.-]", name.removeprefix("lib"))[0] for name in names} - {""}
    if unknown := stems.difference(*(own.get("files", "").split() for own in NATIVE)):
        sys.exit(f"{archive.filename} holds {', '.join(sorted(unknown))}. Add each to tools/zips/licences.toml.")
    return [own for own in NATIVE if own.get("built_in") == package or stems & set(own.get("files", "").split())]
