"""A dossier as a Word document, with real headings, links and a chart that Word draws itself."""

import io
import zipfile
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote

import docx
import xlsxwriter
from docx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Cm, Pt, RGBColor

from pipelines.dossier.blocks import Block, Chart, Line, Paragraph, Table
from pipelines.outputs import AUTHOR

_STYLES = {
    "title": "Title",
    "heading": "Heading 1",
    "item": "List Bullet",
    "detail": "List Continue",
    "quote": "Quote",
}
_SMALL, _LINK_COLOUR = Pt(9), RGBColor(0x1F, 0x5A, 0xA6)
_PAGE_WIDTH, _PAGE_HEIGHT, _MARGIN = Cm(21), Cm(29.7), Cm(2.25)  # A4
_TEXT_WIDTH = _PAGE_WIDTH - 2 * _MARGIN
_CHINESE_FONT = "Microsoft YaHei"


def write(blocks: Sequence[Block], language: str) -> bytes:
    """The whole file."""
    document = _new_document(language)
    for block in blocks:
        if isinstance(block, Paragraph):
            _add_paragraph(document, block)
        elif isinstance(block, Table):
            _add_table(document, block)
        else:
            _add_chart(document, block)
    document.core_properties.title = document.paragraphs[0].text[:255]
    document.save(file := io.BytesIO())
    return file.getvalue()


def _new_document(language: str) -> Any:
    document = docx.Document()
    properties, page = document.core_properties, document.sections[0]
    properties.author = properties.last_modified_by = AUTHOR
    properties.created = properties.modified = datetime.now(UTC)
    properties.comments, properties.language = "", language
    page.page_width, page.page_height = _PAGE_WIDTH, _PAGE_HEIGHT
    page.left_margin = page.right_margin = _MARGIN
    # The template's theme would set Chinese text in a Japanese font.
    for fonts in document.styles.element.xpath("//w:rFonts"):
        fonts.attrib.pop(qn("w:eastAsiaTheme"), None)
        fonts.set(qn("w:eastAsia"), _CHINESE_FONT)
    for languages in document.styles.element.xpath("//w:lang"):
        languages.set(qn("w:eastAsia"), "zh-CN")
    document.styles["Title"].font.size = Pt(20)
    document.styles["Quote"].font.italic = False
    document.styles["Quote"].paragraph_format.left_indent = Cm(0.7)
    return document


def _add_paragraph(document: Any, block: Paragraph) -> None:
    paragraph = document.add_paragraph()
    if block.style in _STYLES:  # given a style's name, python-docx would go through all the styles each time
        paragraph._p.style = document.styles[_STYLES[block.style]].style_id
    _add_line(paragraph, block.line, is_small=block.style in ("note", "detail", "source"))
    if block.source is not None:
        paragraph.paragraph_format.space_after = Pt(2)
        number = {qn("w:id"): str(block.source)}
        paragraph._p.append(OxmlElement("w:bookmarkStart", number | {qn("w:name"): f"source{block.source}"}))
        paragraph._p.append(OxmlElement("w:bookmarkEnd", number))


def _add_line(paragraph: Any, line: Line, is_small: bool) -> None:
    for text, url, source, bold in line:
        run = paragraph.add_run(text)
        run.bold = bold or None
        run.font.size = _SMALL if is_small or source else None
        if url:
            # Word calls a document damaged if an address in it is not a valid URI.
            address = quote(url, safe="%/:?#@!$&+,;=")
            target = {
                qn("r:id"): paragraph.part.relate_to(address, RELATIONSHIP_TYPE.HYPERLINK, is_external=True)
            }
        elif source:
            target = {qn("w:anchor"): f"source{source}"}
        else:
            continue
        run.font.color.rgb = _LINK_COLOUR
        paragraph._p.append(link := OxmlElement("w:hyperlink", target))
        link.append(run._r)


def _add_table(document: Any, block: Table) -> None:
    table = document.add_table(0, len(block.headings), "Light List Accent 1")
    table.autofit = False
    for column, percent in zip(table.columns, block.widths, strict=True):
        column.width = _TEXT_WIDTH * percent // 100
    heading = table.add_row()
    heading._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))  # repeated on each page
    for cell, text in zip(heading.cells, block.headings, strict=True):
        cell.paragraphs[0].add_run(text).font.size = _SMALL
    for row in block.rows:
        for cell, line in zip(table.add_row().cells, row, strict=True):
            _add_line(cell.paragraphs[0], line, is_small=True)


def _add_chart(document: Any, chart: Chart) -> None:
    part = Part(
        PackURI("/word/charts/chart1.xml"), CONTENT_TYPE.DML_CHART, _chart_xml(chart), document.part.package
    )
    relation = document.part.relate_to(part, RELATIONSHIP_TYPE.CHART)
    drawing = parse_xml(
        f"<w:drawing {nsdecls('w', 'wp', 'a', 'c', 'r')}><wp:inline>"
        f'<wp:extent cx="{_TEXT_WIDTH}" cy="{Cm(6.5)}"/><wp:docPr id="1" name="Chart"/>'
        '<a:graphic><a:graphicData uri="http://schemas.openxmlformats.org/drawingml/2006/chart">'
        f'<c:chart r:id="{relation}"/></a:graphicData></a:graphic></wp:inline></w:drawing>'
    )
    document.add_paragraph().add_run()._r.append(drawing)


def _chart_xml(chart: Chart) -> bytes:
    """python-docx cannot make charts. Word and Excel share their format, so one is taken from a workbook."""
    count = len(chart.values)
    with xlsxwriter.Workbook(file := io.BytesIO(), {"in_memory": True}) as book:
        sheet, bars = book.add_worksheet("Volume"), book.add_chart({"type": "column"})
        sheet.write_column(0, 0, chart.labels)
        sheet.write_column(0, 1, chart.values)
        marks = [{"value": chart.marks[n]} if n in chart.marks else {"delete": True} for n in range(count)]
        bars.add_series(
            {
                "categories": ["Volume", 0, 0, count - 1, 0],
                "values": ["Volume", 0, 1, count - 1, 1],
                "gap": 20,
                "fill": {"color": "#5B8BC9"},
                "points": [
                    {"fill": {"color": "#C2410C"}} if n in chart.marks else None for n in range(count)
                ],
                "data_labels": {"value": True, "custom": marks},
            }
        )
        bars.set_title({"name": chart.title, "name_font": {"size": 10, "bold": False}})
        axis = {"major_tick_mark": "none", "minor_tick_mark": "none", "num_font": {"size": 8}}
        bars.set_x_axis(axis | {"interval_unit": 1 + count // 5})
        bars.set_y_axis(axis | {"major_gridlines": {"visible": True, "line": {"color": "#D5DAE3"}}})
        bars.set_legend({"none": True})
        sheet.insert_chart(0, 3, bars)
    with zipfile.ZipFile(file) as package:
        return package.read("xl/charts/chart1.xml")
