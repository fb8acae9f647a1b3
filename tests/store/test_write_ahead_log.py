from intranet_crawler.store.database import CrawlDatabase


def test_the_log_stays_small_while_a_crawl_writes_without_a_pause(tmp_path):
    database = CrawlDatabase(tmp_path / "crawl.db")
    for batch in range(150):
        database.begin()
        rows = [(batch * 2000 + n, bytes(600)) for n in range(2000)]
        database.db.executemany("INSERT INTO contents VALUES (?, ?)", rows)
        database.commit()
    log_size = (tmp_path / "crawl.db-wal").stat().st_size
    database.close()
    assert log_size < (tmp_path / "crawl.db").stat().st_size / 2
    assert not (tmp_path / "crawl.db-wal").exists()
