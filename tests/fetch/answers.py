"""The HTTP parser, fed with bytes in given pieces and no socket."""

from intranet_crawler.fetch.http.body import BodyReader
from intranet_crawler.fetch.http.connection import Connection
from intranet_crawler.fetch.http.head import read_head
from intranet_crawler.fetch.messages import ExchangeError, FetchRequest
from intranet_crawler.fetch.spool import Spool
from intranet_crawler.states import RefusedError


class Pieces(Connection):
    def __init__(self, pieces):
        super().__init__()
        self._pieces = filter(None, pieces)

    async def fill(self):
        piece = next(self._pieces, b"")
        self.buffer += piece
        return bool(piece)


async def parse(pieces, **fields):
    """The status, the headers and the body, or else the kind of refusal."""
    connection = Pieces(pieces)
    try:
        head = await read_head(connection)
        with Spool() as spool:
            reader = BodyReader(connection, head, FetchRequest(url="http://wiki/", address="", **fields), spool)
            await reader.receive()
            return head.status, head.headers, await reader.load()
    except ExchangeError:
        return "broken"
    except RefusedError as error:
        return error.refusal.reason
