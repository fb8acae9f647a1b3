"""The benchmarks that crawl."""

import sys
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.bench import crawl, index_bytes, nginx, pages_in, program, timed
from benchmarks.search import languages
from intranet_crawler.store import records
from intranet_crawler.store.database import open_to_read
from tests.support.site import Reply, Site, html, words

PEERS = Path(__file__).parent / "peers"
CRAWLEE_PYTHON = Path(sys.prefix, "crawlee/bin/python")  # make bench installs it
MANUALS = {
    "python3.11-doc": "/usr/share/doc/python3.11/html",
    "postgresql-doc-15": "/usr/share/doc/postgresql-doc-15/html",
    "apache2-doc": "/usr/share/doc/apache2-doc/manual",
    "sqlite3-doc": "/usr/share/doc/sqlite3",
    "git-doc": "/usr/share/doc/git-doc",
}


def against_peers() -> dict:
    if missing := [package for package, root in MANUALS.items() if not Path(root, "index.html").exists()]:
        sys.exit(f"apt-get install {' '.join(missing)}")
    with TemporaryDirectory() as name, nginx([Path(root) for root in MANUALS.values()], folder := Path(name)) as urls:
        store = folder / "crawl.db"
        first, again = crawl(urls, store), crawl(urls, store)
        spider = [sys.executable, "-m", "scrapy", "runspider", PEERS / "stock_spider.py", "-O", "stock.jl"]
        stock = timed([*spider, "-a", f"urls={' '.join(urls)}"], folder)
        crawlee = timed([CRAWLEE_PYTHON, PEERS / "crawlee_crawler.py", "crawlee.jl", *urls], folder)
        mirror = ["--recursive", "--level=inf", "--quiet", "--reject=css,js,png,gif,jpg,svg", "-P", "mirror"]
        wget = timed([program("wget", "wget"), *mirror, *urls], folder, accepted=(0, 8))  # 8 is for broken links

        def lines(file: str) -> int:
            return (folder / file).read_bytes().count(b"\n")

        runs = {
            "intranet-crawler": (first, pages_in(store)),
            "intranet-crawler, second pass": (again, pages_in(store)),
            "stock CrawlSpider": (stock, lines("stock.jl")),
            "Crawlee": (crawlee, lines("crawlee.jl")),
            "wget": (wget, sum(1 for _ in (folder / "mirror").rglob("*.html"))),
        }
    return {
        name: {"seconds": round(run.seconds, 1), "pages": pages, "times stock": round(stock.seconds / run.seconds, 1)}
        for name, (run, pages) in runs.items()
    }


def at_scale() -> dict:
    """Five sites of made-up pages: 300 words, a menu of ten links, and ten children each."""
    english, _ = languages()
    figures = {}
    for size in (10_000, 100_000):
        with TemporaryDirectory() as name:
            folder, each = Path(name), size // 5
            roots = [folder / f"site{n}" for n in range(5)]
            for root in roots:
                root.mkdir()
                for n in range(each):
                    links = [f"{c}.html" for c in (*range(1, 11), *range(10 * n + 1, min(10 * n + 11, each)))]
                    page = html(*links, title=english.phrase(4), text=english.paragraph(300))
                    (root / f"{n or 'index'}.html").write_text(page)
            with nginx(roots, folder) as urls:
                store = folder / "crawl.db"
                first = crawl(urls, store)
                stored = store.stat().st_size
                again = crawl(urls, store)
            figures[f"{pages_in(store)} pages"] = {
                "ms a page": round(1000 * first.seconds / size, 2),
                "store bytes a page": stored // size,
                "index bytes a page": index_bytes(store) // size,
                "peak MB": round(first.peak_mb),
                "second pass, times faster": round(first.seconds / again.seconds, 1),
            }
    return figures


def memory() -> dict:
    """Lists of 1,000 links each are crawled, and the crawl stops with all that they name in its queue."""
    figures = {}
    for lists in (100, 1000):
        with TemporaryDirectory() as name:
            folder = Path(name)
            (folder / "index.html").write_text(html(*(f"list{n}.html" for n in range(lists))))
            for n in range(lists):
                (folder / f"list{n}.html").write_text(html(*(f"item{n}-{k}.html" for k in range(1000)), text=words(n)))
            with nginx([folder], folder) as urls:
                run = crawl(urls, folder / "crawl.db", f"CLOSESPIDER_ITEMCOUNT={lists + 1}")
            figures[f"{lists * 1000} URLs queued"] = {"peak MB": round(run.peak_mb), "seconds": round(run.seconds, 1)}
    return figures


def slow_servers() -> dict:
    """Two connections to each of 40 servers that take half a second allow 160 pages a second. Five more hang."""
    paths = [f"/{n}" for n in range(60)]
    with TemporaryDirectory() as name, ExitStack() as running:
        sites = []
        for n in range(45):
            reply = Reply(delay=600) if n >= 40 else lambda hit, n=n: html(text=words((n, hit.path)))
            sites.append(Site({"/": html(*paths), "*": reply}, address=f"127.0.0.{n + 2}", delay=0.5))
            running.callback(sites[-1].stop)
        crawl([site.url for site in sites], Path(name, "crawl.db"), f"CLOSESPIDER_ITEMCOUNT={45 + 40 * len(paths)}")
    times = [hit.at for site in sites[:40] for hit in site.hits if hit.path in paths]
    return {"share of what politeness allows": round(len(times) / (max(times) + 0.5 - min(times)) / 160, 2)}


def focus() -> dict:
    """How many pages about a topic are among the first 100 of the PostgreSQL manual, by their titles."""
    figures = {}
    with TemporaryDirectory() as name, nginx([Path(MANUALS["postgresql-doc-15"])], folder := Path(name)) as urls:

        def titles(store: str, *settings: str) -> list[str]:
            crawl(urls, folder / store, "CONCURRENT_REQUESTS_PER_DOMAIN=1", *settings)
            with closing(open_to_read(folder / store)) as db:
                return [record["title"].lower() for record in records.pages(db)]

        breadth_first = titles("all.db")
        for topic in ("replication", "trigger", "index", "backup"):
            focused = titles(f"{topic}.db", f"INTRANET_KEYWORDS={topic}", "CLOSESPIDER_ITEMCOUNT=100")
            lists = {"in the manual": breadth_first, "breadth-first": breadth_first[:100], "focused": focused[:100]}
            figures[topic] = {label: sum(topic in title for title in found) for label, found in lists.items()}
    return figures
