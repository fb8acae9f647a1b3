"""The code blocks of the manual, with a test's own names in place of its examples."""

import re

from tests.support.product import PROJECT


def blocks(page, language, replacements):
    text = (PROJECT / "docs" / page).read_text()
    for theirs, ours in replacements.items():
        assert theirs in text
        text = text.replace(theirs, ours)
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
