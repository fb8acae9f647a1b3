"""Verdicts and rules in words, each with what to change."""

from intranet_crawler.access.decision import Cause, Verdict
from intranet_crawler.access.rules import Rule, RuleKind
from intranet_crawler.scope import urls

_UNTIL_READ = "until a crawl reads it again"
_BECAUSE = {
    Cause.GUEST: "a guest got it, by way of public pages",
    Cause.LOGIN: "it needs a login; `publish` or `readers` in INTRANET_SITES shows it",
    Cause.SHARE: "it is on a share; `publish` or `readers` under an smb:// pattern in INTRANET_SITES shows it",
    Cause.PRIVATE_LINKS: "only private pages lead to it; `publish = true` for its URL or folder shows it",
    Cause.REFUSED: f"its server has refused it or asked for a login, which hides it {_UNTIL_READ}",
    Cause.EXCLUDED: f"it was excluded, which hides it {_UNTIL_READ}",
    Cause.NOINDEX: f"its server has said noindex, which hides it {_UNTIL_READ}",
    Cause.UNREADABLE: f"it can no longer be read, and may have been locked, which hides it {_UNTIL_READ}",
    Cause.NOT_FOUND: f"its server has said that there is no such page, which hides it {_UNTIL_READ}",
}


def in_words(verdict: Verdict) -> str:
    """Who finds a record in the web pages, and why."""
    if verdict.by_rules is None:
        return f"{_who(verdict)}: {_because(verdict)}"
    by_rules = in_words(verdict.by_rules)
    if verdict.cause != Cause.ACL:
        return f"{by_rules}; with a directory, only to those whom its ACLs let read it"
    nobody = f"nobody: {_because(verdict)}"
    if verdict.permission.acl_check is None:
        return nobody
    return f"those whom its ACLs let read it, among {by_rules}. Without sign-in to Active Directory, to {nobody}"


def _who(verdict: Verdict) -> str:
    permission = verdict.permission
    return "everyone" if permission.is_public else ", ".join(sorted(permission.audience)) or "nobody"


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
    kind = "restriction inferred from an older store," if rule.kind == RuleKind.INFERRED else "stored restriction"
    return (
        f"These settings lack the {kind} {rule}, which still holds."
        f' To lift it, give that pattern publish = "default" in INTRANET_SITES'
    )


def covers_a_neighbour(rule: Rule, origin: str) -> str:
    return (
        f"The rule {rule} also hides pages of {origin}, which may be the same site under another name."
        f' If it is not, give "{origin}/" a rule of its own, such as publish = "default"'
    )


def matches_nothing(rule: Rule) -> str:
    is_for_shares = rule.target.url and urls.scheme_of(rule.target.url).has_shares
    hint = "" if is_for_shares else ". A pattern for shares starts with smb://"
    return f"The rule {rule} matches no stored page; check its name, port and path{hint}"
