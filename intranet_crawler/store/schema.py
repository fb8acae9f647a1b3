"""The store's format. A released step is never edited: a change is a new step at the end of MIGRATIONS."""

import sqlite3
from collections.abc import Callable

from intranet_crawler.store import format_3

Part = str | Callable[[sqlite3.Connection], None]  # SQL, or a function that neither commits nor runs a script

APPLICATION_ID = 0x494E4352  # "INCR", which tells a store from any other SQLite file

# Times are seconds since 1970.
_FORMAT_1 = """
CREATE TABLE passes (
    id INTEGER PRIMARY KEY,
    definition TEXT NOT NULL,        -- a hash of what the command asked for; the same one resumes the pass
    scope TEXT NOT NULL,             -- gate.Scope as JSON
    keywords TEXT NOT NULL,
    started_at REAL NOT NULL,
    active_at REAL NOT NULL,         -- renewed every few seconds; the greatest marks the current or last pass
    ended_at REAL,
    running INTEGER NOT NULL DEFAULT 0,  -- left at 1 by a kill, so trust it only while active_at is recent
    sweep_position INTEGER NOT NULL DEFAULT 0,
    sweep_total INTEGER NOT NULL DEFAULT 0,
    workers TEXT NOT NULL DEFAULT '[]'   -- JSON: [{name, active, fetched, seen_at}]
);

-- One row for each origin that a link or the sweep has named. Those with a first_seen have answered.
CREATE TABLE servers (
    id INTEGER PRIMARY KEY,
    origin TEXT NOT NULL UNIQUE,
    address TEXT,
    pass INTEGER NOT NULL DEFAULT 0, -- the last pass that tried it
    state TEXT NOT NULL DEFAULT 'new',   -- new, up, asleep
    problem TEXT,                    -- why its queue waits: it does not answer, or its robots.txt cannot be read
    not_before REAL NOT NULL DEFAULT 0,  -- its own Retry-After or Crawl-delay
    alias_of INTEGER,                -- the server under which the same site is crawled
    found_by TEXT NOT NULL DEFAULT 'link',  -- target, sweep, link, redirect, reverse-dns, certificate, names
    kind TEXT NOT NULL DEFAULT 'site',
    software TEXT,
    title TEXT,
    certificate TEXT,                -- JSON, from certificates.describe
    robots BLOB,                     -- its robots.txt: empty if it has none, NULL if not read yet
    fingerprint TEXT,                -- of its front page, to tell when two servers are one site
    ignores_case INTEGER NOT NULL DEFAULT 0,
    login_required INTEGER NOT NULL DEFAULT 0,
    login_problem TEXT,              -- which scheme it offered, and what to change
    login_refused INTEGER NOT NULL DEFAULT 0,  -- it turned our credentials down in its last pass
    script_shells INTEGER NOT NULL DEFAULT 0,  -- pages in its last pass that look empty without rendering
    owner TEXT,
    first_pass INTEGER,
    first_seen REAL,
    last_seen REAL
);

-- What each pass saw of each server that has ever answered. `pages` is counted when the pass ends.
CREATE TABLE server_passes (
    server INTEGER NOT NULL,
    pass INTEGER NOT NULL,
    up INTEGER NOT NULL,
    pages INTEGER,
    PRIMARY KEY (server, pass)
) WITHOUT ROWID;

-- In each hour (seconds since 1970 / 3600) in which a server was tried: whether it answered.
CREATE TABLE sightings (
    server INTEGER NOT NULL,
    hour INTEGER NOT NULL,
    up INTEGER NOT NULL,
    PRIMARY KEY (server, hour)
) WITHOUT ROWID;

-- Every URL that was seen, fetched or not. A lent URL stays 'queued' here, so a kill cannot lose it.
CREATE TABLE urls (
    id INTEGER PRIMARY KEY,
    url TEXT NOT NULL,
    key INTEGER NOT NULL,            -- urls.key_of(url), shared by its other spellings
    server INTEGER,                  -- NULL for mailto: and the like
    pass INTEGER NOT NULL,           -- the last pass that reached it
    state TEXT NOT NULL,
    reason TEXT,
    detail TEXT,
    status INTEGER,
    role TEXT NOT NULL DEFAULT 'page',
    depth INTEGER NOT NULL DEFAULT 0,
    priority INTEGER NOT NULL DEFAULT 0,  -- lowest first
    referrer INTEGER,
    target INTEGER,                  -- where it redirects, or its rel=canonical
    hops INTEGER NOT NULL DEFAULT 0, -- redirects or sitemap indexes in a row that led here
    barren INTEGER NOT NULL DEFAULT 0,    -- pages in a row with nothing new that led here
    attempts INTEGER NOT NULL DEFAULT 0,
    due REAL NOT NULL DEFAULT 0,
    fetch_as TEXT,                   -- the URL with a session id, for a server that insists on one
    request TEXT                     -- JSON: what a user's Request had besides its URL
);
CREATE INDEX urls_by_key ON urls (key);
CREATE INDEX urls_by_server ON urls (server);
CREATE INDEX queue ON urls (server, pass, priority) WHERE state = 'queued';

-- The links of every page that was read, with a record or without.
CREATE TABLE links (
    source INTEGER NOT NULL,
    position INTEGER NOT NULL,
    target INTEGER NOT NULL,
    text TEXT NOT NULL,
    follow INTEGER NOT NULL,
    PRIMARY KEY (source, position)
) WITHOUT ROWID;
CREATE INDEX links_by_target ON links (target);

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
    access TEXT NOT NULL,
    published INTEGER NOT NULL,      -- public, or its site says publish
    score REAL,
    content_hash TEXT NOT NULL,
    record_hash BLOB NOT NULL,       -- of everything whose change raises seq
    sketch BLOB NOT NULL,
    duplicate_of INTEGER,
    novel INTEGER NOT NULL,          -- the trap detector's verdict, for passes that do not read it again
    etag TEXT,
    last_modified TEXT,
    body_hash BLOB,
    fetched_at REAL NOT NULL,
    seen_at REAL NOT NULL
);
CREATE INDEX pages_by_server ON pages (server);
CREATE INDEX pages_by_content ON pages (content_hash);
CREATE INDEX pages_by_original ON pages (duplicate_of) WHERE duplicate_of IS NOT NULL;

-- Apart from pages, so that counting and stamping records never touches their text.
CREATE TABLE contents (id INTEGER PRIMARY KEY, packed BLOB NOT NULL);  -- see content.py

-- Pages that share a band of their sketches may be near copies.
CREATE TABLE bands (band INTEGER NOT NULL, page INTEGER NOT NULL, PRIMARY KEY (band, page)) WITHOUT ROWID;

-- Records that have left, for the change feed. A URL is here or in pages, never in both.
CREATE TABLE tombstones (
    seq INTEGER PRIMARY KEY,
    url TEXT NOT NULL UNIQUE,
    pass INTEGER NOT NULL,
    reason TEXT NOT NULL
);

-- What we asked of whom. `status` is NULL where no answer came.
CREATE TABLE requests (
    at INTEGER NOT NULL,
    url INTEGER NOT NULL,
    status INTEGER,
    bytes INTEGER NOT NULL,
    ms INTEGER NOT NULL
);

CREATE TABLE removals (pattern TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;

-- 'seq' is the last number given to a change.
CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO counters VALUES ('seq', 0);

CREATE INDEX pages_for_search ON pages (id, published, duplicate_of, server, content_type);
CREATE INDEX redirects_by_target ON urls (target) WHERE reason = 'redirect';
"""

_FORMAT_2 = """
ALTER TABLE urls ADD COLUMN rule TEXT;  -- which of its reason's rules applied
ALTER TABLE urls ADD COLUMN signs_in INTEGER NOT NULL DEFAULT 0;  -- a page that may be asking its visitor to log in
ALTER TABLE urls ADD COLUMN earlier_reason TEXT;  -- while it is queued again: how it ended last time
ALTER TABLE urls ADD COLUMN earlier_detail TEXT;
ALTER TABLE links ADD COLUMN hazard TEXT;  -- why it is left alone

ALTER TABLE servers ADD COLUMN problem_kind TEXT;  -- see states.Problem
ALTER TABLE servers ADD COLUMN applications TEXT NOT NULL DEFAULT '[]';  -- JSON: [{name, folder}]
ALTER TABLE servers ADD COLUMN given_up TEXT NOT NULL DEFAULT '{}';  -- JSON: families of URLs, each with why
ALTER TABLE servers ADD COLUMN post_pagers INTEGER NOT NULL DEFAULT 0;  -- lists whose further pages need a POST
ALTER TABLE servers ADD COLUMN visited_at REAL;  -- when its last visit began; `pass` is the pass that it began in
ALTER TABLE servers ADD COLUMN visit_ended_at REAL;  -- NULL while that visit is unfinished
ALTER TABLE servers ADD COLUMN due_at REAL;  -- when a watch visits it next
ALTER TABLE servers ADD COLUMN outage TEXT;  -- what all its pages now answer, until later visits confirm it
ALTER TABLE servers ADD COLUMN outage_since REAL;
ALTER TABLE servers ADD COLUMN outage_visits INTEGER NOT NULL DEFAULT 0;
ALTER TABLE passes ADD COLUMN run INTEGER NOT NULL DEFAULT 0;  -- greatest for the current pass, whatever the clock does
ALTER TABLE passes ADD COLUMN ports TEXT;  -- JSON: those that it sweeps
ALTER TABLE passes ADD COLUMN abandoned INTEGER NOT NULL DEFAULT 0;  -- unfinished, and not to be resumed
ALTER TABLE passes ADD COLUMN next_at REAL;  -- when a watch that has nothing to do starts its next visit

-- For revisit=learnt: a page is asked for at every `gap`th visit, and next after `wait` more have passed it over.
CREATE TABLE revisits (
    page INTEGER PRIMARY KEY,
    gap INTEGER NOT NULL,
    wait INTEGER NOT NULL,
    asked_pass INTEGER NOT NULL,
    links INTEGER NOT NULL,
    lastmod REAL                     -- the last that a sitemap gave
);

CREATE TABLE removed_matches (pattern TEXT PRIMARY KEY, at REAL NOT NULL) WITHOUT ROWID;  -- from `remove --match`

-- What each excluded or removed name last resolved to.
CREATE TABLE excluded_names (name TEXT NOT NULL, address TEXT NOT NULL, PRIMARY KEY (name, address)) WITHOUT ROWID;

-- Each writer marks the changes from `first_seq` on as its own. A restored store gives out a seq again, but no mark.
CREATE TABLE epochs (first_seq INTEGER PRIMARY KEY, mark TEXT NOT NULL);

ALTER TABLE pages ADD COLUMN reader TEXT NOT NULL DEFAULT '';  -- the name and version of what read it
ALTER TABLE pages ADD COLUMN readers TEXT NOT NULL DEFAULT '[]';  -- JSON: the groups that may find it
ALTER TABLE pages ADD COLUMN container INTEGER;  -- for a member, the page of its archive or mail
ALTER TABLE pages ADD COLUMN modified_at REAL;
ALTER TABLE pages ADD COLUMN remark TEXT NOT NULL DEFAULT '';  -- why it has no text, or what its reader left out
ALTER TABLE pages ADD COLUMN standing TEXT NOT NULL DEFAULT 'content';
CREATE INDEX pages_by_container ON pages (container) WHERE container IS NOT NULL;
CREATE INDEX unpublished_by_seq ON pages (seq) WHERE NOT published;

-- Format 1 kept a search index in the store. A new store goes straight to format 2, and never has these.
DROP TABLE IF EXISTS search_text;
DROP TABLE IF EXISTS search_names;
DROP TABLE IF EXISTS search_entries;
DROP TABLE IF EXISTS search_stale;
DROP TABLE IF EXISTS search_variants;
DROP INDEX IF EXISTS pages_by_type;
DELETE FROM counters WHERE name = 'search_removed';
"""

# Step N takes a store from format N to N + 1; format 0 is an empty file.
MIGRATIONS: list[list[Part]] = [[_FORMAT_1], [_FORMAT_2], format_3.STEP]
