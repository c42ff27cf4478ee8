"""Cuts blocks into strips of a given width."""

from dataclasses import replace

from gui.core.theme import LIGHT
from gui.report.layout import styles
from gui.report.layout.blocks import Block, Callout, Facts, Figures, Heading, Listing, PageBreak, Paragraph, TableBlock
from gui.report.layout.grid import table_strips
from gui.report.layout.marks import Drawing, FilledBox, Strip, Words, lines_of
from gui.report.layout.styles import TextRuler

_GAP = 10
_PADDING = 12
_NAME_WIDTH = 128
_LISTING_LINES = 56
_LINES_KEPT_TOGETHER = 8


def strips_of(block: Block, ruler: TextRuler, width: float) -> list[Strip]:
    match block:
        case PageBreak():
            return [Strip(0, starts_page=True, keep_with_next=True)]
        case Heading():
            return [_heading(block, ruler, width)]
        case Paragraph():
            strips = _by_line(lines_of(ruler, block.text, block.style, 0, width)) if block.text else []
            for strip in strips if block.introduces else ():
                strip.keep_with_next = True
            return _spaced(strips, 6)
        case Callout():
            return _spaced(_callout(block, ruler, width), _GAP)
        case Facts():
            strips = [strip for pair in block.pairs if pair[1] for strip in _fact(*pair, ruler, width)]
            for strip in strips[:-1][:_LINES_KEPT_TOGETHER]:
                strip.keep_with_next = True
            return _spaced(strips, _GAP)
        case TableBlock():
            return table_strips(block, ruler, width)
        case Figures():
            return _spaced([_figures(block, ruler, width)], _GAP)
        case Listing():
            return _spaced(_listing(block, ruler, width), _GAP)


def _spaced(strips: list[Strip], space: float) -> list[Strip]:
    if strips:
        strips[0].space_above = space
    return strips


def _by_line(lines: list[Words]) -> list[Strip]:
    """No first or last line stands alone on a page."""
    return [
        Strip(line.style.line_height, [replace(line, y=0)], keep_with_next=len(lines) > 1 and at in (0, len(lines) - 2))
        for at, line in enumerate(lines)
    ]


def _heading(block: Heading, ruler: TextRuler, width: float) -> Strip:
    style = styles.SECTION if block.is_section else styles.HEADING
    lines = lines_of(ruler, block.text, style, 0, width)
    height = len(lines) * style.line_height
    if not block.is_section:
        return Strip(height - 3, [*lines], 18, keep_with_next=True)
    rule = FilledBox(0, height + 4, width, 1, LIGHT.accent)
    return Strip(height + 6, [*lines, rule], 30, keep_with_next=True)


def _callout(block: Callout, ruler: TextRuler, width: float) -> list[Strip]:
    label = replace(styles.HEADER, size=12, colour=block.colour)
    strips = [Strip(_PADDING - 5)]
    for text, style in ((block.label, label), (block.text, block.style)):
        strips += [*_by_line(lines_of(ruler, text, style, _PADDING + 3, width - 2 * _PADDING - 3)), Strip(2)]
    strips.append(Strip(_PADDING - 5))
    for strip in strips[:-1][:_LINES_KEPT_TOGETHER]:
        strip.keep_with_next = True
    return _tinted(_tinted(strips, 3, block.colour), width, LIGHT.tint(block.colour, 0.08).name())


def _fact(name: str, value: str, ruler: TextRuler, width: float) -> list[Strip]:
    names = _by_line(lines_of(ruler, name, styles.MUTED, 0, _NAME_WIDTH - _GAP))
    values = _by_line(lines_of(ruler, value, styles.BODY, _NAME_WIDTH, width - _NAME_WIDTH))
    longer, shorter = sorted((names, values), key=len, reverse=True)
    for strip, other in zip(longer, shorter, strict=False):
        strip.marks = other.marks + strip.marks if shorter is names else strip.marks + other.marks
    return _spaced(longer, 4)


def _figures(block: Figures, ruler: TextRuler, width: float) -> Strip:
    each = width / len(block.makers)
    drawings = [Drawing(at * each, 0, each, block.height, make) for at, make in enumerate(block.makers)]
    caption = lines_of(ruler, block.caption, styles.SMALL, 0, width, block.height + 2) if block.caption else []
    return Strip(
        block.height + 4 + len(caption) * styles.SMALL.line_height,
        [*drawings, *caption],
        keep_with_next=block.keep_with_next,
    )


def _listing(block: Listing, ruler: TextRuler, width: float) -> list[Strip]:
    """In two columns where they fit without wrapping a line. Each is painted whole, so that it copies in order."""
    style = styles.CODE
    lines = ruler.lines(block.text, style, width - 2 * _PADDING)
    depth = -(-len(lines) // 2)
    left, right = (
        max((ruler.width(line, style) for line in half), default=0) for half in (lines[:depth], lines[depth:])
    )
    if depth > _LISTING_LINES or left + right + 4 * _PADDING > width:
        words = [Words(_PADDING, 0, line, style) for line in lines]
        strips = [Strip(_PADDING, keep_with_next=True), *_by_line(words), Strip(_PADDING)]
        strips[-2].keep_with_next = True
    else:
        columns = _PADDING, min(max(width / 2, left + 3 * _PADDING), width - right - _PADDING)
        words = [
            Words(columns[at // depth], _PADDING + at % depth * style.line_height, line, style)
            for at, line in enumerate(lines)
        ]
        strips = [Strip(depth * style.line_height + 2 * _PADDING, [*words])]
    return _tinted(strips, width, LIGHT.window)


def _tinted(strips: list[Strip], width: float, colour: str) -> list[Strip]:
    for strip in strips:
        # Fills that only met would show seams, so they overlap.
        strip.marks.insert(0, FilledBox(0, 0, width, strip.height + (strip is not strips[-1]), colour))
    return strips
