"""`why` in words."""

from collections.abc import Iterator

from intranet_crawler.output.reasons import kind_in_words
from intranet_crawler.output.table import Row
from intranet_crawler.text.wording import local_time


def why_lines(answer: Row) -> Iterator[str]:
    yield answer["url"]
    state = "unknown: the crawl has not seen it" if answer["state"] == "unknown" else answer["state"]
    end = answer["leads_to"]
    if end and end["state"] != answer["state"]:
        state += f"; where it leads, {end['state']}"
    facts = {
        "State": state,
        "Reason": answer["reason"],
        "Rule": answer["rule"],
        "Detail": answer["detail"],
        "Kind": answer["page_kind"] and kind_in_words(answer["page_kind"]),
        "Visible": answer["visible_to"] and f"to {answer['visible_to']}",
        "Remark": answer["remark"],
        "Title": answer["title"],
        "Fetched": local_time(answer["fetched_at"]),
    }
    for label, value in facts.items():
        if value:
            yield f"  {label:<8} {value}"
    if len(answer["path"]) > 1:
        for step, url in enumerate(answer["path"]):
            yield f"  {'' if step else 'Path':<8} {'-> ' if step else ''}{url}"
    if "user" in answer:
        yield from _user_lines(answer)


def _user_lines(answer: Row) -> Iterator[str]:
    verdict = "finds it" if answer["user_finds_it"] else "does not find it"
    yield f"  {'User':<8} {answer['user']} {verdict}{'' if answer['user_checks'] else ': it has no record'}"
    yield f"  {'Groups':<8} {', '.join(answer['user_groups']) or 'none'}"
    for check in answer["user_checks"]:
        yield f"  {'Passes' if check['passes'] else 'Fails':<8} {check['detail']}"
