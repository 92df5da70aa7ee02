"""Reads a document as sections that keep their headings and pages."""

import logging
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from nightclerk._upstream.internals import docx_element
from nightclerk.core.errors import UsageError, needing
from nightclerk.core.limits import check_size, check_unpacked_size

SUFFIXES = (".md", ".markdown", ".txt", ".html", ".htm", ".pdf", ".docx")
# A picture with fewer letters than this beside it may be a scan under a typed header or stamp.
_FEW_LETTERS = 800
_PAGE_SIZED_PIXELS = 300_000
_PAGE_SIZED_EMU = 12 * 360_000  # 12 cm high.

Headings = list[tuple[int, str]]


@dataclass(frozen=True)
class Section:
    text: str
    heading: str = ""
    page: int | None = None


@dataclass
class Document:
    """`unreadable` has the pages whose text is missing or garbled, as in a scan."""

    sections: list[Section] = field(default_factory=list)
    unreadable: list[int] = field(default_factory=list)


def read_document(file: str | Path) -> Document:
    """Markdown, text, HTML, PDF or Word. A section ends at each heading and each page."""
    file = Path(file)
    suffix, document = file.suffix.lower(), Document()
    if suffix not in SUFFIXES:
        raise UsageError(f"{file} is not Markdown, text, HTML, PDF or Word (.docx). Save it as one of those.")
    try:
        check_size(file)
        if suffix == ".pdf":
            sections = _of_pdf(file, document.unreadable)
        elif suffix == ".docx":
            sections = _of_word(file, document.unreadable)
        elif suffix == ".txt":
            sections = iter([Section(file.read_text("utf-8-sig"))])
        else:
            sections = _of_markdown(_html_as_markdown(file) if "htm" in suffix else file.read_text("utf-8-sig"))
        document.sections = [
            Section(_storable(each.text), _storable(each.heading)[:500], each.page)
            for each in sections
            if re.search(r"\w", each.text)
        ]
    except UsageError:
        raise
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror or error}.") from None
    except UnicodeError:
        raise UsageError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except Exception as error:  # Each library has errors of its own for a file that is cut short or misnamed.
        raise UsageError(f"{file} is damaged, or is not a {suffix} file ({type(error).__name__}).") from None
    if not document.sections:
        raise UsageError(f"{file} has no readable text.{' If it is a scan, run OCR on it.' * (suffix == '.pdf')}")
    return document


def _storable(text: str) -> str:
    return "\n".join(line.rstrip(" \t") for line in re.sub("[\0\ud800-\udfff]", "", text).split("\n"))


def _under(headings: Headings, level: int, title: str) -> Headings:
    return [*(each for each in headings if each[0] < level), (level, " ".join(title.split()))]


def _path(headings: Headings) -> str:
    return " › ".join(title for _, title in headings if title)


def _of_markdown(text: str) -> Iterator[Section]:
    from markdown_it import MarkdownIt

    text = re.sub(r"\A---\n(\w[\w-]*:.*\n)(?:.+\n){0,50}?---\n", "", text)  # Front matter.
    lines, tokens, start = text.split("\n"), MarkdownIt().parse(text), 0
    headings: Headings = []
    for position, token in enumerate(tokens):
        if token.type == "heading_open" and token.map and token.level == 0:
            yield Section("\n".join(lines[start : token.map[0]]), _path(headings))
            headings, start = _under(headings, int(token.tag[1]), tokens[position + 1].content), token.map[1]
    yield Section("\n".join(lines[start:]), _path(headings))


_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden", re.I)


def _html_as_markdown(file: Path) -> str:
    with needing("documents"):
        from bs4 import BeautifulSoup
        from bs4.element import NavigableString
        from markdownify import MarkdownConverter

    page = BeautifulSoup(file.read_bytes(), "html.parser")
    # What a reader does not see was not vetted by reading the page.
    for unseen in [*page.select("title, script, style, template, nav, [hidden]"), *page.find_all(style=_HIDING)]:
        unseen.extract()
    for text in page.find_all(string=re.compile(r"^\s*#")):  # It would pass for a heading.
        if type(text) is NavigableString and not text.find_parent(["pre", "code"]):
            text.replace_with(text.replace("#", "\\#", 1))
    plain: dict[str, Any] = {"escape_asterisks": False, "escape_underscores": False, "table_infer_header": True}
    return str(
        MarkdownConverter(heading_style="atx", strip=["a", "img", "b", "strong", "i", "em"], **plain).convert_soup(page)
    )


def _of_pdf(file: Path, unreadable: list[int]) -> Iterator[Section]:
    with needing("documents"):
        from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    reader = PdfReader(file)
    if reader.is_encrypted and not reader.decrypt(""):
        raise UsageError(f"{file} is locked with a password. Save a copy without one.")
    bookmarks: dict[int | None, Headings] = {}

    def note(outline: list[Any], level: int) -> None:
        for each in outline:
            if isinstance(each, list):
                note(each, level + 1)
            else:
                bookmarks.setdefault(reader.get_destination_page_number(each), []).append((level, each.title or ""))

    note(reader.outline, 1)
    headings: Headings = []
    for number, page in enumerate(reader.pages, 1):
        rest = page.extract_text()
        garbled = len(re.findall("[\0-\x08\x0e-\x1f\ue000-\uf8ff\ufffd]", rest)) > len(rest) / 5
        # A scan often has its page number as text, and nothing else.
        rest = "" if garbled or not re.search(r"[^\W\d_]{2}", rest) else rest
        if not rest or (len(re.findall(r"\w", rest)) < _FEW_LETTERS and _has_a_large_picture(page)):
            unreadable.append(number)
        for level, title in bookmarks.get(number - 1, ()):
            if found := re.search(rf"(?m)^\s*{re.escape(title.strip())}\s*$", rest):
                yield Section(rest[: found.start()], _path(headings), number)
                rest = rest[found.end() :]
            headings = _under(headings, level, title)
        yield Section(rest, _path(headings), number)


def _has_a_large_picture(holder: Any, depth: int = 0) -> bool:
    resources = holder["/Resources"] if "/Resources" in holder else {}  # noqa: SIM401  (`get` follows no reference.)
    drawn = [each.get_object() for each in resources["/XObject"].values()] if "/XObject" in resources else []
    return any(
        each["/Width"] * each["/Height"] >= _PAGE_SIZED_PIXELS
        if each.get("/Subtype") == "/Image"
        else depth < 2 and _has_a_large_picture(each, depth + 1)
        for each in drawn
    )


def _of_word(file: Path, unreadable: list[int]) -> Iterator[Section]:
    """Word stores no page numbers, only where pages broke when it last drew them."""
    with needing("documents"):
        import docx
        from docx.table import Table

    with zipfile.ZipFile(file) as archive:
        check_unpacked_size(archive)
    document = docx.Document(str(file))
    breaks = (
        ".//w:lastRenderedPageBreak"
        if document.element.xpath(".//w:lastRenderedPageBreak")
        else ".//w:br[@w:type='page']"
    )
    while controls := document.element.body.xpath("./w:sdt"):  # The library passes over what a content control holds.
        for inner in controls[0].findall("{*}sdtContent/*"):
            controls[0].addprevious(inner)
        document.element.body.remove(controls[0])
    headings: Headings = []
    lines: list[str] = []
    page = began = 1
    for block in document.iter_inner_content():
        if isinstance(block, Table):
            text, level = "\n".join(" | ".join(_words(cell) for cell in row.cells) for row in block.rows), None
        else:
            style = re.fullmatch(r"(?i)(?:heading|标题) ?(\d)|title", (block.style and block.style.name) or "")
            text, level = _words(block), int(style[1] or 0) if style else None
            if re.search(r"(?:\w+ ){6}.*[.;]$|[。；]$", text):  # Numbered clauses are often styled as headings.
                level = None
        page += len(docx_element(block).xpath(breaks))
        heights = docx_element(block).xpath(".//wp:extent/@cy")
        if any(int(each) >= _PAGE_SIZED_EMU for each in heights) and page not in unreadable:
            unreadable.append(page)
        if level is not None or page != began:
            yield Section("\n\n".join(lines), _path(headings), began)
            lines, began = [], page
        if level is None:
            lines.append(text)
        else:
            headings = _under(headings, level, text)
    yield Section("\n\n".join(lines), _path(headings), began)


def _words(block: Any) -> str:
    """With tracked insertions and text boxes, which the library's own `text` leaves out."""
    parts = docx_element(block).xpath(".//w:t | .//w:r/w:tab | .//w:br | .//w:p")
    return "".join(each.text or "" if each.tag.endswith("}t") else " " for each in parts).strip()
