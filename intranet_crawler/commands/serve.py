"""`scrapy serve`: the search and inventory pages."""

import argparse
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from ipaddress import ip_network
from pathlib import Path
from typing import TYPE_CHECKING

from intranet_crawler.components.reading_command import ReadingCommand
from intranet_crawler.errors import ConfigError

if TYPE_CHECKING:
    from intranet_crawler.search.engine import Backend
    from intranet_crawler.web.visitors import Proxy

_DEFAULT_PORT = 8000


class Command(ReadingCommand):
    summary = "Serve the search and inventory pages"
    description = "Serve the search and inventory pages until Ctrl-C. They work during a crawl."
    prints_rows = False
    takes_site = False

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument(
            "--port", type=int, default=_DEFAULT_PORT, metavar="N", help="0 picks a free one (default %(default)s)"
        )
        parser.add_argument(
            "--bind", default="127.0.0.1", metavar="ADDRESS", help="where to listen (default %(default)s)"
        )
        parser.add_argument("--cert", type=Path, metavar="FILE", help="serve HTTPS with this PEM certificate and chain")
        parser.add_argument("--key", type=Path, metavar="FILE", help="the certificate's private key, in PEM")
        parser.add_argument(
            "--inventory",
            action=argparse.BooleanOptionalAction,
            help="also serve the servers, status and why pages (by default, only on loopback and not through a proxy;"
            " with sign-in, only ever to admins)",
        )
        parser.add_argument(
            "--groups-header", metavar="NAME", help="the header in which a reverse proxy names the viewer's groups"
        )
        parser.add_argument(
            "--trusted-proxy",
            action="append",
            default=[],
            metavar="ADDRESS",
            help="the address or range of a proxy whose headers are believed, in place of loopback (may be repeated)",
        )
        parser.add_argument(
            "--opensearch", action="store_true", help="search the index at INTRANET_OPENSEARCH_URL, with no store"
        )

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from intranet_crawler.config.live import LiveSettings
        from intranet_crawler.config.serving import ServeConfig
        from intranet_crawler.search.opensearch.backend import OpenSearchBackend
        from intranet_crawler.web.actions import Actions
        from intranet_crawler.web.live_options import LiveOptions
        from intranet_crawler.web.server import serve
        from intranet_crawler.web.sign_in import require_extra
        from intranet_crawler.web.tls import name_in, server_context

        self.no_arguments(args)
        if not 0 <= opts.port < 65536:
            raise ConfigError(f"--port {opts.port}: a port is a number from 0 to 65535")
        if opts.opensearch and opts.inventory:
            raise ConfigError("--inventory does not go with --opensearch: serve it beside each store")
        settings = LiveSettings(self.settings, ServeConfig, ServeConfig.uses)
        settings.reload_on_sighup()
        sign_in_options = settings.current.sign_in
        if sign_in_options:
            require_extra()
        proxy = _proxy(opts, has_sign_in=sign_in_options is not None)
        tls = server_context(opts.cert, opts.key)
        with self._on_opensearch() if opts.opensearch else self._on_the_store() as backend:
            searched = backend.index if isinstance(backend, OpenSearchBackend) else self.store_path
            sign_in = None
            if sign_in_options:
                from intranet_crawler.web.sign_in.service import SignIn  # needs the extra

                sign_in = SignIn(sign_in_options, searched, proxy)
                sign_in.check(settings.current.rules)
            actions = Actions(self.store_path, opts.set, self.copies_folder, self.pass_on_removals)
            inventory = False if opts.opensearch else opts.inventory
            fixed = {"proxy": proxy, "inventory": inventory, "sign_in": sign_in, "actions": actions}
            with closing(LiveOptions(settings, backend, **fixed)) as live:
                serve(opts.bind, opts.port, live.current, tls, opts.cert and name_in(opts.cert))

    @contextmanager
    def _on_the_store(self) -> Iterator["Backend"]:
        from intranet_crawler.search.index.backend import StoreBackend
        from intranet_crawler.search.index.reader import IndexReader
        from intranet_crawler.search.vectors import vector_reader

        meaning = vector_reader(self.store_path, self.settings, keeps_up=True)
        with closing(IndexReader(self.store_path, meaning=meaning)) as index:
            # Opened first, so that a missing store is one line here and not an error on every page.
            with self.reading() as db:
                index.view(db)
                if meaning:
                    meaning.start(db)
            index.wait = False
            yield StoreBackend(self.store_path, index, self.addresses_in)

    @contextmanager
    def _on_opensearch(self) -> Iterator["Backend"]:
        from intranet_crawler.search.opensearch.backend import OpenSearchBackend, SharedIndex

        with closing(SharedIndex(self.search_server())) as index:
            index.warn_of_trouble()
            yield OpenSearchBackend(index, self.look_up)


def _proxy(opts: argparse.Namespace, *, has_sign_in: bool) -> "Proxy | None":
    from intranet_crawler.web.visitors import Proxy

    if opts.groups_header is None:
        if not opts.trusted_proxy:
            return None
        if not has_sign_in:
            raise ConfigError("--trusted-proxy needs --groups-header or INTRANET_SIGN_IN")
    elif not re.fullmatch(r"[\w-]+", opts.groups_header, re.ASCII):
        raise ConfigError(f"--groups-header {opts.groups_header!r} is not a header's name, such as X-Groups")
    try:
        return Proxy(opts.groups_header, tuple(map(ip_network, opts.trusted_proxy)))
    except ValueError as error:
        raise ConfigError(f"--trusted-proxy: {error}") from None
