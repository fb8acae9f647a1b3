"""A model for each server that is being visited, begun from what its earlier visits have left in the store."""

import json

from intranet_crawler.frontier.context import Context
from intranet_crawler.frontier.server import Server
from intranet_crawler.sites.budgets import Budgets
from intranet_crawler.sites.installed import Installed
from intranet_crawler.sites.model import SiteModel
from intranet_crawler.sites.novelty import Memory, Novelty

_REMEMBERED_PIECES = 80_000  # lines and words, of all sites together


class SiteModels:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._memory = Memory(_REMEMBERED_PIECES)
        self._models: dict[Server, SiteModel] = {}

    def of(self, server: Server) -> SiteModel:
        if server not in self._models:
            self._models[server] = self._new_model(server)
        return self._models[server]

    def end_visit(self, server: Server) -> None:
        if model := self._models.pop(server, None):
            for page_id, changed_pass in model.changes.only_recurring():
                self._context.catalogue.take_back_change(page_id, changed_pass)

    def _new_model(self, server: Server) -> SiteModel:
        context = self._context
        config, row = context.config, server.row

        def chosen_application(url: str) -> str | None:
            return config.sites.options(url, row.address).application

        installed = Installed(config.applications, json.loads(row.applications), chosen_application)
        server.note_applications(installed.as_stored())
        budgets = Budgets(
            json.loads(row.given_up), server.note_given_up, config.trap_patience, context.visit_of(row.id)
        )
        return SiteModel(
            context.site_view,
            installed,
            budgets,
            Novelty(self._memory),
            lambda url: context.gate.is_always_followed(url),
        )
