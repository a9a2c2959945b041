"""A folder, served on this computer to a headless Chromium."""

import json
import os
import shutil
import subprocess
import tempfile
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue
from threading import Thread
from urllib.parse import quote

import psutil
import pytest

from tools.run import THREE_FOLDER

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome", "chrome"))), None)
needs_browser = pytest.mark.skipif(
    not (CHROMIUM and THREE_FOLDER.exists()),
    reason="It needs Chromium or Chrome on the PATH, and three.js, which tools/run.py installs if it finds npm",
)
_FLAGS = (
    "--headless --disable-gpu --enable-unsafe-swiftshader --disable-quic --no-first-run --no-proxy-server "
    "--disable-background-networking --disable-component-update --disable-dev-shm-usage --disable-sync"
)


def visit(folder, page):
    """Returns the JSON that the page posts."""
    answers = Queue()

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *arguments):
            super().__init__(*arguments, directory=folder)

        def translate_path(self, path):
            self.directory = str(THREE_FOLDER if path.startswith("/node_modules/") else folder)
            return super().translate_path(path)

        def do_POST(self):
            answers.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))

        def log_message(self, *_):
            pass

    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server,
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile,
    ):
        Thread(target=server.serve_forever, daemon=True).start()
        as_root = ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
        address = f"http://127.0.0.1:{server.server_port}/{quote(page)}"
        command = [CHROMIUM, *_FLAGS.split(), *as_root, f"--user-data-dir={profile}", address]
        browser = psutil.Popen(command, stderr=subprocess.DEVNULL)
        try:
            return answers.get(timeout=180)
        finally:
            browser.terminate()
            browser.wait()
            server.shutdown()
