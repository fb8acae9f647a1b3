"""Finding servers, their names and their twins. A test sweeps only the ports that it opened."""

import json
import ssl

import trustme

from tests.support.product import wait_for
from tests.support.site import Reply, binary_tree, html, moved, words


def give_names(product, names):
    """Gives the crawl a hosts table of its own, in place of the machine's DNS."""
    (product.folder / "named.py").write_text(
        "from intranet_crawler.settings import *\n"
        "from intranet_crawler.discovery.names import Resolver\n"
        f"table = {json.dumps(names)}\n"
        "async def addresses(self, name): return [table[name]] if name in table else [name] * (name[0] == '1')\n"
        "async def reverse(self, address): return [n for n in table if table[n] == address and n.startswith('ptr')]\n"
        "Resolver.addresses, Resolver.names = addresses, reverse\n"
    )
    product.env["SCRAPY_SETTINGS_MODULE"] = "named"


def tls_for(*names):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert(*names).configure_cert(context)
    return context


def test_the_sweep_finds_unlinked_servers_and_spares_the_excluded(product, serve):
    plain = serve(binary_tree(3, "plain"))
    secure = serve(binary_tree(3, "secure"), port=plain.port, tls=tls_for("127.0.0.3"))
    spared = serve(binary_tree(3), port=plain.port)
    product.crawl("127.0.0.2-4", ports=plain.port, exclude=spared.address)
    assert set(product.hosts()) == {plain.url, secure.url}
    assert set(product.pages()) == plain.urls() | secure.urls()
    assert spared.hits == []
    assert product.hosts()[secure.url]["certificate"]["tls_version"].startswith("TLS")


def test_discover_only_and_dry_run(product, serve):
    site = serve(binary_tree(7, "Physics"))
    assert "1 attempt" in product.crawl(site.target, dry_run=1)
    assert site.hits == [] and not product.store.exists()
    product.crawl(site.target, discover_only=1)
    assert site.paths == ["/"] and product.pages() == {}
    assert product.hosts()[site.url]["title"] == "Physics node 1"
    product.crawl(site.target, sweep=0)
    assert set(product.pages()) == site.urls()


def test_a_killed_sweep_resumes(product, serve):
    first = serve(binary_tree(1, 0))
    sites = [first, *(serve(binary_tree(1, n), port=first.port) for n in range(1, 12))]
    options = {"ports": first.port, "INTRANET_SWEEP_RATE": 3}
    run = product.start("127.0.0.2-13", **options)
    wait_for(lambda: sum(bool(site.paths) for site in sites) >= 7, "half of the sweep")
    run.kill_group()
    early = min(sites, key=lambda site: site.hits[0].at if site.hits else float("inf"))
    early.hits.clear()
    product.crawl("127.0.0.2-13", **options)
    assert set(product.hosts()) == {site.url for site in sites}
    assert [hit.path for hit in early.hits].count("/robots.txt") <= 1, "it was probed again"


def test_one_site_is_crawled_once_under_its_name_and_virtual_hosts_each(product, serve):
    trees = {"ptr-wiki": binary_tree(9, "wiki"), "hr.test": binary_tree(3, "hr"), "listed.test": binary_tree(3, "x")}
    site = serve({"*": lambda hit: trees.get(hit.headers["host"].split(":")[0], trees["ptr-wiki"]).get(hit.path)})
    partner = serve({}, port=site.port)
    give_names(product, dict.fromkeys([*trees, "www.test"], site.address) | {"partner.test": partner.address})
    trees["ptr-wiki"]["/n9"] = html(
        *(f"http://{name}:{site.port}/n2" for name in ("hr.test", "www.test", "partner.test"))
    )

    for _ in range(2):
        site.hits.clear()
        product.crawl(site.target, names="listed.test,partner.test")
        assert set(product.pages()) == {f"http://{name}:{site.port}{path}" for name in trees for path in trees[name]}
    assert site.paths.count("/n5") == 1
    assert partner.hits == []
    assert set(product.hosts()[f"http://ptr-wiki:{site.port}"]["names"]) >= {"ptr-wiki", "www.test"}


def test_two_sites_with_one_front_page_are_both_crawled(product, serve):
    site = serve({"/": html("/news", text="Welcome"), "/news": lambda hit: html(text=words(hit.headers["host"]))})
    give_names(product, dict.fromkeys(("maths.test", "physics.test"), site.address))
    origins = [f"http://{name}.test:{site.port}" for name in ("maths", "physics")]
    product.crawl(*origins)
    assert set(product.pages()) == {origin + path for origin in origins for path in site.routes}


def test_a_name_learnt_late_takes_over_the_records_of_its_address(product, serve):
    site = serve(binary_tree(15))
    give_names(product, {"late.test": site.address})
    named = f"http://late.test:{site.port}"
    site.routes["/n15"] = html(named + "/n2")
    product.crawl(site.target)
    assert set(product.pages()) == {named + path for path in site.routes}
    assert site.paths.count("/n3") == 1


def test_http_and_https_are_one_site_and_a_certificate_names_it(product, serve):
    pages = binary_tree(7)
    secure = serve(pages, tls=tls_for("vault.test"))
    plain = serve(pages, address=secure.address)
    give_names(product, {"vault.test": secure.address})
    product.crawl(secure.target, plain.target)
    assert set(product.pages()) == {f"https://vault.test:{secure.port}{path}" for path in pages}


def test_an_excluded_name_is_not_crawled_by_its_address(product, serve):
    site = serve(binary_tree(3))
    give_names(product, {"payroll.test": site.address})
    product.crawl(site.target, exclude="payroll.test")
    assert site.hits == []


def test_a_device_gives_only_its_front_page_unless_asked(product, serve):
    def printer():
        headers = {"Server": "HP HTTP Server; HP LaserJet M402"}
        return serve(
            {"*": lambda hit: Reply(html("/jobs", title="HP LaserJet", text=words(hit.path, 5)), headers=headers)}
        )

    found, by_url, by_option = printer(), printer(), printer()
    product.crawl(found.target, by_url, by_option.target, INTRANET_SITES={by_option.target: {"kind": "site"}})
    assert [hit.path for hit in found.hits if hit.path != "/robots.txt"] == ["/"]
    assert by_url.paths == by_option.paths == ["/", "/jobs"]
    assert (product.hosts()[found.url]["kind"], product.reason(found.url + "/jobs")) == ("device", "device")


def test_a_server_that_naps_is_waited_for_and_one_that_sleeps_is_taken_up_later(product, serve):
    site = serve(binary_tree(120), delay=0.02)

    def run_until_it_stops(hits, **options):
        run = product.start(site.target, **options)
        wait_for(lambda: len(site.paths) > hits, "the crawl")
        site.stop()
        return run

    run_until_it_stops(20).finish()
    assert product.hosts()[site.url]["state"] == "asleep" and product.pages()
    site.start()
    run = run_until_it_stops(len(site.paths) + 50, INTRANET_HOST_WAIT=60)
    wait_for(lambda: "waits" in run.log, "the server to be parked")
    site.start()
    run.finish()
    assert set(product.pages()) == site.urls() and product.hosts()[site.url]["state"] == "up"


def test_a_folder_excluded_under_one_name_stays_out_under_the_other(product, serve):
    site = serve({**binary_tree(3), "/hr/pay": html(text="salaries")})
    give_names(product, dict.fromkeys(["wiki", "wiki.corp.test"], site.address))
    short, long = (f"http://{name}:{site.port}/" for name in ("wiki", "wiki.corp.test"))
    site.routes["/n3"] = Reply(html("/hr/pay", long + "hr/pay"), delay=0.5)
    product.crawl(short, long, exclude=long + "hr/")
    assert len(product.pages()) == 3 and "/hr/pay" not in site.paths


def test_an_excluded_domain_is_not_crawled_by_its_addresses(product, serve):
    site = serve(binary_tree(3))
    give_names(product, {"ptr.lab.test": site.address})
    product.crawl(site.target, exclude="*.lab.test")
    assert product.pages() == {} and site.paths == []


def test_a_page_that_only_the_https_twin_serves_is_fetched_there(product, serve):
    pages = binary_tree(3) | {"/n3": Reply(html("/account"), delay=1.5)}
    late = {"/": Reply(pages["/"], delay=0.5), "/account": html(text="your account")}
    secure = serve(pages | late, tls=tls_for("127.0.0.2"))
    plain = serve(pages | {"/account": moved(secure.url + "/account", 301)}, address=secure.address)
    for _ in range(2):
        product.crawl(plain, secure)
        assert [page["text"] for page in product.pages().values()].count("your account") == 1
        assert [host["pages"] for host in product.hosts().values()] == [4]
        assert product.why(secure.url + "/account")["reason"] is None


def test_an_error_on_a_devices_front_page_does_not_make_it_a_site(product, serve):
    front = Reply(html("/jobs", title="HP LaserJet"), headers={"Server": "HP HTTP Server; HP LaserJet M402"})
    printer = serve({"/": lambda hit: Reply(status=503) if len(printer.paths) == 1 else front})
    product.crawl(printer.target)
    assert printer.paths == ["/", "/"] and product.hosts()[printer.url]["kind"] == "device"


def test_the_crawl_ends_when_a_name_moves_out_of_scope(product, serve):
    desktop = serve({"/": html("/slow", "/bye", "/more"), "/slow": Reply(html(), delay=2)})
    portal = serve({"/": html(f"http://desktop.test:{desktop.port}/")})

    def leave(hit):
        (product.folder / "gone").touch()
        desktop.stop_listening()
        return Reply(html(), headers={"Connection": "close"})

    desktop.routes["/bye"] = leave
    give_names(product, {})
    with (product.folder / "named.py").open("a") as module:
        module.write(
            "import os\n"
            "async def moving(self, name):\n"
            f"    return [name if name[0] == '1' else '127.0.0.9' if os.path.exists('gone') else '{desktop.address}']\n"
            "Resolver.addresses = moving\n"
        )
    product.start(portal, desktop.target, sweep=0).finish(seconds=30)
    assert product.reason(f"http://desktop.test:{desktop.port}/more") == "out-of-scope"
