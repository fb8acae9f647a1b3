import pytest

from intranet_crawler.extract.read import read
from intranet_crawler.extract.reading import Source


@pytest.mark.parametrize(
    ("markup", "hazard"),
    [
        ('<a href="/x" data-method="post">', "method"),
        ('<a href="/x" data-turbo-method="DELETE">', "method"),
        ('<a href="/x" hx-post="/x">', "method"),
        ('<a href="/x" onclick="document.forms.f.submit(); return false">', "method"),
        ('<a href="/x" data-confirm="Sure?">', "confirmation"),
        ('<a href="/x" class="js-modal-confirm">', "confirmation"),
        ('<a href="/x" @click="confirmRemoval">', "confirmation"),
        ("<b onclick=\"if (confirm('Sure?')) location = '/x'\">", "confirmation"),
        ("<a href=\"javascript:if (confirm('Sure?')) location = '/x'\">", "confirmation"),
        ('<a href="/x" role="button">', "button"),
        ("<button onclick=\"location = '/x'\">", "button"),
        ('<a href="/x" class="btn btn-primary" data-method="get" data-post="17" data-confirm="false">', None),
        ('<a href="/x" data-method="delete">Delete</a> <a href="/x">', None),
        ('<a href="/x">Zap</a> <a href="/x" data-confirm="Sure?">', "confirmation"),
    ],
)
def test_how_a_page_marks_a_link(markup, hazard):
    for folder in ("a", "b"):  # the second reading is a copy of the first
        (link,) = read(Source(url=f"http://wiki/{folder}/", body=markup.encode(), content_type="text/html")).links
        assert (link.url, link.hazard) == ("http://wiki/x", hazard)
