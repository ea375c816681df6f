"""A dossier as Markdown. Its chart is drawn in characters, so that the file stands alone."""

import math
from collections.abc import Iterator, Sequence

from pipelines.dossier.blocks import Block, Chart, Line, Paragraph, Table
from pipelines.outputs import signed_markdown
from pipelines.report.markdown import escaped, linked

_PREFIXES = {"title": "# ", "heading": "## ", "item": "- ", "detail": "  - ", "source": "- ", "quote": "> "}
_COLUMNS, _ROWS = 70, 8
_EIGHTHS = " ▁▂▃▄▅▆▇█"


def write(blocks: Sequence[Block], language: str) -> bytes:
    """The whole file."""
    lines: list[str] = []
    for block in blocks:
        if isinstance(block, Paragraph):
            prefix = _PREFIXES.get(block.style, "")
            continues_list = prefix.endswith("- ") and lines[-1].lstrip().startswith("- ")
            lines += [prefix + _line(block.line)] if continues_list else ["", prefix + _line(block.line)]
        else:
            lines += ["", *(_table(block) if isinstance(block, Table) else _chart(block))]
    return signed_markdown("\n".join([*lines[1:], ""]))


def _line(line: Line) -> str:
    pieces = []
    for run in line:
        text = f"**{escaped(run.text)}**" if run.bold else linked(run.text, run.url)
        before, after = " " * run.text.startswith(" "), " " * run.text.endswith(" ")
        pieces.append(before + text + after if text else before)
    return "".join(pieces).strip()


def _table(table: Table) -> Iterator[str]:
    yield f"| {' | '.join(table.headings)} |"
    yield "|---" * len(table.headings) + "|"
    for row in table.rows:
        yield f"| {' | '.join(map(_line, row))} |"


def _chart(chart: Chart) -> Iterator[str]:
    """Where there are too many bars, a column shows the highest of several."""
    step = math.ceil(len(chart.values) / _COLUMNS)
    repeat = min(4, max(1, _COLUMNS // len(chart.values)))
    bars = [max(chart.values[first : first + step]) for first in range(0, len(chart.values), step)]
    most, marks = max(bars), {place // step: letter for place, letter in chart.marks.items()}
    margin = len(str(most))
    yield from ("```text", chart.title)
    yield " " * (margin + 2) + "".join(marks.get(n, "").ljust(repeat) for n in range(len(bars))).rstrip()
    for row in reversed(range(_ROWS)):
        filled = (min(max(math.ceil(8 * _ROWS * bar / most) - 8 * row, 0), 8) for bar in bars)
        label = str(most) if row == _ROWS - 1 else ""
        yield f"{label:>{margin}} |" + "".join(_EIGHTHS[eighths] * repeat for eighths in filled).rstrip()
    first, last = chart.labels[0], chart.labels[-1] if len(bars) > 1 else ""
    yield f"{0:>{margin}} +" + "-" * len(bars) * repeat
    yield (" " * (margin + 2) + f"{first} ".ljust(len(bars) * repeat - len(last)) + last).rstrip()
    yield "```"
