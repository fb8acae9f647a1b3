"""A model for each server that is being visited, begun from what its earlier visits have left in the store."""

import json
from dataclasses import dataclass

from intranet_crawler.config.crawl import Config
from intranet_crawler.frontier.server import Server
from intranet_crawler.scope.gate import Gate
from intranet_crawler.sites.budgets import Budgets
from intranet_crawler.sites.installed import Installed
from intranet_crawler.sites.model import SiteModel
from intranet_crawler.sites.novelty import Memory, Novelty
from intranet_crawler.store.catalogue import Catalogue
from intranet_crawler.store.site_view import SiteView

_REMEMBERED_PIECES = 80_000  # lines and words, of all sites together


@dataclass
class SiteModels:
    config: Config
    gate: Gate
    view: SiteView
    catalogue: Catalogue

    def __post_init__(self) -> None:
        self._memory = Memory(_REMEMBERED_PIECES)
        self._models: dict[Server, SiteModel] = {}

    def of(self, server: Server) -> SiteModel:
        if server not in self._models:
            self._models[server] = self._new_model(server)
        return self._models[server]

    def end_visit(self, server: Server) -> None:
        if model := self._models.pop(server, None):
            for page_id, changed_pass in model.changes.unreal():
                self.catalogue.take_back_change(page_id, changed_pass)

    def _new_model(self, server: Server) -> SiteModel:
        config, row = self.config, server.row

        def chosen_application(url: str) -> str | None:
            return config.sites.options(url, row.address).application

        def remember(families: dict[str, str]) -> None:
            row.given_up = json.dumps(families)

        installed = Installed(config.applications, json.loads(row.applications), chosen_application)
        row.applications = json.dumps(installed.as_stored())
        budgets = Budgets(json.loads(row.given_up), remember, config.trap_patience, server.visit)
        return SiteModel(self.view, installed, budgets, Novelty(self._memory), self.gate.is_always_followed)
