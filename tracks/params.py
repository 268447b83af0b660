"""TORCS's XML parameter files, as nested dictionaries."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

from tracks.installation import TrackError

Params = Mapping[str, Any]


def write_params(path: Path, params: Params) -> None:
    """Write sections (mappings), strings and numbers, the last in SI units."""
    root = ElementTree.Element("params", name=path.stem)
    _fill(root, params)
    ElementTree.indent(root)
    path.parent.mkdir(parents=True, exist_ok=True)
    ElementTree.ElementTree(root).write(path, encoding="UTF-8")


def _fill(parent: ElementTree.Element, params: Params) -> None:
    for name, value in params.items():
        if isinstance(value, Mapping):
            _fill(ElementTree.SubElement(parent, "section", name=name), value)
        else:
            tag = "attstr" if isinstance(value, str) else "attnum"
            ElementTree.SubElement(parent, tag, name=name, val=str(value))


def read_params(path: Path) -> dict[str, Any]:
    """Read a file with every value as text. Files included through entities are left out."""
    sections: list[dict[str, Any]] = [{}]

    def start(tag: str, attributes: dict[str, str]) -> None:
        name = attributes.get("name", "")
        if tag == "section":
            sections[-1][name] = {}
            sections.append(sections[-1][name])
        elif "val" in attributes:
            sections[-1][name] = attributes["val"]

    def end(tag: str) -> None:
        if tag == "section":
            sections.pop()

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = start, end
    try:
        # Several of TORCS's own files claim UTF-8 and hold Latin-1 in their comments.
        parser.Parse(path.read_text(encoding="utf-8-sig", errors="replace"), True)
    except expat.ExpatError as error:
        raise TrackError(f"{path} is not well-formed XML: {error}") from error
    return sections[0]
