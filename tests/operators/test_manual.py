"""Opening the manual, and the one system that the zip refuses."""

import platform
import webbrowser
from contextlib import nullcontext

import bpy
import pytest

from muscle_rig.core.errors import RigError
from muscle_rig.operators.manual import open_manual
from muscle_rig.scene.blender import system


@pytest.fixture
def opened(scene, monkeypatch):
    def opened(page):
        addresses = []
        monkeypatch.setattr(webbrowser, "open", lambda address: not addresses.append(address))
        bpy.ops.muscle_rig.open_manual(page=page)
        return addresses[0]

    return opened


def test_a_checkout_opens_the_markdown(opened):
    assert opened("").endswith("/README.md") and opened("install#testing").endswith("/docs/install.md")
    for page in ("absent", "../README", "https://example.com"):
        with pytest.raises(RuntimeError, match="has no page"):
            opened(page)


def test_a_zip_opens_its_own_pages_and_sections(opened, tmp_path, monkeypatch):
    monkeypatch.setattr(open_manual, "PACKAGE", tmp_path / "Zoë #1")
    with pytest.raises(RuntimeError, match="has no manual"):
        opened("")
    (manual := tmp_path / "Zoë #1" / "manual").joinpath("sections", "faces").mkdir(parents=True)
    for page, name in ("", "index"), ("faces#gone", "faces"), ("faces#modifiers", "sections/faces/modifiers"):
        (manual / f"{name}.html").touch()
        assert opened(page) == (manual / f"{name}.html").as_uri()


def test_without_a_browser_the_file_is_named(scene, monkeypatch):
    monkeypatch.setattr(webbrowser, "open", lambda _: False)
    with pytest.raises(RuntimeError, match=r"README\.md"):
        bpy.ops.muscle_rig.open_manual()


@pytest.mark.parametrize(
    ("version", "processor", "is_refused"),
    [("11.7.10", "arm64", True), ("12.3", "arm64", False), ("11.2", "x86_64", False), ("", "", False)],
)
def test_an_old_macos_on_apple_silicon_is_named(monkeypatch, version, processor, is_refused):
    monkeypatch.setattr(platform, "mac_ver", lambda: (version, ("", "", ""), processor))
    with pytest.raises(RigError, match=r"needs macOS 12\.3") if is_refused else nullcontext():
        system.check("bl_ext.user_default.muscle_rig")
