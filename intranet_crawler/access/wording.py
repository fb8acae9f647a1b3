"""Verdicts and rules in words, each with what to change."""

from intranet_crawler.access.decision import Cause, Verdict
from intranet_crawler.access.rules import Rule
from intranet_crawler.scope import urls

_UNTIL_READ = "until a crawl reads it again"
_BECAUSE = {
    Cause.GUEST: "a guest got it, by way of public pages",
    Cause.LOGIN: "it needs a login; `publish` or `readers` in INTRANET_SITES shows it",
    Cause.SHARE: "it is on a share; `publish` or `readers` under an smb:// pattern in INTRANET_SITES shows it",
    Cause.PRIVATE_LINKS: "only private pages lead to it; a rule for its own URL or folder shows it, as does a target",
    Cause.REFUSED: f"its server has refused it or asked for a login, which hides it {_UNTIL_READ}",
    Cause.EXCLUDED: f"it was excluded, which hides it {_UNTIL_READ}",
    Cause.NOINDEX: f"its server has said noindex, which hides it {_UNTIL_READ}",
    Cause.UNREADABLE: f"it can no longer be read, and may have been locked, which hides it {_UNTIL_READ}",
    Cause.NOT_FOUND: f"its server has said that there is no such page, which hides it {_UNTIL_READ}",
}


def in_words(verdict: Verdict) -> str:
    """Who finds a record in the web pages, and why."""
    permission = verdict.permission
    who = "everyone" if permission.is_public else ", ".join(sorted(permission.audience)) or "nobody"
    return f"{who}: {_because(verdict)}"


def _because(verdict: Verdict) -> str:
    rule = verdict.rule
    if rule is None:
        return _BECAUSE[verdict.cause]
    if verdict.cause == Cause.ACL:
        return f"its ACL is unreadable or tighter than that of {rule.pattern}; give it or its folder a rule of its own"
    if rule.is_ban:
        return f"`{rule.option}` covers it, as {rule.pattern}"
    return f"by the stored rule {rule}, which the last settings lacked" if rule.is_left_over else f"by the rule {rule}"


def still_holds(rule: Rule) -> str:
    return (
        f"These settings lack the stored restriction {rule}, which still holds."
        f' To lift it, give that pattern publish = "default" in INTRANET_SITES'
    )


def matches_nothing(rule: Rule) -> str:
    is_for_shares = rule.target.url and urls.scheme_of(rule.target.url).has_shares
    hint = "" if is_for_shares else ". A pattern for shares starts with smb://"
    return f"The rule {rule} matches no stored page; check its name, port and path{hint}"
