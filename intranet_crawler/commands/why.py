"""`scrapy why`: what happened to one URL."""

import argparse
from functools import partial

from intranet_crawler.commands._user import viewer_named
from intranet_crawler.components.reading_command import ReadingCommand
from intranet_crawler.output.why import why_lines


class Command(ReadingCommand):
    usage = "URL [options]"
    summary = "Explain what happened to a URL"
    description = (
        "Explain what happened to a URL, which links led to it, and who can find it. For a URL that the crawl has"
        " not seen, name the rule that would apply. It contacts no crawled server."
    )
    takes_site = False

    def add_options(self, parser: argparse.ArgumentParser) -> None:
        super().add_options(parser)
        parser.add_argument("--user", metavar="NAME", help="say whether this person in the directory finds it, and why")

    def execute(self, args: list[str], opts: argparse.Namespace) -> None:
        from intranet_crawler.store.reports.why import why
        from intranet_crawler.web.sign_in import names_of

        url = self.one_argument(args, "one URL")
        destination = self.destination(opts)
        viewer = None if opts.user is None else viewer_named(self.settings, opts.user)
        with self.reading() as db:
            answer = why(db, url, self.given_rules(db).preview(db), viewer, partial(names_of, self.settings))
        destination.write_answer(answer, why_lines(answer))
