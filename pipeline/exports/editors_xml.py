"""What Final Cut's two XML formats share."""

from typing import TypeAlias

from lxml import etree

from pipeline.text.names import tidy

Element: TypeAlias = etree._Element
_SIGNATURE = "<!-- Written by scene-actors -->"  # an edit suite that saves the file again drops comments
_NOT_IN_XML = dict.fromkeys((0xFFFE, 0xFFFF), "\N{REPLACEMENT CHARACTER}")


def add(parent: Element, tag: str, text: object = None, /, **attributes: object) -> Element:
    """An attribute that is None is left out."""
    element = etree.SubElement(parent, tag, {key: _plain(each) for key, each in attributes.items() if each is not None})
    element.text = None if text is None else _plain(text)
    return element


def document(root: Element) -> str:
    body = etree.tostring(root, encoding="unicode", pretty_print=True)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE {root.tag!s}>\n{_SIGNATURE}\n{body}'


def is_ours(old: str, new: str) -> bool:
    return old.startswith(new[: new.index(_SIGNATURE)] + _SIGNATURE)


def _plain(value: object) -> str:
    text = str(value)
    return text if text.isprintable() else tidy(text).translate(_NOT_IN_XML)
