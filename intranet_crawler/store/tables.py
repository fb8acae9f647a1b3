"""The tables that a crawl writes, on its one connection."""

import sqlite3

from intranet_crawler.store.catalogue import Catalogue
from intranet_crawler.store.passes import PassTable
from intranet_crawler.store.recrawls import RecrawlTable
from intranet_crawler.store.revisits import RevisitTable
from intranet_crawler.store.servers import ServerTable
from intranet_crawler.store.site_view import SiteView
from intranet_crawler.store.urls import UrlTable


class Tables:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.urls = UrlTable(db)
        self.catalogue = Catalogue(db)
        self.servers = ServerTable(db)
        self.passes = PassTable(db)
        self.revisits = RevisitTable(db)
        self.recrawls = RecrawlTable(db)
        self.site_view = SiteView(db, self.catalogue)
