"""The known applications on one server, each in its folder."""

from collections.abc import Callable
from typing import NamedTuple
from urllib.parse import unquote

from intranet_crawler.scope import urls
from intranet_crawler.sites.known import NONE, Application, Applications, Rule
from intranet_crawler.states import Reason, Refusal


class Installation(NamedTuple):
    application: Application
    folder: str
    page: str  # the one that showed it

    def rule_for(self, url: str) -> Rule | None:
        return self.application.rule_for(unquote(urls.split(url)[1].removeprefix(self.folder)))

    def refusal(self, rule: Rule) -> Refusal | None:
        if rule.kind in ("content", "list"):
            return None
        application = self.application
        detail = (
            f"in {application.title} this is {rule.what} ({application.name}.toml, {rule.kind}: {rule.match.pattern});"
            ' INTRANET_ALWAYS_FOLLOW lets it in, and application = "none" sets these rules aside'
        )
        reason = Reason.ACTION if rule.kind == "action" else Reason.APPLICATION
        return Refusal(reason, detail, f"{application.name}:{rule.kind}")


class Installed:
    def __init__(self, known: Applications, stored: list[dict[str, str]], chosen: Callable[[str], str | None]) -> None:
        """`chosen` gives the site option `application` for a URL."""
        self._known = known.by_name
        self._chosen = chosen
        self._found = [
            Installation(self._known[entry["name"]], entry["folder"], entry["page"])
            for entry in stored
            if entry["name"] in self._known and chosen(entry["page"]) in (None, entry["name"])
        ]

    def as_stored(self) -> list[dict[str, str]]:
        return [
            {"name": application.name, "title": application.title, "folder": folder, "page": page}
            for application, folder, page in self._found
        ]

    def at(self, url: str) -> Installation | None:
        """The innermost one, where an application stands in a folder of another."""
        chosen = self._chosen(url)
        if chosen == NONE or not (chosen or self._found):
            return None
        origin, path = urls.split(url)
        around = [each for each in self._found if path.startswith(each.folder)]
        allowed = [each for each in around if chosen in (None, each.application.name)]
        if chosen and not allowed:  # the user's word holds before any of its pages has been read
            return Installation(self._known[chosen], self._folder_chosen(origin, path, chosen), url)
        return max(allowed, key=lambda each: len(each.folder), default=None)

    def rule_for(self, url: str) -> Rule | None:
        installation = self.at(url)
        return installation.rule_for(url) if installation else None

    def unvouched(self, url: str) -> str | None:
        """What is left of a URL's path and query without the parts that a rule knows to read. None if no rule does."""
        installation = self.at(url)
        if installation is None:
            return None
        return installation.application.unvouched(urls.split(url)[1].removeprefix(installation.folder))

    def login_url(self, url: str) -> str | None:
        installation = self.at(url)
        page = installation.application.login_page if installation else None
        return urls.split(url)[0] + installation.folder + page if installation and page else None

    def observe(self, url: str, generator: str, assets: list[str]) -> bool:
        """Takes in what a page shows of the program behind it. True if that is news."""
        chosen = self._chosen(url)
        if chosen == NONE:
            return False
        if not self._may_show_one("\n/".join(["", *assets])):
            assets = []  # resolving every page's every asset would be slow
        if not (chosen or generator or assets or self._found):
            return False
        origin, path = urls.split(url)
        resolved = (urls.resolve(asset, url) or "" for asset in assets)
        paths = [asset.removeprefix(origin) for asset in resolved if asset.startswith(origin + "/")]
        shown: list[Installation] = []
        for application in [self._known[chosen]] if chosen else self._known.values():
            folders = application.folders_shown(path, generator, paths)
            if chosen and not folders:
                folders = [self._folder_chosen(origin, path, chosen)]
            shown += (Installation(application, folder, url) for folder in folders)

        before = self._found
        # An application that has been replaced must not leave its rules behind.
        still_shown = {each.application.name for each in shown}
        self._found = [each for each in before if each.page != url or each.application.name in still_shown]
        self._found += [each for each in shown if self._is_new(each, paths)]
        return self._found != before

    def _may_show_one(self, assets: str) -> bool:
        return any(each.asset.search(assets) for each in self._known.values() if each.asset)

    def _is_new(self, shown: Installation, assets: list[str]) -> bool:
        same = [each.folder for each in self._found if each.application is shown.application]
        if shown.folder in same:
            return False
        # Without an asset, its folder is a guess, which one that is known already overrules.
        asset = shown.application.asset
        return bool(asset and any(map(asset.search, assets))) or not shown.folder.startswith(tuple(same))

    def _folder_chosen(self, origin: str, path: str, name: str) -> str:
        folders = [path[: at + 1] for at, character in enumerate(path.partition("?")[0]) if character == "/"]
        return next((folder for folder in folders if self._chosen(origin + folder) == name), folders[-1])
