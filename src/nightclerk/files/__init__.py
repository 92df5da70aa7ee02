"""Reads files as people really save them. Call these inside a read tool, so that the journal has what a run saw."""

from nightclerk.files.cells import AmbiguousError
from nightclerk.files.documents import Document, Section, read_document
from nightclerk.files.tables import read_table

__all__ = ["AmbiguousError", "Document", "Section", "read_document", "read_table"]
