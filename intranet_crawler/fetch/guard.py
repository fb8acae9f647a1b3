"""The checks on requests that a fetch makes of its own accord: a page's scripts, and the steps of a login."""

from typing import Protocol

from intranet_crawler.fetch.messages import Fetch


class Guard(Protocol):
    async def permit(self, url: str, post: bytes | None = None, *, fetch: Fetch | None = None) -> str | None:
        """The checked address, if the URL could be leased. `post` is the body, where the request is a POST.

        A login that is under way gives its own `fetch` for robots.txt, since any other would wait for that login.
        """

    async def sign_on_address(self, url: str, known: str | None = None) -> str | None:
        """The address for a step of a login, which need not be a target, unless it is excluded."""
