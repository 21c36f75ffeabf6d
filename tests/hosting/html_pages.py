"""Reading a page's text and links without a browser."""

from html.parser import HTMLParser


class Page(HTMLParser):
    """A parsed page. `text` has no style or script, and has one space between words."""

    def __init__(self, html):
        super().__init__()
        self.elements = []
        self._pieces = []
        self.feed(html)
        self.text = " ".join("".join(self._pieces).split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.cdata_elem not in ("style", "script"):
            self._pieces.append(data)

    def values_of(self, attribute):
        """List the values that this attribute has in the page."""
        return [attributes[attribute] for _, attributes in self.elements if attribute in attributes]
