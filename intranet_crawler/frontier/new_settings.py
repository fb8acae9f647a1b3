"""What new settings mean for the work that a `watch` has done and has under way."""

import msgspec

from intranet_crawler.config.crawl import Config
from intranet_crawler.frontier.schedule import Schedule
from intranet_crawler.scope.gate import Gate
from intranet_crawler.scope.places import Places
from intranet_crawler.scope.targets import TargetSet
from intranet_crawler.store.servers import ServerRow
from intranet_crawler.store.tables import Tables


def carry_over(old: Config, new: Config, tables: Tables, schedule: Schedule) -> None:
    """Unfinished visits go on, and the other sites keep their times, but for those that would now be read otherwise."""
    if new.definition != old.definition:
        tables.passes.redefine(old.definition, new.definition)
    schedule.config = new
    if _swept(new) != _swept(old) or not set(old.exclude) <= set(new.exclude):
        tables.passes.rewind_sweep(new.definition)
        schedule.forget_sweep()
    places = tables.catalogue.ledger.places
    before, after = _Reading(old, places), _Reading(new, places)
    for row in filter(before.covers, tables.servers.worth_trying()):
        if not after.covers(row):
            row.pass_id = 0
            row.problem = row.problem_kind = row.due_at = None
        elif before.of(row) != after.of(row):
            schedule.bring_forward(tables.servers.get(row.alias_of) if row.alias_of else row)
        row.owner = new.sites.options(row.origin + "/", row.address).owner
        tables.servers.save(row)


def _swept(config: Config) -> object:
    if config.sweep is None:
        return None
    return [target for target in TargetSet(config.targets) if not target.url], config.ports, config.names


class _Reading:
    """Of some settings, all that decides what a visit to a server finds."""

    def __init__(self, config: Config, places: Places) -> None:
        self._sites = config.sites
        self._gate = Gate(config.scope, places)
        scope = msgspec.structs.replace(config.scope, targets=(), exclude=(), logins=(), read_only=(), archives=None)
        switches = config.opens_archives, config.ocr, config.discover_only, config.refetch, config.trap_patience
        self._everywhere = scope, switches, config.keywords, config.own_applications, config.max_size

    def covers(self, row: ServerRow) -> bool:
        has_targets = bool(self._gate.server_scope(row.origin, row.address).folders)
        return has_targets and not self._gate.refuse_server(row.origin, row.address)

    def of(self, row: ServerRow) -> object:
        scope = self._gate.server_scope(row.origin, row.address)
        bans = {target.text for target, _ in scope.bans}
        return self._everywhere, scope.folders, scope.is_whole, bans, self._sites.for_reading(row.origin, row.address)
