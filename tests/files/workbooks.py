"""Workbooks with exactly the XML that a test wants."""

import io
import zipfile
from collections.abc import Iterable

_LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def _links(**targets: str) -> str:
    links = (
        f'<Relationship Id="{kind}" Type="{_LINKS}/{kind}" Target="{part}"/>'
        for kind, part in targets.items()
    )
    return f"<Relationships>{''.join(links)}</Relationships>"


def text(value: str) -> str:
    return f'<c t="inlineStr"><is><t>{value}</t></is></c>'


def row(*cells: str) -> str:
    return f"<row>{''.join(cells)}</row>"


def workbook(rows: Iterable[str], strings: Iterable[str] = (), prolog: str = "") -> bytes:
    """Style 1 is a date."""
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("_rels/.rels", _links(officeDocument="xl/book.xml"))
        parts = {
            "worksheet": "/xl/sheet.xml",
            "sharedStrings": "strings.xml",
            "styles": "styles.xml",
        }
        archive.writestr("xl/_rels/book.xml.rels", _links(**parts))
        archive.writestr(
            "xl/book.xml",
            f'<x:workbook xmlns:x="x" xmlns:r="{_LINKS}">'
            '<x:sheet name="S" r:id="worksheet"/></x:workbook>',
        )
        archive.writestr("xl/styles.xml", '<s><cellXfs><xf/><xf numFmtId="14"/></cellXfs></s>')
        for name, start, pieces, end in [
            ("xl/sheet.xml", prolog + "<worksheet><sheetData>", rows, "</sheetData></worksheet>"),
            ("xl/strings.xml", "<sst>", strings, "</sst>"),
        ]:
            with archive.open(name, "w") as part:
                part.write(start.encode())
                for piece in pieces:
                    part.write(piece.encode())
                part.write(end.encode())
    return data.getvalue()
