"""Every default. docs/reference/settings.md explains them to users; a settings module of your own can start with
`from intranet_crawler.settings import *`."""

BOT_NAME = "intranet-crawler"
SPIDER_MODULES = ["intranet_crawler.spiders"]
COMMANDS_MODULE = "intranet_crawler.commands"

# The spider's arguments. `-a targets=...` is INTRANET_TARGETS, and so on.
INTRANET_TARGETS = None  # no default: only what the user names is contacted
INTRANET_EXCLUDE = None
INTRANET_PORTS = "21,80,443,8000,8080,8081,8443,8888"
INTRANET_NAMES = None
INTRANET_SWEEP = True
INTRANET_ALLOW = None
INTRANET_DENY = None
INTRANET_KEYWORDS = None
INTRANET_DISCOVER_ONLY = False
INTRANET_DRY_RUN = False
INTRANET_WATCH = 0  # 0 exits after one pass
INTRANET_REVISIT = "all"  # or "learnt"
INTRANET_WORKER = False

INTRANET_STORE = "crawl.db"
INTRANET_SETTINGS = None  # a TOML file; the environment variable of this name works too
INTRANET_SITES = None
INTRANET_CONTACT = None
INTRANET_PROXY = None  # http_proxy is ignored, because it is meant for the internet
INTRANET_HOST_WAIT = 30  # long enough for a restart, short enough for a nightly job
INTRANET_EXPIRE_DAYS = 90  # longer than a summer holiday
INTRANET_LOG_DAYS = 30
INTRANET_REFETCH = False  # True asks for every page in full, changed or not
INTRANET_SWEEP_RATE = 500  # a /16 on the default ports in under twenty minutes
INTRANET_SWEEP_MAX_HOURS = 24  # a longer sweep is more likely a typing mistake
INTRANET_TRAP_PATIENCE = 100  # pages in a row with nothing new; 0 never declares a trap
INTRANET_ALWAYS_FOLLOW = None
INTRANET_APPLICATIONS = None  # a folder of the user's own files that describe applications
INTRANET_SYNONYMS = None
INTRANET_PINNED = None
INTRANET_TITLE = None  # the name of the search pages
INTRANET_ARCHIVES = False
INTRANET_OCR = None  # Tesseract's languages, such as eng+chi_sim
INTRANET_OCR_TIMEOUT = 600  # for all the pages of one file
INTRANET_READ_PROCESSES = 0  # 0 follows the number of cores
INTRANET_READ_TIMEOUT = 60  # for extracting the text of one file
INTRANET_READ_MEMORY_MB = 2048
INTRANET_CHROMIUM = None  # found on PATH

INTRANET_NAME = "intranet"  # the prefix of this crawl's keys in Redis
INTRANET_OPENSEARCH_URL = None
INTRANET_OPENSEARCH_INDEX = "intranet"
INTRANET_OPENSEARCH_USER = None
INTRANET_OPENSEARCH_PASSWORD_ENV = None
INTRANET_OPENSEARCH_CA_FILE = None
INTRANET_OPENSEARCH_READERS = False  # True also sends the pages that only some groups may find
INTRANET_METRICS_PORT = None  # nothing listens unless asked to
INTRANET_METRICS_BIND = "127.0.0.1"
INTRANET_WARC_DIR = None
INTRANET_FILES_DIR = None

ROBOTSTXT_OBEY = True
ROBOTSTXT_USER_AGENT = "intranet-crawler"
CONCURRENT_REQUESTS_PER_DOMAIN = 2  # counted per server address
CONCURRENT_REQUESTS = 256  # far above what a few hanging servers can hold
CONCURRENT_ITEMS = 1  # Scrapy starts this many tasks for every response
DOWNLOAD_TIMEOUT = 120  # for the whole body, so that a dripping one ends too
DOWNLOAD_MAXSIZE = 100 * 1024 * 1024  # slide decks and scanned manuals are this large
DNS_TIMEOUT = 20
SCRAPER_SLOT_MAX_ACTIVE_SIZE = 256 * 1024 * 1024  # at Scrapy's 5 MB, one large file stops all requests
DEFAULT_REQUEST_HEADERS = {"Accept": "text/html,application/xhtml+xml,*/*;q=0.8"}  # each site's own language
ASYNCIO_EVENT_LOOP = "uvloop.Loop"
WARN_ON_GENERATOR_RETURN_VALUE = False  # reads the callbacks' source, which an egg may not have
TELNETCONSOLE_ENABLED = False  # both consoles listen on a port and run Python
REMOTE_CONTROL_ENABLED = False
FEED_EXPORT_ENCODING = "utf-8"
LOG_LEVEL = "INFO"
LOG_VERSIONS: list[str] = []
