"""A document that is a zip file of parts. Most follow the Open Packaging Conventions (ECMA-376, part 2)."""

import io
import posixpath
import re
import zipfile
from typing import NamedTuple
from urllib.parse import unquote

from intranet_crawler.extract import xml_tree
from intranet_crawler.extract.archives import ZIP_ERRORS
from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.limits import MAX_PART_BYTES, MAX_UNPACKED_BYTES, MB
from intranet_crawler.extract.sniff import encrypted
from intranet_crawler.extract.xml_tree import Element, find_all, find_text
from intranet_crawler.states import Reason, RefusedError

_PIECE = re.compile(r"/\[\d+\](?:\.last)?\.piece$")  # a part may be stored in pieces, which stand in order


class Relation(NamedTuple):
    id: str
    kind: str  # the last word of its type
    target: str  # a part's name, or a URL
    is_external: bool


class Package:
    """Part names are compared without case. A part that is missing or damaged reads as empty."""

    def __init__(self, data: bytes) -> None:
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        entries = self._zip.infolist()
        if sum(entry.file_size for entry in entries) > MAX_UNPACKED_BYTES:
            raise RefusedError(Reason.TOO_LARGE, f"The document unpacks to more than {MAX_UNPACKED_BYTES // MB} MB.")
        if any(entry.flag_bits & 1 for entry in entries):
            raise encrypted()
        self._parts: dict[str, list[zipfile.ZipInfo]] = {}
        for entry in entries:
            self._parts.setdefault(_PIECE.sub("", resolve("", entry.filename)), []).append(entry)

    def read(self, name: str) -> bytes:
        try:
            return b"".join(self._zip.read(entry) for entry in self._parts.get(name, ()))
        except ZIP_ERRORS:
            return b""

    def xml(self, name: str) -> Element:
        size = sum(entry.file_size for entry in self._parts.get(name, ()))
        return xml_tree.parse(self.read(name) if size <= MAX_PART_BYTES else b"")

    def zipped_with(self, name: str, content: bytes) -> bytes:
        """Its XML parts alone, with one of them replaced."""
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w") as copy:
            for part in self._parts:
                if part.endswith((".xml", "mimetype")):
                    copy.writestr(self._parts[part][0].filename, content if part == name else self.read(part))
        return data.getvalue()

    def relations(self, name: str = "") -> list[Relation]:
        """Those of a part, or of the package itself."""
        folder, file = posixpath.split(name)
        relations = []
        for element in find_all(self.xml(posixpath.join(folder, "_rels", f"{file}.rels")), "Relationship"):
            is_external = element.get("TargetMode") == "External"
            target = element.get("Target", "")
            kind = element.get("Type", "").rpartition("/")[2]
            relations.append(
                Relation(element.get("Id", ""), kind, target if is_external else resolve(name, target), is_external)
            )
        return relations

    def related(self, name: str, kind: str) -> list[str]:
        return [each.target for each in self.relations(name) if each.kind == kind and not each.is_external]

    def add_properties(self, draft: Draft) -> None:
        for name in self.related("", "core-properties") or ["docprops/core.xml"]:
            properties = self.xml(name)
            draft.titles.append(find_text(properties, "title"))
            draft.date(find_text(properties, "modified"))
            draft.date(find_text(properties, "created"))


def resolve(name: str, reference: str) -> str:
    """The part that another refers to."""
    path = unquote(reference.strip()).replace("\\", "/")
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(name), path)).lstrip("/").lower()
