"""The page's web server. It listens on loopback, and answers no page but its own."""

import json
import re
import secrets
import sys
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qsl

from pydantic_core import to_json

from svmlab.errors import InputError
from svmlab.play import fitting, request, scenes

if TYPE_CHECKING:
    from svmlab.play.own_data import OwnData

MAX_BODY_BYTES = 500_000  # twice the most points that a fit takes
PAGE = Path(__file__).with_name("page")
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_FILES = {path.name: path for path in PAGE.iterdir() if path.suffix in _TYPES}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Server(ThreadingHTTPServer):
    """Serves the stock data sets, `first` among them first, and a user's data if it is given."""

    allow_reuse_address = sys.platform != "win32"  # there, it would share a port that is in use

    def __init__(self, port: int, first: str = "moons", own: OwnData | None = None) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise InputError(
                f"Cannot listen on port {port} ({error.strerror}). "
                "Choose another, or leave out --port."
            ) from None
        self.first, self.own = first, own
        # Every user of this machine can reach loopback, so private rows get a secret address.
        self.root = f"/{secrets.token_urlsafe(16)}/" if own else "/"

    @property
    def address(self) -> str:
        return f"http://127.0.0.1:{self.server_port}{self.root}"

    def menu(self) -> dict[str, Any]:
        """What the page offers. A user's file has the key ""."""
        sets = [{"key": key, "name": key, "task": task} for key, (task, _) in scenes.STOCK.items()]
        if self.own:
            sets.insert(0, {"key": "", "name": self.own.name, "task": self.own.task})
        first = "" if self.own else self.first
        return {"sets": sets, "first": first, "settings": request.SETTINGS_OF}

    def scene(self, query: dict[str, str]) -> scenes.Scene:
        if not re.fullmatch("[0-9]{1,9}", seed := query.get("seed", "0")):
            raise InputError("The seed must be a whole number, from 0 to 999,999,999.")
        if self.own and not query.get("data"):
            return self.own.scene(query.get("x"), query.get("y"), int(seed))
        return scenes.stock_scene(query.get("data", self.first), int(seed))

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), ConnectionError):  # a tab that was closed
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True  # or each answer waits 40 ms for an acknowledgement
    timeout = 30

    def do_GET(self) -> None:
        if (route := self._route()) is None:
            return
        name, _, query = route.partition("?")
        if file := _FILES.get(name or "index.html"):
            self._send(HTTPStatus.OK, file.read_bytes(), _TYPES[file.suffix])
        elif name == "menu":
            self._answer(self.server.menu)
        elif name == "scene":
            self._answer(lambda: self.server.scene(dict(parse_qsl(query))))
        else:
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")

    def do_POST(self) -> None:
        if (route := self._route()) is None:
            return
        length = self.headers.get("Content-Length", "")
        if route != "fit":
            self._refuse(HTTPStatus.NOT_FOUND, "There is no such page.")
        elif self.headers.get_content_type() != "application/json":
            self._refuse(HTTPStatus.UNSUPPORTED_MEDIA_TYPE, "Send application/json.")
        elif not re.fullmatch("[0-9]{1,9}", length) or int(length) > MAX_BODY_BYTES:
            message = f"Send a Content-Length of at most {MAX_BODY_BYTES:,} bytes."
            self._refuse(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, message)
        else:
            self._answer(lambda: fitting.fit(request.parse(self.rfile.read(int(length)))))

    def _route(self) -> str | None:
        """The path below the root, or None if the request has been refused."""
        host, root = self.headers.get("Host", ""), self.server.root
        # A site can point its own name at 127.0.0.1. The port may differ, as through `ssh -L`.
        if not re.fullmatch(r"(127\.0\.0\.1|localhost)(:[0-9]+)?", host):
            self._refuse(HTTPStatus.FORBIDDEN, "Only 127.0.0.1 and localhost are served.")
        elif self.headers.get("Origin", f"http://{host}") != f"http://{host}":
            self._refuse(HTTPStatus.FORBIDDEN, "Pages from elsewhere are not served.")
        elif not secrets.compare_digest(self.path[: len(root)].encode(), root.encode()):
            self._refuse(HTTPStatus.FORBIDDEN, "Open the whole address that svmlab play printed.")
        else:
            return self.path.removeprefix(root)
        return None

    def _answer(self, compute: Callable[[], Any]) -> None:
        try:
            self._send(HTTPStatus.OK, to_json(compute()))
        except InputError as error:
            self._send(HTTPStatus.BAD_REQUEST, json.dumps({"error": str(error)}).encode())

    def _refuse(self, status: HTTPStatus, message: str) -> None:
        self.close_connection = True  # a body that was not read must not pass for the next request
        self._send(status, json.dumps({"error": message}).encode())

    def _send(self, status: HTTPStatus, body: bytes, kind: str = "application/json") -> None:
        self.send_response(status)
        content = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        closing = {"Connection": "close"} if self.close_connection else {}
        for name, value in (_HEADERS | content | closing).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *arguments: Any) -> None:
        """A drag makes dozens of requests a second."""


def warm_up() -> None:
    """Compile or load the solver now, so that the first drag does not wait for it."""
    # The polynomial fit is hard enough to need the solver's Newton steps.
    for name, kernel, C in [("three", "rbf", 1), ("xor", "poly", 1e4)]:
        scene = scenes.stock_scene(name, 0)
        asked = {"model": "SVC", "kernel": kernel, "C": C, "train": scene.test, "view": scene.view}
        fitting.fit(request.FitRequest.model_validate(asked))
