"""A document that is a zip file of parts. Most follow the Open Packaging Conventions (ECMA-376, part 2)."""

import io
import posixpath
import re
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple
from urllib.parse import quote, unquote

from lxml import etree

from intranet_crawler.extract import xml_tree
from intranet_crawler.extract.archives import ZIP_ERRORS
from intranet_crawler.extract.draft import Draft
from intranet_crawler.extract.limits import MAX_PART_BYTES, MAX_UNPACKED_BYTES, MB
from intranet_crawler.extract.office import properties
from intranet_crawler.extract.refusals import encrypted
from intranet_crawler.extract.xml_tree import Element, find_all
from intranet_crawler.states import Reason, RefusedError

SCHEMAS = "http://schemas.openxmlformats.org"
RELATIONS = f"{SCHEMAS}/officeDocument/2006/relationships"

_ESCAPES = re.compile(r"(?:_x[\dA-Fa-f]{4}_)+", re.ASCII)
_PIECE = re.compile(r"/\[\d+\](?:\.last)?\.piece$")  # a part may be stored in pieces, which stand in order
_RELATION_IDS = etree.XPath(".//@*[contains(namespace-uri(), 'relationships')]", smart_strings=False)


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
        for entry in {entry.filename: entry for entry in entries}.values():  # of two with one name, the later counts
            self._parts.setdefault(_PIECE.sub("", resolve("", entry.filename)), []).append(entry)
        self._replaced: dict[str, bytes] = {}
        self._trees: dict[str, Element] = {}  # of the replaced parts, which spares parsing them again
        self.incomplete: set[str] = set()  # the parts of which `xml_to_change` gave only some

    def read(self, name: str) -> bytes:
        if name in self._replaced:
            return self._replaced[name]
        try:
            return b"".join(self._zip.read(entry) for entry in self._parts.get(name, ()))
        except ZIP_ERRORS:
            return b""

    def xml(self, name: str) -> Element:
        if name in self._trees:
            return self._trees[name]
        return xml_tree.parse(b"" if self._size(name) > MAX_PART_BYTES else self.read(name))

    def xml_names(self) -> list[str]:
        return [name for name in self._parts if name.endswith(".xml")]

    def start_of_xml(self, name: str) -> tuple[Element, bool]:
        """As much of a part as damage and the size limit allow, and whether that is all of it."""
        root, is_whole = xml_tree.parse_checked(self.read(name)[:MAX_PART_BYTES])
        return root, is_whole or not self._size(name)

    def xml_to_change(self, name: str, signs: re.Pattern[bytes], draft: Draft) -> Element | None:
        """None if the part has none of the signs of hidden text, which spares most parts a parse."""
        data = self.read(name)
        is_wide = b"\0" in data[:4]  # signs are not found in UTF-16
        if not data or not (is_wide or signs.search(data)):
            return None
        root, is_whole = self.start_of_xml(name)
        if not is_whole:
            self.incomplete.add(name)
            draft.note_doubt()
        return root

    def replace(self, name: str, root: Element) -> None:
        if name in self._parts:
            self._replaced[name] = etree.tostring(root, encoding="utf-8")
            self._trees[name] = root

    @contextmanager
    def changing(self, name: str, root: Element) -> Iterator[None]:
        """Replaces a part afterwards. What is erased from it takes its links, charts and diagrams along."""
        before = _relation_ids(root)
        yield
        self.replace(name, root)
        if erased := before - _relation_ids(root):
            relations = self.xml(relations_part(name))
            relations[:] = [each for each in relations if each.get("Id") not in erased]
            self.replace(relations_part(name), relations)

    def zipped(self, *others: str) -> bytes:
        """A copy with its XML parts alone, as they are now. `others` are XML parts whose names may not say so."""
        names = (name for name in self._parts if name.endswith((".xml", ".rels", "mimetype")) or name in others)
        return zip_of({self._spelling(name): self.read(name) for name in names})

    def excerpt(self, main: str, kind: str, *names: str, contents: Mapping[str, bytes] | None = None) -> bytes:
        """A package of these parts, and a main part that refers to the first. `contents` replace theirs."""
        contents = contents or {}
        files: dict[str, bytes | str] = {
            "_rels/.rels": relations_xml({"officeDocument": "main.xml"}),
            "main.xml": main,
            "_rels/main.xml.rels": relations_xml({kind: self._spelling(names[0]).lstrip("/")}),
        }
        for name in (*names, *map(relations_part, names), *contents):
            if content := contents.get(name) or self.read(name):
                files[self._spelling(name)] = content
        return zip_of(files)

    def relations(self, name: str) -> list[Relation]:
        """Those of a part. The package's own have the empty name."""
        relations = []
        for element in find_all(self.xml(relations_part(name)), "Relationship"):
            is_external = element.get("TargetMode") == "External"
            target = element.get("Target", "")
            kind = element.get("Type", "").rpartition("/")[2]
            relations.append(
                Relation(element.get("Id", ""), kind, target if is_external else resolve(name, target), is_external)
            )
        return relations

    def related(self, name: str, kind: str) -> list[str]:
        return [each.target for each in self.relations(name) if each.kind == kind and not each.is_external]

    def part_of(self, name: str, kind: str) -> str:
        """The one part of a kind that belongs to another. If no relation names it, it has its usual name."""
        return next(iter(self.related(name, kind)), resolve(name, f"{kind}.xml"))

    def main_part(self) -> str:
        return next(iter(self.related("", "officeDocument")), "")

    def listed(self, name: str, tag: str) -> list[tuple[Element, str]]:
        """A part's entries for its slides or its sheets, in order, each with the part that it stands for."""
        targets = {each.id: each.target for each in self.relations(name) if not each.is_external}
        entries = ((entry, _relation_ids(entry) & targets.keys()) for entry in find_all(self.xml(name), tag))
        return [(entry, targets[min(ids)]) for entry, ids in entries if ids]

    def add_properties(self, draft: Draft) -> None:
        for name in self.related("", "core-properties") or ["docprops/core.xml"]:
            properties.add(self.xml(name), properties.OFFICE_XML, draft, unescaped)

    def _spelling(self, name: str) -> str:
        return _PIECE.sub("", self._parts[name][0].filename) if name in self._parts else name

    def _size(self, name: str) -> int:
        return sum(entry.file_size for entry in self._parts.get(name, ()))


def unescaped(text: str) -> str:
    """Office writes _x000D_ for a character that XML would not keep (ECMA-376, 22.9.2.19)."""
    return _ESCAPES.sub(_escaped_characters, text) if "_x" in text else text


def _escaped_characters(escapes: re.Match[str]) -> str:
    return bytes.fromhex(escapes[0].replace("_x", "").replace("_", "")).decode("utf-16be", "ignore")


def zip_of(files: Mapping[str, bytes | str]) -> bytes:
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as package:
        for name, content in files.items():
            package.writestr(name, content)
    return data.getvalue()


def relations_xml(targets: Mapping[str, str]) -> str:
    """The targets are by their kinds, which are their ids too."""
    each = (
        f'<Relationship Id="{kind}" Type="{RELATIONS}/{kind}" Target="/{quote(to)}"/>' for kind, to in targets.items()
    )
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{"".join(each)}</Relationships>'


def _relation_ids(root: Element) -> set[str]:
    return set(_RELATION_IDS(root))


def relations_part(name: str) -> str:
    folder, file = posixpath.split(name)
    return posixpath.join(folder, "_rels", f"{file}.rels")


def resolve(name: str, reference: str) -> str:
    """The part that another refers to."""
    path = unquote(reference.strip()).replace("\\", "/")
    return posixpath.normpath(posixpath.join("/", posixpath.dirname(name), path)).lstrip("/").lower()
