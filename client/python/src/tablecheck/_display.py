"""A reply as plain text, as HTML and as columns, none of which needs the engine."""

import html
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from tablecheck.v1.audit_pb2 import AuditDiscrepancy
from tablecheck.v1.query_pb2 import QueryDiscrepancy
from tablecheck.v1.report_pb2 import ReportFigure

MAX_SUMMARY_ROWS = 5
MAX_HTML_ROWS = 100
MAX_CELL_CHARACTERS = 200
# These count rows or places. Every other column is text, so that exact values stay exact.
INTEGER_COLUMNS = frozenset({"claimed_row", "first_rows", "power_of_ten"})
INTEGER_COLUMNS_OF_FIGURES = frozenset({"row", "column", "block", "mistake"})

Reply = Mapping[str, Any]


def columns(reply: Reply) -> dict[str, list[Any]]:
    """The listed discrepancies. For a query or an audit, the names never depend on the rows."""
    if "figures" in reply:
        names = [field.name for field in ReportFigure.DESCRIPTOR.fields]
        cells = {name: [figure.get(name) for figure in reply["figures"]] for name in names}
        return cells | {"likely_causes": [", ".join(each) for each in cells["likely_causes"]]}
    rows = _discrepancies(reply)
    if "discrepancies" in reply:
        message = QueryDiscrepancy if "key_columns" in reply else AuditDiscrepancy
        names = [field.name for field in message.DESCRIPTOR.fields]
    else:
        names = list(dict.fromkeys(name for row in rows for name in row))
    return {name: [_cell(name, row.get(name)) for row in rows] for name in names}


def integer_columns(reply: Reply) -> frozenset[str]:
    return INTEGER_COLUMNS_OF_FIGURES if "figures" in reply else INTEGER_COLUMNS


def summary(reply: Reply) -> str:
    rows = _discrepancies(reply)
    lines = [_headline(reply), *_summary_lines(reply)]
    for row in rows[:MAX_SUMMARY_ROWS]:
        cells = ((name, _cell(name, row[name])) for name in row if _is_shown(name, row))
        lines.append("  " + ", ".join(f"{name}: {_shown(cell)}" for name, cell in cells))
    if more := _unlisted(reply, min(len(rows), MAX_SUMMARY_ROWS)):
        lines.append(f"  {more}")
    return "\n".join(lines + [_printable(remark) for remark in _remarks(reply)])


def to_html(reply: Reply) -> str:
    if "html" in reply:
        # In a frame, the page's styles and the notebook's keep apart.
        return (
            f'<iframe title="The report\'s figures" sandbox="allow-scripts" width="100%" '
            f'height="640" style="border: 0" srcdoc="{html.escape(reply["html"])}"></iframe>'
        )
    rows = _discrepancies(reply)[:MAX_HTML_ROWS]
    names = [name for name in columns(reply) if any(_is_shown(name, row) for row in rows)]
    head = "".join(f"<th>{_markup(_heading(name, reply))}</th>" for name in names)
    body = ""
    for row in rows:
        texts = (_shown(_cell(n, row[n])) if _is_shown(n, row) else "" for n in names)
        body += "<tr>" + "".join(f"<td>{_markup(text)}</td>" for text in texts) + "</tr>"
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>" if rows else ""
    remarks = filter(None, [_unlisted(reply, len(rows)), *_remarks(reply), *_footing(reply)])
    lines = _markup("\n".join(_summary_lines(reply)))
    overview = f"<pre>{lines}</pre>" if lines else ""
    return (
        '<div class="tex2jax_ignore mathjax_ignore">'
        f"<p><strong>{_markup(_headline(reply))}</strong></p>{overview}{table}"
        + "".join(f"<p>{_markup(_printable(remark))}</p>" for remark in remarks)
        + "</div>"
    )


def _discrepancies(reply: Reply) -> Sequence[Reply]:
    if "figures" in reply:
        return [each for each in reply["figures"] if each["status"] in ("wrong", "unchecked")]
    if "discrepancies" in reply:
        return list(reply["discrepancies"])
    return [first] if (first := reply.get("first_discrepancy")) else []


def _headline(reply: Reply) -> str:
    if "counts" in reply:
        counts = ", ".join(
            f"{count} {status}" for status, count in reply["counts"].items() if count
        )
        return f"{'OK' if reply['valid'] else 'NOT VALID'}: {counts or 'no figures'}"
    if reply.get("valid") is True:
        return "OK: the claim holds"
    if not (count := reply.get("discrepancy_count")):
        return "WRONG: the claim does not hold"
    return f"WRONG: {count} {'discrepancy' if count == 1 else 'discrepancies'}"


def _summary_lines(reply: Reply) -> list[str]:
    return [_printable(line) for line in reply.get("summary", {}).get("lines", ())]


def _heading(name: str, reply: Reply) -> str:
    parts = reply.get({"key": "key_columns", "row": "columns"}.get(name, ""))
    return f"{name} ({_shown(', '.join(parts))})" if parts else name


def _footing(reply: Reply) -> Iterator[str]:
    if tolerance := reply.get("sufficient_tolerance"):
        yield f"note: tolerance={tolerance} accepts all of these, as floating-point error."
    if "cells_checked" in reply:
        yield f"Rows read: {reply['rows_read']:,}. Cells checked: {reply['cells_checked']:,}."


def _unlisted(reply: Reply, listed: int) -> str:
    count = int(reply.get("discrepancy_count", 0)) - listed
    return f"{count} not shown" if count > 0 else ""


def _remarks(reply: Reply) -> list[str]:
    kinds = {"warning": reply.get("warnings", ()), "note": reply.get("notes", ())}
    return [f"{kind}: {text}" for kind, texts in kinds.items() for text in texts]


def _is_shown(name: str, row: Reply) -> bool:
    # In a wrong cell, an absent value is a null that was claimed or computed.
    if name in ("claimed", "computed") and row.get("reason") == "value_mismatch":
        return name in row
    return row.get(name) not in (None, [])


def _cell(name: str, value: Any) -> Any:
    if value is None or isinstance(value, str) or name in INTEGER_COLUMNS:
        return value
    if name == "likely_causes":
        return ", ".join(value)
    return json.dumps(value, ensure_ascii=False, default=str)


def _shown(cell: object) -> str:
    text = "null" if cell is None else str(cell)
    return _printable(text[:MAX_CELL_CHARACTERS]) + "..." * (len(text) > MAX_CELL_CHARACTERS)


def _printable(text: str) -> str:
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def _markup(text: str) -> str:
    # Not every notebook heeds the ignore classes, but none looks for maths across elements.
    escaped = html.escape(text)
    return escaped.replace("$", "<span>$</span>").replace("\\", "<span>\\</span>")
