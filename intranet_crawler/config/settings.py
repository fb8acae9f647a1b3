"""Every argument and setting, declared once. After a change here, `make docs` rewrites the reference."""

from intranet_crawler.config import parsers, values
from intranet_crawler.config.declaration import SCRAPYS, Argument, Section, Setting
from intranet_crawler.config.sign_in import parse_sign_in
from intranet_crawler.config.values import flag, number, required_text, text, whole_number
from intranet_crawler.errors import ConfigError

_MIB = 1024 * 1024


class Arguments(Section):
    """Arguments

    Give these after `-a`. Each is also a setting, named `INTRANET_` and its name in capitals.
    """

    targets = Argument(
        "targets",
        parsers.targets,
        None,
        "Ranges, host names, URLs or `@FILE` to crawl. Nothing else is contacted.",
        live=True,
    )
    exclude = Argument("exclude", parsers.exclusions, None, "Targets that are never contacted.", live=True)
    ports = Argument(
        "ports",
        values.ports,
        values.DEFAULT_PORTS,
        "Ports to sweep, such as `80,443,8000-8010`. `common` adds those of usual applications, and 445 finds shares.",
        live=True,
    )
    names = Argument("names", parsers.host_names, None, "Host names to try on the servers in scope.", live=True)
    sweeps = Argument("sweep", flag, True, "0 skips the sweep and uses the servers that the store knows.", live=True)
    allow = Argument(
        "allow", values.patterns, None, "Crawl only URLs that match. Start pages and sitemaps need not.", live=True
    )
    deny = Argument("deny", values.patterns, None, "Crawl no URL that matches.", live=True)
    keywords = Argument("keywords", values.words, None, "Crawl towards these words first.", shared=True, live=True)
    discover_only = Argument(
        "discover_only",
        flag,
        False,
        "List the servers, fetching only robots.txt and the front page.",
        shared=True,
        live=True,
    )
    dry_run = Argument(
        "dry_run",
        flag,
        False,
        "Print the scope and the sweep's length, and contact nothing. Secrets, Chromium and OCR are not checked.",
    )
    watch = Argument(
        "watch",
        number(),
        0,
        "Keep running, and visit each site every so many seconds. 0 exits after one pass.",
        live=True,
    )
    learns_revisits = Argument(
        "revisit", parsers.revisit, "all", "`learnt` asks less often for pages that seldom change.", live=True
    )
    worker = Argument("worker", flag, False, "Join the crawl that is shared through `REDIS_URL`.")


class Crawling(Section):
    """Crawling"""

    store = Setting(
        "INTRANET_STORE",
        parsers.file_path,
        "crawl.db",
        "The SQLite file. Keep it on a local disk. Its `-wal`, `-shm` and `.lock` files and the index go beside it.",
    )
    settings_file = Setting(
        "INTRANET_SETTINGS", text, None, "A TOML file of settings. An environment variable of this name works too."
    )
    site_table = Setting(
        "INTRANET_SITES", values.table, None, "[Options for single sites](site-options.md).", shared=True, live=True
    )
    contact = Setting(
        "INTRANET_CONTACT", text, None, "An address or URL for site owners. It is sent in the `User-Agent` header."
    )
    proxy = Setting(
        "INTRANET_PROXY",
        parsers.proxy_url,
        None,
        "An HTTP proxy for web pages. The sweep and FTP connect directly, and `http_proxy` is ignored.",
    )
    # Long enough for a restart, short enough for a nightly job.
    host_wait = Setting(
        "INTRANET_HOST_WAIT",
        number(),
        30,
        "Seconds to keep trying servers that are down, once nothing else is left.",
        live=True,
    )
    # A /16 on the default ports in under twenty minutes.
    sweep_rate = Setting("INTRANET_SWEEP_RATE", number(0.01), 500, "Connection attempts a second.", live=True)
    sweep_max_hours = Setting(
        "INTRANET_SWEEP_MAX_HOURS",
        number(),
        24,
        "A longer sweep is refused as a likely mistake. 0 allows any.",
        live=True,
    )
    # Longer than a summer holiday.
    expire_days = Setting(
        "INTRANET_EXPIRE_DAYS",
        number(),
        90,
        "Days that a page is kept while it cannot be fetched. 0 is for ever.",
        live=True,
    )
    log_days = Setting(
        "INTRANET_LOG_DAYS",
        number(),
        30,
        "Days that the request log and the query log are kept. 0 is for ever.",
        live=True,
    )
    refetch = Setting("INTRANET_REFETCH", flag, False, "Download and read every page, changed or not.", live=True)
    trap_patience = Setting(
        "INTRANET_TRAP_PATIENCE",
        whole_number(),
        100,
        "How many pages in a row may bring nothing new before their family of URLs is given up. 0 never gives up.",
        live=True,
    )
    always_follow = Setting(
        "INTRANET_ALWAYS_FOLLOW",
        values.patterns,
        None,
        "URLs to crawl although they are taken for a trap, an action or media.",
        live=True,
    )
    own_applications = Setting(
        "INTRANET_APPLICATIONS",
        parsers.application_files,
        None,
        "A folder of TOML files that describe your own web applications.",
        shared=True,
        live=True,
    )


class Extracting(Section):
    """Reading pages and files"""

    opens_archives = Setting("INTRANET_ARCHIVES", flag, False, "Open archives, and index the files in them.", live=True)
    ocr = Setting(
        "INTRANET_OCR",
        parsers.ocr_languages,
        None,
        "Read scanned pages with Tesseract, in these languages, such as `eng+chi_sim`.",
        shared=True,
        live=True,
    )
    ocr_timeout = Setting("INTRANET_OCR_TIMEOUT", number(1), 600, "Seconds for the OCR of one file.", shared=True)
    read_processes = Setting(
        "INTRANET_READ_PROCESSES",
        parsers.process_count,
        0,
        "Processes that read pages, with as many again for documents. 0 follows the number of cores, from 2 to 4.",
    )
    read_timeout = Setting("INTRANET_READ_TIMEOUT", number(1), 60, "Seconds to read one file, with its members.")
    read_memory_mb = Setting("INTRANET_READ_MEMORY_MB", whole_number(256), 2048, "Memory for each of those processes.")
    chromium = Setting(
        "INTRANET_CHROMIUM", parsers.program, None, "The browser for sites with `render`, if it is not on `PATH`."
    )


class Searching(Section):
    """Searching

    `search` and `serve` read these. A change needs no recrawl.
    """

    title = Setting("INTRANET_TITLE", text, None, "The name shown on the search pages.", live=True)
    sign_in = Setting("INTRANET_SIGN_IN", parse_sign_in, None, "How people sign in to the search pages.")
    synonyms = Setting(
        "INTRANET_SYNONYMS",
        parsers.synonyms,
        None,
        'Words or phrases that find each other, such as `[["wlan", "wireless network"]]`.',
        live=True,
    )
    pinned = Setting(
        "INTRANET_PINNED", parsers.pinned, None, "For each query, the URL or URLs to show first.", live=True
    )
    query_log = Setting(
        "INTRANET_QUERY_LOG",
        parsers.optional_file,
        None,
        "A file in which `serve` counts searches. Unset, none is kept.",
        live=True,
    )


class Meaning(Section):
    """Search by meaning

    `crawl`, `search` and `serve` read these, and need the same values. A change needs no recrawl.
    """

    model = Setting(
        "INTRANET_EMBEDDING_MODEL",
        text,
        None,
        "An embedding model's folder, or its name on Hugging Face. Unset, search is by words alone.",
    )
    url = Setting(
        "INTRANET_EMBEDDING_URL", parsers.server_url, None, "An OpenAI-compatible server that runs that model instead."
    )
    key = Setting(
        "INTRANET_EMBEDDING_KEY_ENV",
        parsers.secret_in_environment,
        None,
        "The environment variable that holds that server's API key.",
    )
    trust = Setting(
        "INTRANET_EMBEDDING_CA_FILE",
        parsers.trusted_authorities,
        None,
        "Certificate authorities to trust for that server. The certificate is always verified.",
    )
    most_passages = Setting(
        "INTRANET_EMBEDDING_PASSAGES",
        whole_number(1),
        1000,
        "How many of a document's passages get a vector. A page of a book has about four.",
    )
    query_prefix = Setting(
        "INTRANET_EMBEDDING_QUERY_PREFIX",
        text,
        None,
        "Put before each query, for a model that expects it. Unset, it is the prompt in the model's folder.",
    )
    passage_prefix = Setting("INTRANET_EMBEDDING_PASSAGE_PREFIX", text, None, "The same for each passage.")

    def check(self) -> None:
        super().check()
        if self.url and not self.model:
            raise ConfigError("INTRANET_EMBEDDING_URL needs INTRANET_EMBEDDING_MODEL, the model's name on that server")


class Outputs(Section):
    """Raw copies and metrics"""

    warc_folder = Setting(
        "INTRANET_WARC_DIR", parsers.output_folder, None, "Keep what the servers sent, as WARC files."
    )
    files_folder = Setting("INTRANET_FILES_DIR", parsers.output_folder, None, "Keep it as plain files.")
    metrics_port = Setting("INTRANET_METRICS_PORT", parsers.port, None, "Serve Prometheus metrics on this port.")
    metrics_address = Setting(
        "INTRANET_METRICS_BIND",
        parsers.listening_address,
        "127.0.0.1",
        "The address for the metrics. They have no login.",
    )


class OpenSearch(Section):
    """OpenSearch and Elasticsearch"""

    url = Setting("INTRANET_OPENSEARCH_URL", parsers.server_url, None, "The server to feed, and to search.")
    index = Setting("INTRANET_OPENSEARCH_INDEX", parsers.index_name, "intranet", "The name of the index.")
    user = Setting("INTRANET_OPENSEARCH_USER", text, None, "The user, for basic authentication.")
    password = Setting(
        "INTRANET_OPENSEARCH_PASSWORD_ENV",
        parsers.secret_in_environment,
        None,
        "The environment variable that holds the password.",
    )
    trust = Setting(
        "INTRANET_OPENSEARCH_CA_FILE",
        parsers.trusted_authorities,
        None,
        "Certificate authorities to trust. The certificate is always verified.",
    )
    sends_readers = Setting(
        "INTRANET_OPENSEARCH_READERS", flag, False, "Also send the pages that only some groups may find."
    )


class Cluster(Section):
    """Several machines

    `REDIS_PARAMS`, `REDIS_DB`, `REDIS_START_URLS_KEY` and `SCHEDULER_QUEUE_KEY` work as in scrapy-redis, with
    `INTRANET_NAME` in place of the spider's name. A `redis_cls` must derive from `redis.asyncio.Redis`.
    """

    redis_url = Setting(
        "REDIS_URL",
        parsers.redis_url,
        None,
        "Share the crawl through this Redis: `redis://`, `unix://`, or `rediss://` with any `?ssl_ca_certs=FILE`.",
    )
    name = Setting(
        "INTRANET_NAME", required_text, "intranet", "The prefix of the crawl's keys, so that crawls can share a Redis."
    )


class ScrapySettings(Section):
    """Scrapy's settings

    These have another default or meaning here, or are often needed. `FEEDS`, `LOG_*` and the other `CLOSESPIDER_*`
    settings work as in any Scrapy project.
    """

    connections = Setting(
        "CONCURRENT_REQUESTS_PER_DOMAIN",
        whole_number(1),
        2,
        "Requests at once to one address, over all its names and ports.",
        live=True,
    )
    # Far above what a few hanging servers can hold.
    capacity = Setting("CONCURRENT_REQUESTS", whole_number(), 256, "Requests at once for each process.")
    delay = Setting(
        "DOWNLOAD_DELAY",
        number(),
        SCRAPYS,
        "Seconds from one answer to the next request to that address. A delay implies one connection.",
        live=True,
    )
    timeout = Setting("DOWNLOAD_TIMEOUT", number(0.001), 120, "Seconds for a whole download.", shared=True, live=True)
    # Slide decks and scanned manuals are this large.
    max_size = Setting(
        "DOWNLOAD_MAXSIZE", whole_number(), 100 * _MIB, "Bytes, after decompression.", shared=True, live=True
    )
    bind_address = Setting("DOWNLOAD_BIND_ADDRESS", parsers.bind_address, SCRAPYS, "The address to connect from.")
    dns_timeout = Setting("DNS_TIMEOUT", number(0.001), 20, "Seconds to look up a name.")
    depth_limit = Setting(
        "DEPTH_LIMIT", whole_number(), SCRAPYS, "The most links from a start page. 0 is no limit.", live=True
    )
    may_retry = Setting("RETRY_ENABLED", flag, SCRAPYS, "Repeat a request that has failed.")
    retry_times = Setting("RETRY_TIMES", whole_number(), SCRAPYS, "How many times to repeat it.")
    max_redirects = Setting("REDIRECT_MAX_TIMES", whole_number(), SCRAPYS, "The most redirects in a row.")
    cookies = Setting("COOKIES_ENABLED", flag, SCRAPYS, "Keep the cookies that servers set.")
    time_limit = Setting("CLOSESPIDER_TIMEOUT", number(), SCRAPYS, "Stop after so many seconds. The next run resumes.")
    user_agent = Setting(
        "USER_AGENT", required_text, SCRAPYS, "Unless you set it, `intranet-crawler/VERSION (+CONTACT)` is sent."
    )
    robots_agent = Setting(
        "ROBOTSTXT_USER_AGENT", text, "intranet-crawler", "The name by which robots.txt addresses the crawler."
    )
    obeys_robots = Setting("ROBOTSTXT_OBEY", flag, True, "It cannot be switched off.")
    log_level = Setting("LOG_LEVEL", text, "INFO", "Scrapy's start-up lines and statistics appear only if you set it.")
    log_interval = Setting(
        "LOGSTATS_INTERVAL", values.scrapy_number, SCRAPYS, "Seconds between progress lines when there is no terminal."
    )


SECTIONS = Section.__subclasses__()
SETTINGS = {setting.name: setting for section in SECTIONS for setting in section.declared()}
ARGUMENTS = {argument.label: argument for argument in Arguments.declared()}
DEFAULTS = {name: setting.default for name, setting in SETTINGS.items() if setting.default is not SCRAPYS}
