"""What the zips hold, as far as that can be told without their wheels."""

from dataclasses import replace
from zipfile import ZipFile

import pytest

from tools.run import ROOT
from tools.zips import licences, manual
from tools.zips.targets import TARGETS
from tools.zips.wheels import name_in_zip

BY_NAME = {str(target): target for target in TARGETS}


@pytest.fixture
def markdown():
    pytest.importorskip("mdit_py_plugins")


@pytest.mark.parametrize("name", BY_NAME)
def test_the_wheels_fit_the_oldest_system(name):
    assert list(BY_NAME[name].flaws()) == []


def test_only_one_zip_needs_more_than_blender():
    assert {name: own.needs for name, own in BY_NAME.items() if own.needs} == {"macos-arm64-python3.11": "12.3"}


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("macos-arm64-python3.13", "macosx_13_0", "macosx_14_0", "av has no wheel that fits macosx_13_0_arm64"),
        ("macos-x64-python3.11", "10_13_x86_64", "11_0_arm64", "scipy has no wheel"),
        ("linux-x64-python3.11", "abi3-manylinux_2_28", "abi3-manylinux_2_34", "av has no wheel"),
        ("windows-x64-python3.13", "0.68.1-cp313-cp313", "0.68.1-cp311-cp311", "numba has no wheel"),
        ("windows-x64-python3.13", "psutil-7", "psutil-6", "psutil is 6"),
    ],
)
def test_a_wheel_that_does_not_fit_is_found(name, old, new, message):
    [flaw] = replace(BY_NAME[name], wheels=[wheel.replace(old, new) for wheel in BY_NAME[name].wheels]).flaws()
    assert message in flaw


def test_every_wheel_names_the_zips_own_python():
    for target in TARGETS:
        tags = {name_in_zip(wheel, target.python).split("-")[2] for wheel in target.wheels}
        assert tags == {"py3", f"cp{target.python.replace('.', '')}"}


def test_every_link_and_picture_of_the_manual_leads_somewhere(markdown, tmp_path):
    (tmp_path / "licences").mkdir()
    (tmp_path / "licences" / "gpl-3.0.txt").touch()
    manual.write(ROOT, tmp_path / "manual")
    assert list(manual.broken_links(tmp_path / "manual")) == []
    index = (tmp_path / "manual" / "index.html").read_text("utf-8")
    listed = index[index.index("<nav>") : index.index("</nav>")]
    assert [page.name for page in (ROOT / "docs").glob("*.md") if f'"{page.stem}.html' not in listed] == []


def test_broken_links_are_found_and_anchors_are_githubs(markdown, tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "README.md").write_text("## Manual\n[A](docs/a.md#the-rigs-x-ray-20-1)")
    headings = "## The rig's `X-ray`, 2.0\n" * 2
    (tmp_path / "docs" / "a.md").write_text(f"{headings}[](../README.md#manual) [](b.md) [](#c) ![](https://d/e.png)")
    manual.write(tmp_path, tmp_path / "out")
    assert [link.split()[-1] for link in manual.broken_links(tmp_path / "out")] == ["b.html", "#c", "https://d/e.png"]
    assert "../../a.html#the-rigs-x-ray-20" in (tmp_path / "out/sections/a/the-rigs-x-ray-20.html").read_text()


def test_each_wheel_and_each_library_in_it_needs_a_licence(markdown, tmp_path):
    def zipped(name, *members):
        with ZipFile(tmp_path / name, "w") as archive:
            for member in members:
                archive.writestr(member, f"---\nkey: a\n---\n\nThe text of {member}")
        return tmp_path / name

    def write(*members):
        keys = "gpl-2.0", "gpl-3.0", "cc0-1.0"
        texts = zipped("texts.zip", *(f"licensedcode/data/licenses/{key}.LICENSE" for key in keys))
        licences.write(tmp_path / "out", [zipped("film-1-py3-none-any.whl", *members)], texts)

    with pytest.raises(SystemExit, match="no licence of its own"):
        write("film/vendored/LICENSE")
    with pytest.raises(SystemExit, match="holds secret"):
        write("film-1.dist-info/LICENSE", "film/.dylibs/libsecret.1.dylib")
    write("film-1.dist-info/LICENSE", "film.libs/libx264-3d1f6fe9.so.165")
    assert "x264" in (tmp_path / "out" / "index.html").read_text("utf-8")
    assert (tmp_path / "out" / "gpl-2.0.txt").read_text().startswith("The text of")
    assert list(manual.broken_links(tmp_path / "out")) == ["index.html: there is no ../manual/index.html"]
