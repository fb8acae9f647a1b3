"""What fetches the URLs of one scheme. scope/schemes.py names each."""

from abc import ABC, abstractmethod

from intranet_crawler.fetch.http.client import Client
from intranet_crawler.fetch.http.cookies import CookieJar
from intranet_crawler.fetch.logins.login import Login
from intranet_crawler.fetch.messages import FetchRequest, FetchResponse


class Transport(ABC):
    def __init__(self, client: Client, jar: CookieJar | None) -> None:
        self._client = client
        self._jar = jar

    @abstractmethod
    async def fetch(self, request: FetchRequest, login: Login | None) -> FetchResponse:
        """Raises RefusedError where the server wants a login that is missing or wrong."""

    @abstractmethod
    async def fetch_as_guest(self, request: FetchRequest, login: Login | None) -> FetchResponse:
        """With nothing of the site's login, if it has one. A demand for one comes back as 401."""

    @abstractmethod
    async def close(self) -> None: ...
