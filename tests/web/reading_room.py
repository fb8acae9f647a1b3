"""A store with a page of each sort that stored text has a rule for."""

from contextlib import closing

from intranet_crawler.access.permission import ANY_GROUP
from intranet_crawler.documents.document import PageKind, Validators
from intranet_crawler.documents.positions import Part
from intranet_crawler.store.database import CrawlDatabase
from tests.search.conftest import WIKI, Shelf
from tests.support.documents import document, in_parts
from tests.support.site import words
from tests.web.campus import MARKUP

LAB = "http://lab.corp.example"
SHARE = "smb://files.corp.example/public/"
BOOK = f"{WIKI}/book.pdf"
PAY = f"{WIKI}/hr/pay"
HR = {"X-Groups": "hr"}
PAGES = [f"Sheet {number} is about {words(number, 90)}." for number in range(1, 601)]
PAGES[499] = "The telescope is booked at the porter's desk."


def fill(path):
    with closing(CrawlDatabase(path)) as store:
        shelf = Shelf(path, store)
        shelf.restrict(f"{WIKI}/hr/", "hr")
        shelf.restrict(SHARE, ANY_GROUP)
        shelf.add(BOOK, title="Handbook", content_type="application/pdf", **in_parts(Part.PAGE, PAGES))
        shelf.add(PAY, "The secretrise is paid in May.", "secrettitle")
        shelf.add("/hr/unkept", "More of the secretrise.", noarchive=True)
        shelf.add("/unkept", f"The centrifuge is new. {words(0, 300)} finalword", "Centrifuge", noarchive=True)
        shelf.add("/tags", "All on gardening", "Tags", kind=PageKind.LIST)
        shelf.add(f"{LAB}/", f"The microscope {MARKUP}\nis\tfree \u202eon Monday.", MARKUP, fetched_at=1_700_000_000)
        shelf.add(SHARE, "secretname.docx\nrota.txt", "public")
        shelf.add(f"{SHARE}rota.txt", "The cleaning rota", "rota.txt", content_type="text/plain")
        member = document("Minutes of the senate", "Minutes", member="2024/May minutes.txt")
        shelf.pages.put(shelf.row("/all.zip"), [document("A listing", "all.zip"), member], Validators())
        shelf.switch_off(LAB)
        store.db.commit()
        shelf.search("telescope")  # builds the index
        shelf.index.close()
