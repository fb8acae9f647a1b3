"""The step to format 3, in which who may find a record follows from stored evidence and stored rules."""

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from itertools import groupby
from operator import itemgetter

from intranet_crawler.access.permission import Permission
from intranet_crawler.scope.urls import parse_origin

_SCHEMA = """
-- Who may find a record. The id is a hash of the rest: see access/permission.py.
CREATE TABLE permissions (
    id INTEGER PRIMARY KEY,
    audience TEXT NOT NULL,          -- groups, with commas between them; '*' is everyone, and '' nobody
    is_withdrawn INTEGER NOT NULL,
    acl_check TEXT,                  -- JSON: what a viewer with SIDs must pass instead
    unused_since REAL
);

-- From `publish`, `readers` and `exclude`. See access/rules.py.
CREATE TABLE rules (
    pattern TEXT NOT NULL,
    kind TEXT NOT NULL,
    audience TEXT NOT NULL,
    is_left_over INTEGER NOT NULL,
    PRIMARY KEY (pattern, kind)
) WITHOUT ROWID;
INSERT INTO counters VALUES ('rules', 0);  -- how often they have changed

-- What the server said of each URL that has answered, with a record or without. See access/reach.py.
CREATE TABLE evidence (
    id INTEGER PRIMARY KEY,          -- its row in urls
    needs_login INTEGER NOT NULL,
    acls INTEGER,                    -- NULL for what is not on a share
    withheld TEXT,                   -- why its record is hidden until it has been read again
    is_start INTEGER NOT NULL,
    reach TEXT NOT NULL,             -- the audience that can get to it by links
    is_unlinked INTEGER NOT NULL,
    redirect INTEGER,
    redirect_needs_login INTEGER NOT NULL
);
CREATE INDEX evidence_by_redirect ON evidence (redirect) WHERE redirect IS NOT NULL;

CREATE TABLE acls (id INTEGER PRIMARY KEY, chain TEXT NOT NULL);  -- JSON: see access/acl.py
INSERT INTO acls VALUES (0, '[]');

-- Every address that the name of a server, or a name in a rule, has had.
CREATE TABLE names (
    name TEXT NOT NULL,
    address TEXT NOT NULL,
    is_current INTEGER NOT NULL,
    PRIMARY KEY (name, address)
) WITHOUT ROWID;
INSERT INTO names SELECT name, address, 1 FROM excluded_names;
DROP TABLE excluded_names;

-- From `recrawl` and its buttons. A row stays until its URLs have been asked for.
CREATE TABLE recrawls (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    url TEXT NOT NULL,
    is_folder INTEGER NOT NULL,
    origin TEXT NOT NULL,
    requested_at REAL NOT NULL,
    is_queued INTEGER NOT NULL DEFAULT 0,
    UNIQUE (url, is_folder)
);
CREATE TABLE recipes (definition TEXT PRIMARY KEY, recipe BLOB NOT NULL);  -- JSON: see config/recipe.py

-- Why the running crawl's settings are not those of its file.
CREATE TABLE settings_notices (text TEXT NOT NULL, is_mistake INTEGER NOT NULL);

ALTER TABLE servers ADD COLUMN offers_tls INTEGER NOT NULL DEFAULT 0;  -- an FTP server that has ever done so
-- Of the page that it was last entered by, to tell the sites of one machine apart. Unlike `title`, never shown.
ALTER TABLE servers ADD COLUMN front_path TEXT;
ALTER TABLE servers ADD COLUMN front_title TEXT;

ALTER TABLE server_passes ADD COLUMN is_cut_short INTEGER NOT NULL DEFAULT 0;  -- the visit left URLs waiting

-- The past of a record that has left an alias, until its page is read under its site's name.
CREATE TABLE former_pages (
    url TEXT PRIMARY KEY,            -- under that name
    server INTEGER NOT NULL,
    first_pass INTEGER NOT NULL,
    changed_pass INTEGER NOT NULL,
    content_hash TEXT NOT NULL
) WITHOUT ROWID;

-- What the record was, for the reports.
ALTER TABLE tombstones ADD COLUMN page_kind TEXT NOT NULL DEFAULT 'content';
ALTER TABLE tombstones ADD COLUMN was_published INTEGER NOT NULL DEFAULT 0;

-- `permission` and `cause` take the place of `published` and `readers`.
ALTER TABLE pages RENAME TO format_2_pages;
CREATE TABLE pages (
    id INTEGER PRIMARY KEY,          -- its row in urls
    seq INTEGER NOT NULL UNIQUE,
    server INTEGER NOT NULL,
    first_pass INTEGER NOT NULL,
    changed_pass INTEGER NOT NULL,   -- the last pass in which its title or text changed
    status INTEGER NOT NULL,
    content_type TEXT NOT NULL,
    charset TEXT,
    language TEXT,
    title TEXT NOT NULL,
    access TEXT NOT NULL,            -- public or login
    permission INTEGER NOT NULL,
    cause TEXT NOT NULL,             -- what decided the permission
    score REAL,
    content_hash TEXT NOT NULL,
    record_hash BLOB NOT NULL,       -- of what was read; a change to it raises seq
    sketch BLOB NOT NULL,
    duplicate_of INTEGER,
    novel INTEGER NOT NULL,          -- the trap detector's verdict, for passes that do not read it again
    etag TEXT,
    last_modified TEXT,
    body_hash BLOB,
    fetched_at REAL NOT NULL,
    seen_at REAL NOT NULL,
    reader TEXT NOT NULL,            -- the name and version of what read it
    container INTEGER,               -- for a member, the page of its archive or mail
    modified_at REAL,
    remark TEXT NOT NULL,            -- why it has no text, or what its reader left out
    page_kind TEXT NOT NULL,         -- see document.PageKind
    noarchive INTEGER                -- NULL where an older release read it from the web, and did not look
);
"""

_BACKFILL = """
INSERT INTO pages SELECT
    id, seq, server, first_pass, changed_pass, status, content_type, charset, language, title, access,
    permission_of(published, readers), '', score, content_hash, record_hash, sketch, duplicate_of, novel,
    etag, last_modified, body_hash, fetched_at, seen_at, reader, container, modified_at, remark, standing,
    (SELECT iif(url GLOB 'http*', NULL, 0) FROM urls WHERE urls.id = format_2_pages.id)
FROM format_2_pages;
INSERT OR IGNORE INTO permissions
SELECT DISTINCT permission_of(published, readers), audience_of(published, readers), 0, NULL, NULL FROM format_2_pages;
DROP TABLE format_2_pages;
CREATE INDEX pages_by_server ON pages (server, permission);
CREATE INDEX pages_by_content ON pages (content_hash);
CREATE INDEX pages_by_original ON pages (duplicate_of) WHERE duplicate_of IS NOT NULL;
CREATE INDEX pages_by_container ON pages (container) WHERE container IS NOT NULL;
CREATE INDEX permissions_by_seq ON pages (seq, permission);

INSERT INTO evidence SELECT
    id,
    access IS 'login' OR verdict IN ('login-required', 'http-401', 'http-403'),
    iif(url GLOB 'smb:*', 0, NULL),
    CASE WHEN verdict IN ('login-required', 'http-401', 'http-403') THEN 'refused'
         WHEN access IS NULL THEN NULL
         WHEN verdict = 'soft-error' THEN 'not-found'
         WHEN verdict IN ('excluded', 'noindex', 'unreadable') THEN verdict END,
    referrer IS NULL, iif(referrer IN (SELECT id FROM urls WHERE reason = 'removed'), '', '*'), 0,
    iif(verdict IN ('redirect', 'login-required') AND status / 100 = 3, target, NULL), 0
FROM (
    SELECT urls.*, access, coalesce(reason, earlier_reason, '') AS verdict FROM urls LEFT JOIN pages USING (id)
    WHERE role IN ('page', 'sitemap', 'request')
        AND (access IS NOT NULL OR urls.status / 100 IN (2, 3) OR EXISTS (SELECT 1 FROM links WHERE source = urls.id))
);

UPDATE servers SET given_up = '{}';  -- format 2 gave families up for their form

UPDATE servers SET offers_tls = origin GLOB 'ftp:*' AND certificate IS NOT NULL, (front_path, front_title) = (
    SELECT substr(url, length(origin) + 1), nullif(pages.title, '') FROM pages JOIN urls USING (id)
    WHERE pages.server = servers.id AND depth = 0 AND page_kind != 'login-form' ORDER BY id LIMIT 1
);
"""

# Format 2 added these columns, and left them empty in the rows of format 1.
_ROWS_OF_FORMAT_1 = """
UPDATE servers SET problem_kind = CASE
    WHEN state != 'up' THEN 'unreachable' WHEN instr(problem, 'robots.txt') THEN 'robots' ELSE 'busy' END
WHERE problem IS NOT NULL AND problem_kind IS NULL;

UPDATE pages SET reader = 'unknown/1' WHERE reader = '';  -- no reader of today's, so the page is read again

UPDATE passes SET run = ranked.position
FROM (SELECT id, row_number() OVER (ORDER BY run, active_at, id) AS position FROM passes) AS ranked
WHERE ranked.id = passes.id;

-- Of the ports that were swept, only those that answered are known.
UPDATE passes SET ports = (SELECT json_group_array(DISTINCT port_of(origin)) FROM servers WHERE found_by = 'sweep')
WHERE ports IS NULL AND sweep_total > 0;
"""

_BY_DEFAULT = None  # in place of an audience: the record was shown as if there were no rule
_ROWS = """
SELECT origin, url, access, published, readers FROM format_2_pages AS pages
JOIN urls USING (id) JOIN servers ON servers.id = pages.server
WHERE container IS NULL AND pages.server IN (
    SELECT server FROM format_2_pages JOIN urls USING (id, server)
    WHERE readers != '[]' OR published AND (access = 'login' OR url GLOB 'smb:*')
) ORDER BY origin
"""


def _audience_of(published: int, readers: str) -> str:
    return "*" if published else ",".join(sorted(json.loads(readers)))


def _permission_of(published: int, readers: str) -> int:
    return Permission(frozenset(["*"] if published else json.loads(readers))).id


def _define_functions(db: sqlite3.Connection) -> None:
    db.create_function("port_of", 1, lambda origin: parse_origin(origin).port)
    db.create_function("audience_of", 2, _audience_of)
    db.create_function("permission_of", 2, _permission_of)


def _infer_rules(db: sqlite3.Connection) -> None:
    """Format 2 kept each record's audience, and not the rule that gave it. So each widest folder gets such a rule."""
    for origin, rows in groupby(db.execute(_ROWS).fetchall(), itemgetter(0)):
        audiences = {}
        for _, url, access, published, readers in rows:
            audience = _audience_of(published, readers)
            is_open = access == "public" and not origin.startswith("smb:")
            path = url.removeprefix(origin).partition("#")[0]
            audiences[path] = _BY_DEFAULT if audience == ("*" if is_open else "") else audience
        for path, ruled in _rules_below("/", audiences, _BY_DEFAULT):
            kind = {_BY_DEFAULT: "default", "*": "audience"}.get(ruled, "inferred")
            db.execute("INSERT OR REPLACE INTO rules VALUES (?, ?, ?, 0)", (origin + path, kind, ruled or ""))


def _rules_below(place: str, audiences: dict[str, str | None], above: str | None) -> Iterator[tuple[str, str | None]]:
    """`audiences` has the paths in `place`. `above` is what the rules of wider places give them."""
    counts = Counter(audiences.values())
    commonest = above if _BY_DEFAULT in counts else counts.most_common(1)[0][0]
    here = audiences.get(place, commonest)
    if here != above:
        yield place, here
    parts: dict[str, dict[str, str | None]] = defaultdict(dict)
    for path, audience in audiences.items():
        if path != place and counts.keys() != {here}:
            parts[_next_place(place, path)][path] = audience
    for part, inside in parts.items():
        yield from _rules_below(part, inside, here)


def _next_place(place: str, path: str) -> str:
    """The next folder on the way to a page, then the page without its query, and then with each parameter."""
    page = path.partition("?")[0]
    if len(place) >= len(page):
        end = path.find("&", len(place) + 1)
        return path if end < 0 else path[:end]
    folder, slash, _ = page.removeprefix(place).partition("/")
    return place + folder + slash


STEP: list[str | Callable[[sqlite3.Connection], None]] = [
    _SCHEMA,
    _infer_rules,
    _define_functions,
    _BACKFILL,
    _ROWS_OF_FORMAT_1,
]
