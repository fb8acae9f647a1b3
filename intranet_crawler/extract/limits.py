"""The main bounds on what is read. docs/reference/html.md and docs/reference/documents.md list them."""

MB = 1024 * 1024

MAX_TEXT_CHARS = 10_000_000
MAX_TITLE_CHARS = 500
MAX_HEADINGS = 200
MAX_SECTIONS = 5_000  # whose positions are kept
MAX_LINKS = 200_000
MAX_LINK_TEXT_CHARS = 200
MAX_NESTING = 4_000  # a page that nests deeper is flattened
MAX_SITEMAP_URLS = 50_000  # sitemaps.org
MAX_SITEMAP_BYTES = 50 * MB  # sitemaps.org, after decompression
MAX_UNPACKED_BYTES = 300 * MB  # of an office file or an archive
MAX_PART_BYTES = 32 * MB  # one XML part that is parsed into a tree, which takes twenty times as much
MAX_MEMBERS = 2_000
MAX_MEMBERS_TEXT_CHARS = 30_000_000
MAX_MEMBER_PATH_CHARS = 500
MAX_CONTAINER_NESTING = 3  # a file in an archive in a mail in an archive
MAX_PDF_PAGES = 5_000
LARGE_PAGE_BYTES = 4 * MB  # above this, a page is read apart from the ordinary ones
