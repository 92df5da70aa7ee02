"""Draws the brief. The same facts give the same bytes, so a step that executes again asks for the same write."""

import os
import re
from decimal import Decimal
from functools import cache, partial
from io import BytesIO
from typing import TYPE_CHECKING, Any
from xml.sax.saxutils import escape

from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import A4
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.cidfonts import UnicodeCIDFont
from reportlab.pdfbase.pdfmetrics import registerFont
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.platypus import Flowable, Paragraph, SimpleDocTemplate, Spacer, Table

from nodes.risk_brief.wording import said

if TYPE_CHECKING:
    from nodes.risk_brief.steps import State

_COLOURS = {"low": "#1d7a3e", "medium": "#a86400", "high": "#b3261e", "unknown": "#a86400"}
_ROWS_SHOWN = 40


@cache
def _chinese_font(file: str | None) -> str:
    """Without PDF_FONT, a TrueType file to embed, the reader's viewer supplies one."""
    font = TTFont("Embedded", file) if file else UnicodeCIDFont("STSong-Light")
    registerFont(font)
    return str(font.fontName)


def _text(words: object, size: float = 10, colour: str = "#1c2430", **style: Any) -> Paragraph:
    font, plain = _chinese_font(os.environ.get("PDF_FONT")), " ".join(str(words).split())[:600]
    marked = re.sub("[^\x20-\xff–’]+", lambda found: f'<font name="{font}">{found[0]}</font>', escape(plain))
    wrap = "CJK" if re.search("[一-鿿]", plain) else None
    return Paragraph(
        marked,
        ParagraphStyle("", fontSize=size, leading=size * 1.45, textColor=HexColor(colour), wordWrap=wrap, **style),
    )


def _table(rows: list[list[Paragraph]], widths: list[int], repeat: int = 0) -> Table:
    rules: Any = [("LINEBELOW", (0, 0), (-1, -1), 0.4, "#d5dae1"), ("VALIGN", (0, 0), (-1, -1), "TOP")]
    return Table(rows, widths, style=rules, repeatRows=repeat)


def brief(state: "State") -> bytes:
    account, marks, say = state["account"], state["fraud_marks"], partial(said, state["language"])
    heading, quiet = partial(_text, size=13, spaceBefore=18, spaceAfter=4), partial(_text, size=9, colour="#5b6675")
    amounts = [each.amount for each in state["transactions"]]
    received, sent = (f"{abs(sum((it for it in amounts if it * sign > 0), Decimal(0))):,.2f}" for sign in (1, -1))
    facts = [
        _text(f"{account.name} ({account.id})"),
        _text(state["ticket_id"]),
        _text(f"{state['since']:%Y-%m-%d} – {state['until']:%Y-%m-%d} ({account.zone})"),
        _text(say("totals", len(amounts), received, account.currency, sent, account.currency)),
        _text(say("unread") if state["credit_score"] is None else state["credit_score"]),
        _text(say(state["level"]), 13, _COLOURS[state["level"]]),
    ]
    story: list[Flowable] = [_text(say("title"), 20), quiet(say("internal")), Spacer(0, 10)]
    story.append(
        _table([[quiet(name), it] for name, it in zip(say("facts").split("|"), facts, strict=True)], [100, 370])
    )
    story += [heading(say("findings")), *([] if state["findings"] else [_text(say("none"))])]
    for finding in state["findings"]:
        *left, right = say("columns").split("|")
        rows = [[*map(quiet, left), quiet(right, alignment=2)]]
        for each in finding.transactions[:_ROWS_SHOWN]:
            cells = f"{each.at:%Y-%m-%d %H:%M}", say(each.kind), each.counterparty
            rows.append([*map(_text, cells), _text(f"{each.amount:,.2f}", alignment=2)])
        story += [_text(say(finding.rule), 11, spaceBefore=8, keepWithNext=True), _table(rows, [110, 70, 190, 100], 1)]
        if (more := len(finding.transactions) - _ROWS_SHOWN) > 0:
            story.append(quiet(say("more", more)))
    story.append(heading(say("marks")))
    story += [_text(f"{each.on}: {each.reason}") for each in marks or ()] or [
        _text(say("unread" if marks is None else "none"))
    ]
    story += [heading(say("wording")), _text(state["wording"]), Spacer(0, 4), quiet(say(state["read_by"]))]
    page = BytesIO()
    margins: dict[str, Any] = dict.fromkeys(("leftMargin", "rightMargin", "topMargin", "bottomMargin"), 56)
    SimpleDocTemplate(page, pagesize=A4, title=say("title"), invariant=True, **margins).build(story)
    return page.getvalue()
