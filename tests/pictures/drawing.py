"""Draws a terminal's cells as a PNG. Needs the font DejaVu Sans Mono."""

import functools
import re

from PIL import Image, ImageDraw, ImageFont

SIZE, WIDTH, HEIGHT = 20, 12, 25
# The font's own lines leave gaps between cells. A capital is a heavy arm.
ARMS = {
    "─": "lr", "│": "ud", "┌": "rd", "┐": "ld", "└": "ru", "┘": "lu", "┼": "lrud",
    "━": "LR", "┃": "UD", "┏": "RD", "┓": "LD", "┗": "RU", "┛": "LU",
    "╭": "rd", "╮": "ld", "╰": "ru", "╯": "lu",
}  # fmt: skip
BLOCKS = {"█": (0, HEIGHT), "▀": (0, HEIGHT // 2), "▄": (HEIGHT // 2, HEIGHT)}
NOT_IN_THE_FONT = {"⏵": "▸", "⎿": "└", "⏺": "●"}


def save(rows, path):
    """`rows` are an emulator's. A palette keeps the file small."""
    image = Image.new("RGB", (len(rows[0].cells) * WIDTH, len(rows) * HEIGHT))
    for y, row in enumerate(rows):
        start = 0
        for end, style in row.runs:
            for x in range(start, end):
                text = NOT_IN_THE_FONT.get(row.cells[x], row.cells[x])
                image.paste(_cell(text, style), (x * WIDTH, y * HEIGHT))
            start = end
    image.quantize(256, Image.Quantize.MEDIANCUT).save(path, optimize=True)


@functools.cache
def _cell(text, style):
    found = re.findall(r";([34])8;2;(\d+);(\d+);(\d+)", style)
    colours = {layer: tuple(map(int, rgb)) for layer, *rgb in found}
    effects = re.sub(r";[345]8;(2;\d+;\d+;\d+|5;\d+)", "", style).split(";")
    ink, paper = colours.get("3", (220,) * 3), colours.get("4", (0,) * 3)
    if "2" in effects:
        ink = tuple((a + b) // 2 for a, b in zip(ink, paper, strict=True))
    if "7" in effects:
        ink, paper = paper, ink
    if text in ARMS:
        return _lines(ARMS[text], ink, paper)
    image = Image.new("RGB", (WIDTH, HEIGHT), paper)
    draw = ImageDraw.Draw(image)
    if text in BLOCKS:
        draw.rectangle((0, BLOCKS[text][0], WIDTH, BLOCKS[text][1]), ink)
    else:
        draw.text(
            (0, 0), text, ink, _font("Bold" * ("1" in effects) + "Oblique" * ("3" in effects))
        )
    if "4" in effects:
        draw.line((0, HEIGHT - 2, WIDTH, HEIGHT - 2), ink)
    return image


def _lines(arms, ink, paper):
    image = Image.new("RGB", (WIDTH, HEIGHT), paper)
    x, y = WIDTH // 2, HEIGHT // 2
    for arm in arms:
        extra = int(arm.isupper())
        left, top, right, bottom = x - extra, y - extra, x + extra, y + extra
        boxes = {
            "l": (0, top, right, bottom),
            "r": (left, top, WIDTH, bottom),
            "u": (left, 0, right, bottom),
            "d": (left, top, right, HEIGHT),
        }
        ImageDraw.Draw(image).rectangle(boxes[arm.lower()], ink)
    return image


@functools.cache
def _font(variant):
    return ImageFont.truetype(f"DejaVuSansMono{variant and '-' + variant}.ttf", SIZE)
