import pytest


def test_the_help_is_ours_and_gives_the_first_command(product):
    shown = product.command("--help").finish()
    assert "intranet-crawler crawl intranet -a targets=" in shown
    assert "  why " in shown and "genspider" not in shown


def test_fetch_works_as_in_any_project(product, serve):
    assert "quokka" in product.command("fetch", "--nolog", serve({"/": "quokka"}).url).finish()


@pytest.mark.parametrize("command", ["fetch", "shell", "parse"])
def test_commands_for_one_url_say_why_they_cannot_use_our_spider(product, serve, command):
    site = serve({"/": "quokka"})
    assert "frontier" in product.command(command, "--spider", "intranet", site.url).finish(2)
    assert site.hits == []
