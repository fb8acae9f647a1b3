"""The search index's tables: part of the store's format, like schema.py."""

TOKENIZER = "porter unicode61 remove_diacritics 2"

SEARCH_FORMAT_1 = f"""
-- Entries are numbered as they come: FTS5 writes a new segment whenever a row's number is below the last one's.
CREATE TABLE search_entries (
    page INTEGER PRIMARY KEY,
    entry INTEGER NOT NULL,          -- its row in search_text, which identical pages share
    title_key TEXT NOT NULL,         -- see terms.py
    short_title_key TEXT
);
CREATE INDEX search_entries_by_entry ON search_entries (entry);
CREATE INDEX search_entries_by_title ON search_entries (title_key);
CREATE INDEX search_entries_by_short_title ON search_entries (short_title_key) WHERE short_title_key IS NOT NULL;

-- It keeps no copy of the text, which is in `contents`.
CREATE VIRTUAL TABLE search_text USING fts5(title, headings, main, rest, content = '', tokenize = '{TOKENIZER}');
INSERT INTO search_text (search_text, rank) VALUES ('automerge', 16);
INSERT INTO search_text (search_text, rank) VALUES ('hashsize', 8388608);  -- so that one commit writes one segment

-- What each page is called, by itself and by published pages. Apart, so that a new link never reindexes a body.
CREATE VIRTUAL TABLE search_names USING fts5(title, link_text, tokenize = '{TOKENIZER}');

-- URLs whose row in search_names may be out of date.
CREATE TABLE search_stale (url INTEGER PRIMARY KEY);

-- One row, from variants.ask_opencc, written with the first CJK text. The store keeps to it whatever OpenCC becomes.
CREATE TABLE search_variants (pairs TEXT NOT NULL);

-- Entries that were removed since search_text was last compacted.
INSERT INTO counters VALUES ('search_removed', 0);

-- A search looks at thousands of pages, and should not have to read their whole rows.
CREATE INDEX pages_for_search ON pages (id, published, duplicate_of, server, content_type);
CREATE INDEX pages_by_type ON pages (content_type);
CREATE INDEX redirects_by_target ON urls (target) WHERE reason = 'redirect';
"""
