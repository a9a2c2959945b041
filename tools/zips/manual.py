"""The manual as HTML that needs no network, made from README.md and docs/."""

import html
import re
import shutil
from collections.abc import Iterator
from html.parser import HTMLParser
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

_STYLE = Path(__file__).with_suffix(".css").read_text("utf-8")
_HEAD = '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'


def write(root: Path, folder: Path, more_navigation: str = "") -> None:
    """root: a checkout. more_navigation: Markdown, for the end of the list of pages."""
    readme = root / "README.md"
    shutil.copytree(root / "docs", folder, ignore=shutil.ignore_patterns("*.md"))
    navigation = f"[Muscle Rig](README.md)\n\n{_contents(readme.read_text('utf-8'))}\n\n{more_navigation}"
    for source in (readme, *(root / "docs").glob("*.md")):
        path = folder / ("index.html" if source == readme else f"{source.stem}.html")
        path.write_text(page(source.read_text("utf-8"), navigation, path.name), "utf-8")
        for anchor in _Page(path).anchors:  # Windows and macOS drop the # of a file's address as they open it
            leading = folder / "sections" / path.stem / f"{anchor}.html"
            leading.parent.mkdir(parents=True, exist_ok=True)
            address = quote(f"../../{path.name}#{anchor}", "/#")
            leading.write_text(f'{_HEAD}<meta http-equiv="refresh" content="0; url={address}">\n', "utf-8")


def page(text: str, navigation: str, name: str = "") -> str:
    """text, navigation: Markdown. name: of the page's file, to mark it in the navigation."""
    body = _rendered(text, _markdown(has_anchors=True))
    side = _rendered(navigation, _markdown()).replace(f'href="{name}"', f'href="{name}" aria-current="page"')
    heading = re.search(r"<h1.*?>(.*?)</h1>", body)
    title = re.sub(r"<.*?>", "", heading[1]) if heading else html.escape(name)
    return (
        f'{_HEAD}<meta name="viewport" content="width=device-width">\n<title>{title}</title>\n'
        f"<style>\n{_STYLE}</style>\n<nav>\n{side}</nav>\n<main>\n{body}</main>\n</html>\n"
    )


def broken_links(folder: Path) -> Iterator[str]:
    """Of the pages in this folder. A picture from the network counts as broken."""
    for path in sorted(folder.glob("*.html")):
        for attribute, address in _Page(path).links:
            parts = urlsplit(address)
            if parts.scheme and attribute == "href":
                continue
            target = path.parent / unquote(parts.path) if parts.path else path
            if parts.scheme or not target.is_file():
                yield f"{path.name}: there is no {address}"
            elif parts.fragment and unquote(parts.fragment) not in _Page(target).anchors:
                yield f"{path.name}: there is no heading {address}"


class _Page(HTMLParser):
    def __init__(self, path: Path) -> None:
        super().__init__()
        self.anchors, self.links = list[str](), list[tuple[str, str]]()
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.anchors += [value for name, value in attrs if name == "id" and value]
        self.links += [(name, value or "") for name, value in attrs if name in ("href", "src")]


def _markdown(has_anchors: bool = False) -> Any:
    """Imported late: the tests that import the packaging also run where the tools are not installed."""
    from markdown_it import MarkdownIt
    from mdit_py_plugins.anchors import anchors_plugin

    markdown = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return markdown.use(anchors_plugin, max_level=6) if has_anchors else markdown  # its anchors are GitHub's


def _rendered(text: str, markdown: Any) -> str:
    """README.md and the pages of docs/ come to lie in one folder."""

    def moved(match: re.Match[str]) -> str:
        path = re.sub(r"^(\.\./)?README\.md$", "index.html", match[2]).removeprefix("docs/")
        path = re.sub(r"^(\.\./)?LICENSE$", "../licences/gpl-3.0.txt", path)
        return match[1] + re.sub(r"\.md$", ".html", path)

    return re.sub(r'(<(?:a|img) [^>]*?(?:href|src)=")(?!\w+:)([^"#]*)', moved, markdown.render(text))


def _contents(readme: str) -> str:
    """The links under its heading Manual as a list, with the headings among them."""
    if not (section := re.search(r"^## Manual\n(.*?)(?=^## |\Z)", readme, re.M | re.S)):
        raise SystemExit('README.md has no section "## Manual", from which the list of pages is made.')
    found = re.findall(r"^(###+ [^\n]*)|(?<!!)(\[[^\]]+\]\(docs/[^)]+\))", section[1], re.M)
    return "\n".join(dict.fromkeys(heading or f"- {' '.join(link.split())}" for heading, link in found))
