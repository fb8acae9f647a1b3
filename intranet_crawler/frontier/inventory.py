"""What a visit sees of its server, for the inventory. It is saved at the next commit."""

import json
from copy import copy

from intranet_crawler import clock
from intranet_crawler.frontier.messages import Exchange
from intranet_crawler.store.servers import ServerRow, ServerTable


class Inventory:
    def __init__(self, row: ServerRow) -> None:
        self._row = row
        self._saved_row = copy(row)
        self._case_evidence = 0
        self.forget_visit()

    @property
    def has_been_tried(self) -> bool:
        return bool(self._sightings)

    @property
    def has_changed(self) -> bool:
        return self._row != self._saved_row

    def forget_visit(self) -> None:
        self.was_asleep = self._row.state == "asleep"  # before this visit
        self._sightings: dict[tuple[int, bool], bool] = {}  # hour and whether it was up; True once it is saved
        self._has_answered = False

    def begin_visit(self, pass_id: int, started_at: float) -> None:
        row = self._row
        row.pass_id = pass_id
        row.visited_at = started_at
        row.visit_ended_at = row.due_at = row.login_problem = None
        row.script_shells = row.post_pagers = 0
        row.login_required = False

    def save(self, table: ServerTable) -> None:
        if self.has_changed:
            table.save(self._row)
            self._saved_row = copy(self._row)
        for (hour, up), is_saved in self._sightings.items():
            if not is_saved:
                table.note_sighting(self._row, hour, up=up)
                self._sightings[hour, up] = True

    def heard_from(self, exchange: Exchange) -> None:
        row = self._row
        row.last_seen = clock.now()
        if row.first_seen is None:
            row.first_seen = row.last_seen
            row.first_pass = row.pass_id
        # What answered at an earlier visit may be another machine. A login's refusal comes with no headers.
        if not self._has_answered and exchange.status not in (None, 401):
            self._has_answered = True
            row.ignores_case = row.ignores_case and (exchange.software or None) == row.software
            row.software = row.certificate = None
        row.software = exchange.software or row.software
        if exchange.certificate:
            row.certificate = json.dumps(exchange.certificate)
        self.note_sighting(up=True)

    def note_sighting(self, *, up: bool) -> None:
        self._row.state = "up" if up else "asleep"
        if self._row.first_seen:
            self._sightings.setdefault((clock.hour_of(clock.now()), up), False)

    def note_tls(self) -> None:
        self._row.offers_tls = True

    def note_locked_page(self, detail: str, *, login_refused: bool = False) -> None:
        row = self._row
        if login_refused or not row.login_refused:
            row.login_problem = detail
        row.login_required = True
        row.login_refused = row.login_refused or login_refused

    def weigh_case(self, *, is_same_page: bool) -> None:
        """Two paths that differ only in case and give the same page are a hint. IIS needs one, others two."""
        self._case_evidence += 1 if is_same_page else -1000
        needed = 1 if "Microsoft" in (self._row.software or "") else 2
        self._row.ignores_case = self._case_evidence >= needed
