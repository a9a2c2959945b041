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


def _label(text: str, length: int) -> Image.Image:
    label = Image.new("RGB", (length, _LABEL_HEIGHT), _PAPER)
    font = ImageFont.load_default(_LABEL_HEIGHT // 2)
    ImageDraw.Draw(label).text((length / 2, _LABEL_HEIGHT / 2), text, _INK, font, anchor="mm")
    return label
