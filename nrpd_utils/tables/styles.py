"""How a browser would show an HTML element: hidden, raised, struck out, or on a line of its own."""

import re

from turbohtml import Document, Element
from turbohtml.cssom import StyleDeclaration, StyleSheet, computed_style

_NEVER_SHOWN = {"head", "script", "style", "template", "title", "noscript"}
_BLOCKS = set("address article blockquote br caption dd div dt footer h1 h2 h3 h4 h5 h6 header hr li p pre".split())
_BLOCKS |= {"section", "table", "tr", "td", "th"}
_LENGTH = re.compile(r"-?\d*\.?\d+")
_PROPERTIES = "display visibility opacity color font-size position top bottom left width vertical-align".split()


def _strikes(style: StyleDeclaration) -> bool:
    return any("line-through" in (style.get(name) or "") for name in ("text-decoration", "text-decoration-line"))


def prepare_styles(page: Document) -> None:
    """Rewrite a page so that `Style` finds all that its style sheets say."""
    for sheet in page.select("style"):
        if sheet.attrs.get("media") == "print":
            sheet.decompose()
            continue
        sheet.text = re.sub("<!--|-->", "", sheet.text)  # Excel and Word wrap their rules in a comment.
        # `computed_style` leaves out text decoration.
        for rule in StyleSheet(sheet.text).rules:
            for element in page.select(rule.selector_text) if _strikes(rule.style) else ():
                element.attrs["style"] = f"text-decoration: line-through; {element.attrs.get('style') or ''}"


class Style:
    """One element's style, from its tag, its attributes and the page's own style sheets."""

    def __init__(self, element: Element) -> None:
        computed = computed_style(element)
        self.element = element
        self.values = {name: computed[name].lower() for name in _PROPERTIES}

    def _length(self, name: str) -> float | None:
        found = _LENGTH.match(self.values[name])
        return float(found[0]) if found else None

    @property
    def is_absent(self) -> bool:
        """Return whether it takes no place on the page, so that the cells after it move up."""
        if self.element.tag in _NEVER_SHOWN or "hidden" in self.element.attrs:
            return True
        if self.values["display"] == "none" or self.values["visibility"] == "collapse":
            return True
        if self.values["position"] != "absolute":
            return False
        # Text for screen readers is moved off the page or cut to one pixel.
        return (self._length("left") or 0) < -500 or self.values["width"] in ("0", "1px")

    @property
    def has_invisible_text(self) -> bool:
        if self.values["visibility"] == "hidden" or self.values["color"] == "transparent":
            return True
        return self._length("font-size") == 0 or self._length("opacity") == 0

    @property
    def is_block(self) -> bool:
        return self.element.tag in _BLOCKS or self.values["display"] in ("block", "flex", "list-item")

    @property
    def is_raised(self) -> bool:
        if self.is_block:
            return False
        if self.element.tag == "sup" or self.values["vertical-align"] == "super":
            return True
        lift = max(self._length("bottom") or 0, -(self._length("top") or 0))
        is_moved_up = self.values["position"] == "relative" and lift > 0
        return is_moved_up or (self._length("vertical-align") or 0) > 0

    @property
    def is_struck(self) -> bool:
        own = self.element.attrs.get("style")
        return self.element.tag in ("del", "s", "strike") or bool(own and _strikes(StyleDeclaration.parse(str(own))))
