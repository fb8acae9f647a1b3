import time
from contextlib import closing

from intranet_crawler.store.passes import DAY, PassTable
from intranet_crawler.store.servers import ServerTable
from tests.commands.stores import LAB, WIKI, Store


def test_a_visit_that_began_while_the_clock_ran_ahead_still_counts_its_pages(tmp_path):
    ahead = time.time() + 400 * DAY
    with closing(Store(tmp_path / "crawl.db")) as store:
        store.page(WIKI + "/")
        store.set_page(WIKI + "/", seen_at=ahead)
        store.tally(WIKI, None)
        unfinished = store.server(WIKI, visited_at=ahead)
        finished = store.server(LAB, visited_at=ahead, visit_ended_at=ahead)
        store.set_pass(active_at=ahead, ended_at=None)

        PassTable(store.db).bring_back_the_future()

        servers = ServerTable(store.db)
        servers.count_pages(servers.get(unfinished))
        assert store.db.execute("SELECT pages FROM server_passes").fetchone()[0] == 1
        assert servers.get(finished).visited_at == ahead  # which makes it due
