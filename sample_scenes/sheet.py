"""Pictures laid out as a labelled table."""

from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

_GAP = 6
_LABEL_HEIGHT = 40
_PAPER, _INK = (24, 26, 30), (235, 235, 235)


def labelled_sheet(columns: Sequence[tuple[str, Sequence[Image.Image]]], row_labels: Sequence[str]) -> Image.Image:
    """columns: each a heading and its pictures from the top down, all of one size."""
    width, height = columns[0][1][0].size
    lefts = [_LABEL_HEIGHT + column * (width + _GAP) for column in range(len(columns) + 1)]
    tops = [_LABEL_HEIGHT + row * (height + _GAP) for row in range(len(row_labels) + 1)]
    sheet = Image.new("RGB", (lefts[-1], tops[-1]), _PAPER)
    for top, label in zip(tops, row_labels):
        sheet.paste(_label(label, height).rotate(90, expand=True), (0, top))
    for left, (heading, pictures) in zip(lefts, columns):
        sheet.paste(_label(heading, width), (left, 0))
        for top, picture in zip(tops, pictures):
            sheet.paste(picture, (left, top))
    return sheet


def tiled(pictures: Sequence[tuple[str, Image.Image]], across: int) -> Image.Image:
    """Each under its own label, so many in a row."""
    width, height = pictures[0][1].size
    step = width + _GAP, height + _LABEL_HEIGHT
    sheet = Image.new("RGB", (across * step[0] - _GAP, -(-len(pictures) // across) * step[1]), _PAPER)
    for number, (label, picture) in enumerate(pictures):
        left, top = number % across * step[0], number // across * step[1]
        sheet.paste(_label(label, width), (left, top))
        sheet.paste(picture, (left, top + _LABEL_HEIGHT))
    return sheet


def _label(text: str, length: int) -> Image.Image:
    label = Image.new("RGB", (length, _LABEL_HEIGHT), _PAPER)
    font = ImageFont.load_default(min(_LABEL_HEIGHT / 2, 2 * length / max(len(text), 1)))
    ImageDraw.Draw(label).text((length / 2, _LABEL_HEIGHT / 2), text, _INK, font, anchor="mm")
    return label
