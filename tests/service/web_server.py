"""A web server on loopback that serves a folder, and that a test can make answer in any other way."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # The client hangs up on an answer that is too large.
            super().handle()

    def do_GET(self):
        path = urlsplit(self.path).path
        self.server.paths.append(path)
        self.server.seen += f"{self.requestline}\n{self.headers}"
        answer = self.server.answers.get(path) or self._file(path)
        if callable(answer):
            answer = answer(self)
        if isinstance(answer, bytes):
            answer = (200, {}, answer)
        status, headers, content = answer
        self.send_response(status)
        for name, value in {"Content-Length": len(content), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def _file(self, path):
        folder = self.server.folder
        if folder and (folder / path[1:]).is_file():
            return (folder / path[1:]).read_bytes()
        return self.server.not_found

    def log_message(self, *arguments):
        pass


@contextmanager
def web_server(folder=None, answers=None):
    """Yield a server. `paths` lists what it was asked for, and `seen` is the text of all the requests.

    An answer, by path, is a body, or a status with headers and a body, or a function that returns either.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.folder = folder
        server.answers = answers or {}
        server.not_found = (404, {}, b"Not found")
        server.paths = []
        server.seen = ""
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
