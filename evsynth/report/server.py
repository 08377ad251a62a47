"""Serve the browser for any dataset, to whoever started it.

The page is made afresh and previews come from the shards, so no code that a dataset holds is ever run,
and no file of the folder is handed out.
"""

import re
import secrets
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from evsynth.errors import UserError
from evsynth.formats.dataset import Dataset
from evsynth.report.facts import describe
from evsynth.report.page import page
from evsynth.report.previews import EXACT, FINE, is_script, pack_clips, script
from evsynth.report.publish import PREVIEWS

HOST = "127.0.0.1"
STORED = ("build", "rejects", "cleaning")


class Browser(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, dataset: Dataset, port: int = 0, source: Dataset | None = None) -> None:
        """`source` holds the training clips that the column `nearest_clip` counts."""
        self.dataset, self.source = dataset, source
        # Every user of the machine can reach the port, but only who started the server knows this.
        self.token = secrets.token_urlsafe(16)
        self.training = {row.clip_id: row for row in source.rows} if source else {}
        self.stored = _stored(dataset)
        nearest = source is not None and "nearest_clip" in dataset.manifest.column_names
        self.page = page(
            dataset, describe(dataset), chunk=1, built=bool(self.stored), served=True, nearest=nearest
        )
        try:
            super().__init__((HOST, port), _Handler)
        except OSError as error:
            raise UserError(
                f"Cannot listen on port {port} ({error.strerror}). Choose another --port."
            ) from error

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.server_port}/{self.token}/"

    def preview(self, name: str) -> bytes | None:
        match = re.fullmatch(r"(clips|exact|nearest)-([0-9]{1,12})", name)
        if not match or int(match[2]) >= len(self.dataset):
            return self.stored.get(name)
        row = self.dataset.rows[int(match[2])]
        if match[1] != "nearest":
            return script(name, pack_clips([self.dataset.clip(row)], FINE if match[1] == "clips" else EXACT))
        if self.source is None or row.nearest_clip not in self.training:
            return None
        return script(name, pack_clips([self.source.clip(self.training[row.nearest_clip])], EXACT))


def _stored(dataset: Dataset) -> dict[str, bytes]:
    """The previews that only the build could make, if they are all there and are nothing but data."""
    paths = {name: dataset.folder / PREVIEWS / f"{name}.js" for name in STORED}
    stored = {name: path.read_bytes() for name, path in paths.items() if path.is_file()}
    return stored if all(is_script(name, stored.get(name, b"")) for name in STORED) else {}


class _Handler(BaseHTTPRequestHandler):
    server: Browser

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()

    def do_GET(self) -> None:
        token, slash, path = urlsplit(self.path).path[1:].partition("/")
        preview = re.fullmatch(rf"{PREVIEWS}/([\w-]+)\.js", path)
        try:
            # A web site can point a name of its own at this address.
            if self.headers.get("Host", "").partition(":")[0] not in (HOST, "localhost"):
                self.send_error(HTTPStatus.FORBIDDEN)
            elif not (slash and secrets.compare_digest(token.encode(), self.server.token.encode())):
                self.send_error(HTTPStatus.FORBIDDEN, explain="Open the whole address that evsynth printed")
            elif path in ("", "index.html"):
                self._send(self.server.page, "text/html")
            elif preview and (content := self.server.preview(preview[1])):
                self._send(content, "text/javascript")
            else:
                self.send_error(HTTPStatus.NOT_FOUND)
        except UserError as error:
            self.send_error(HTTPStatus.INTERNAL_SERVER_ERROR, explain=str(error))

    def _send(self, content: bytes, kind: str) -> None:
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(content)))
        self.send_header("Cache-Control", "no-store")
        # Without this, any open web page could load the source's recordings as scripts.
        self.send_header("Cross-Origin-Resource-Policy", "same-origin")
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, format: str, *args: object) -> None:
        pass
