"""What a front page shows of its site, so that two origins can be compared."""

import hashlib
import re

from intranet_crawler.scope import urls
from intranet_crawler.scope.places import GENERIC
from intranet_crawler.sites.evidence import Page


def fingerprint(front_page: Page, kind: str) -> str:
    """The same for two views of one front page, though a clock or a visitor counter has moved on."""
    paths = [urls.split(link.url)[1] for link in front_page.links if link.url.startswith(urls.FETCHABLE)]
    parts = front_page.title, re.sub(r"\d+", "", front_page.text), *paths
    is_generic = kind == "default-page" or front_page.login_form or front_page.script_shell or not paths
    digest = hashlib.sha256("\n".join(parts).encode()).hexdigest()[:32]
    return GENERIC + digest if is_generic else digest


def redirect_fingerprint(location: str) -> str:
    """For a front page that only sends its visitors to another server."""
    return GENERIC + hashlib.sha256(location.encode()).hexdigest()[:32]
