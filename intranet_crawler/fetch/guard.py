"""The checks on requests that a fetch makes of its own accord: a page's scripts, and the steps of a login."""

from typing import Protocol


class Guard(Protocol):
    async def permit(self, url: str) -> str | None:
        """The checked address, if the scope and robots.txt allow the URL."""

    async def sign_on_address(self, url: str) -> str | None:
        """The address of a host that the user listed for sign-on, unless it is excluded."""
