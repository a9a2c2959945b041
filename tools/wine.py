"""The Windows builds of Python, bpy and our wheels, and the tests in them under Wine. `run.py wine` calls this."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT, Popen

from tools.run import BLENDERS, REQUIREMENTS, ROOT, TOOLS

FOLDER = ROOT / ".wine"
# The tests run in a copy of python.exe with Blender's C++ runtime beside it. As in Blender, a worker is another
# program, which finds a current one.
PYTHON_FOLDER, BLENDER_FOLDER = FOLDER / "python", FOLDER / "blender"
LIBRARY_FOLDER = PYTHON_FOLDER / "Library" / "bin"
PYTHON_VERSION, *BLENDER_PINS = BLENDERS["4.5"]
# Blender up to 5.0 loads this C++ runtime first, and a library that was built for a later one crashes in it.
OLD_RUNTIME = "vc14_runtime=14.29.30139"
# pip judges a dependency's markers by the machine that it runs on, and so leaves out what only Windows needs.
WINDOWS_ONLY = ["colorama==0.4.6", "pywin32==312"]
MICROSOFT_LIBRARIES = "ucrtbase,msvcp140,vcruntime140,vcruntime140_1,vcomp140"
# Every temporary file then has a space in its path, and letters that no one code page holds.
TEMPORARY = FOLDER / "Zoë's 顔 files"
REMEDIES = {
    "wine": "On Debian or Ubuntu: apt-get install --no-install-recommends wine wine64",
    "micromamba": "It fetches the Windows build of Python: see https://mamba.readthedocs.io",
}


def require(program: str) -> str:
    return shutil.which(program) or sys.exit(f"There is no {program} on the PATH. {REMEDIES[program]}")


def call(*command: str | Path) -> None:
    if subprocess.call(command):
        sys.exit("Set-up failed, for the reason above. Run this command again once that is mended.")


def fetch_from_conda(folder: Path, package: str) -> None:
    options = "--quiet", "--yes", "--platform=win-64", "--override-channels", "--channel=conda-forge", "--always-copy"
    call(require("micromamba"), "create", *options, f"--prefix={folder}", package)


def set_up() -> None:
    """Make it, unless it was made from these pins."""
    stamp, files = FOLDER / "made-from.txt", (REQUIREMENTS, TOOLS)
    wanted = "\n".join(
        [PYTHON_VERSION, OLD_RUNTIME, *BLENDER_PINS, *WINDOWS_ONLY, *(file.read_text() for file in files)]
    )
    if stamp.exists() and stamp.read_text() == wanted:
        return
    print(f"Setting up {FOLDER}; this takes a minute or two.", flush=True)
    shutil.rmtree(FOLDER, ignore_errors=True)
    fetch_from_conda(PYTHON_FOLDER, f"python={PYTHON_VERSION}")
    shutil.rmtree(PYTHON_FOLDER / "lib")  # Wine would take it for Lib
    fetch_from_conda(BLENDER_FOLDER, OLD_RUNTIME)
    for file in (PYTHON_FOLDER / "python.exe", *PYTHON_FOLDER.glob("*.dll"), *LIBRARY_FOLDER.glob("*.dll")):
        if not (BLENDER_FOLDER / file.name).exists():
            shutil.copy(file, BLENDER_FOLDER)
    options = "--quiet", "--no-compile", "--no-warn-conflicts", "--only-binary=:all:", "--platform=win_amd64"
    wheels = *BLENDER_PINS, *WINDOWS_ONLY, *(f"--requirement={file}" for file in files)
    call(sys.executable, "-m", "pip", "install", *options, f"--target={PYTHON_FOLDER}/Lib/site-packages", *wheels)
    stamp.write_text(wanted)


def windows_path(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


def variables() -> dict[str, str]:
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    return inherited | {
        "LC_ALL": "C.UTF-8",  # how Wine spells file names here; Windows' own code page stays 1252
        "WINEPREFIX": str(FOLDER / "prefix"),
        "WINEDEBUG": "-all",
        "WINEPATH": ";".join(map(windows_path, (PYTHON_FOLDER, LIBRARY_FOLDER))),
        # Without its debugger, a process that crashes ends, and does not wait for a click.
        "WINEDLLOVERRIDES": f"mscoree=;mshtml=;winedbg.exe=;{MICROSOFT_LIBRARIES}=n,b",
        "PYTHONHOME": windows_path(PYTHON_FOLDER),
        "PYTHONEXECUTABLE": windows_path(PYTHON_FOLDER / "python.exe"),
        "PYTHONIOENCODING": "utf-8",  # as in Blender; files keep the code page, so that a forgotten encoding shows
        "PYTHONPATH": windows_path(ROOT),
        # What is compiled beside the sources is Linux's, and the two would keep replacing each other's.
        "PYTHONPYCACHEPREFIX": windows_path(FOLDER / "bytecode"),
        "NUMBA_CACHE_DIR": windows_path(FOLDER / "numba"),
        "TMPDIR": str(TEMPORARY),  # Wine reads it too, and Windows understands Linux's spelling
    }


def main(*pytest_arguments: str) -> int:
    wine = require("wine")
    if not sys.version.startswith(f"{PYTHON_VERSION}."):  # pip reads the markers of our pins by its own Python
        sys.exit(f"The Windows wheels are for Python {PYTHON_VERSION}. Use: python{PYTHON_VERSION} tools/run.py wine")
    set_up()
    TEMPORARY.mkdir(exist_ok=True)
    command = [wine, str(BLENDER_FOLDER / "python.exe"), "-m", "pytest", *pytest_arguments]
    # Through a pipe, because under Wine Python does not start if its output is a file that Linux opened.
    with Popen(command, cwd=ROOT, env=variables(), bufsize=0, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT) as tests:
        while tests.stdout and (output := tests.stdout.read(4096)):
            os.write(sys.stdout.fileno(), output)
    return tests.returncode


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
