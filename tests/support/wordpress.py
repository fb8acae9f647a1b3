"""Debian's WordPress on MariaDB, behind PHP's own web server."""

import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tests.support.product import wait_for
from tests.support.programs import lacking, require
from tests.support.serving import free_port, php_server, running

CODE = Path("/usr/share/wordpress")
THEME = "twentytwentyone"
PASSWORD = "eight-herons-on-a-roof"
POSTS = 12

CONFIG = """<?php
define('DB_NAME', 'blog'); define('DB_USER', 'root'); define('DB_PASSWORD', '');
define('DB_HOST', 'localhost:{socket}');
define('WP_HOME', '{url}'); define('WP_SITEURL', '{url}'); define('WP_DEFAULT_THEME', '{theme}');
define('DISABLE_WP_CRON', true); define('WP_HTTP_BLOCK_EXTERNAL', true);
foreach (array('AUTH', 'SECURE_AUTH', 'LOGGED_IN', 'NONCE') as $use) {{
    define($use . '_KEY', "key of $use"); define($use . '_SALT', "salt of $use");
}}
$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';
"""
INSTALL = """
define('WP_INSTALLING', true);
function wp_new_blog_notification() {{}}
require 'wp-load.php';
require 'wp-admin/includes/upgrade.php';
wp_install('Staff news', 'owner', 'owner@corp.example', true, '', '{password}');
update_option('permalink_structure', '');
wp_insert_user(array('user_login' => 'editor', 'user_pass' => '{password}', 'role' => 'editor'));
foreach (range(1, {posts}) as $n) {{
    $post = array('post_title' => "Memo $n", 'post_content' => "For staff only, part $n.", 'post_status' => 'private');
    // With equal dates, its pages of posts repeat some and leave out others.
    $post['post_date'] = sprintf('2020-01-%02d 12:00:00', $n);
    wp_insert_comment(array('comment_post_ID' => wp_insert_post($post), 'comment_content' => 'Noted'));
}}
"""


class WordPress:
    def __init__(self, url, database):
        self.url, self._database = url, database

    def sql(self, query):
        command = ["mariadb", "--no-defaults", "-S", self._database, "-uroot", "-Ne", query]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def contents(self):
        """Every row, less the sessions and caches that any visit leaves."""
        unless = {
            "wp_usermeta": "WHERE meta_key != 'session_tokens'",
            "wp_options": "WHERE option_name NOT RLIKE 'transient|_children$'",
        }
        tables = self.sql("SHOW TABLES FROM blog").split()
        return {table: self.sql(f"SELECT * FROM blog.{table} {unless.get(table, '')}").splitlines() for table in tables}


@contextmanager
def wordpress(folder):
    php = require("php", "php-cli php-mysql")
    server = require("mariadbd", "mariadb-server")
    if not (CODE / "wp-content/themes" / THEME).exists():
        lacking(f"WordPress is not installed: apt-get install wordpress wordpress-theme-{THEME}")
    port = free_port()
    code, database = folder / "www", folder / "db.sock"
    blog = WordPress(f"http://127.0.0.1:{port}", database)
    shutil.copytree(CODE, code, ignore_dangling_symlinks=True)
    (code / "wp-config.php").write_text(CONFIG.format(socket=database, url=blog.url, theme=THEME))
    options = ["--no-defaults", f"--datadir={folder}/db", f"--user={folder.owner()}"]
    install = ["mariadb-install-db", *options, "--auth-root-authentication-method=normal", "--skip-test-db"]
    subprocess.run(install, check=True, capture_output=True)
    with ExitStack() as stack:
        stack.enter_context(running(server, *options, f"--socket={database}", "--skip-networking"))
        wait_for(database.exists, "MariaDB")
        blog.sql("CREATE DATABASE blog")
        script = INSTALL.format(password=PASSWORD, posts=POSTS)
        subprocess.run([php, "-r", script], cwd=code, check=True, capture_output=True)
        stack.enter_context(php_server(port, code))
        yield blog
