import gzip
import threading
import zipfile
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from mrlab.errors import InputError
from mrlab.inputs import files, read_parts, read_text
from mrlab.inputs.convert import as_source
from tests.inputs.helpers import read, save, values

LINES = [f"line {n} of a file that is longer than one block" for n in range(8000)]
TEXT = "\n".join(LINES).encode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = self.path.partition("?")[0]
        if path == "/silent.txt":
            self.server.released.wait()
            return
        if path not in self.server.pages:
            self.send_error(403 if path == "/secret.gz" else 404)
            return
        asked = self.headers["Range"] if self.server.ranges else None
        start = int(asked.removeprefix("bytes=").rstrip("-")) if asked else 0
        self.server.starts.append(start)
        page = self.server.pages[path]
        if start and start >= len(page):
            self.send_error(416)
            return
        self.send_response(206 if asked else 200)
        if self.server.encoding:
            self.send_header("Content-Encoding", self.server.encoding)
        self.end_headers()
        self.wfile.write(page[start:])

    def log_message(self, *args):
        pass


@pytest.fixture
def web(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.pages, server.ranges, server.starts = {"/my%20book.txt": TEXT}, True, []
        server.encoding = ""
        server.url, server.released = f"http://127.0.0.1:{server.server_port}", threading.Event()
        server.handle_error = lambda *args: None  # a reader hangs up once it has its split
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.released.set()
        server.shutdown()


@pytest.mark.parametrize("ranges", [True, False])
def test_a_url_is_cut_like_a_file(web, ranges):
    web.ranges = ranges
    source = read_text(f"{web.url}/my%20book.txt")
    assert read(source, 3) == [(("my book.txt", n), line) for n, line in enumerate(LINES, 1)]
    assert any(web.starts) == ranges
    assert [split.paths() for split in source.split(3)] == [[], [], []]


def test_the_reader_follows_the_extension_and_not_the_query(web):
    web.pages["/t.csv.gz"] = gzip.compress(b"a;b\n1;2\n")
    assert read(as_source(f"{web.url}/t.csv.gz?raw=1")) == [(("t.csv.gz", 2), {"a": "1", "b": "2"})]


@pytest.mark.parametrize("ranges", [True, False])
@pytest.mark.parametrize(
    ("name", "encoding", "pack"),
    [
        ("a.txt", "gzip", gzip.compress),
        ("a.txt", "gzip", lambda text: gzip.compress(text, compresslevel=0)),
        ("a.txt", "deflate", zlib.compress),
        ("a.txt.gz", "gzip", gzip.compress),
        ("a.txt.gz", "gzip", lambda text: gzip.compress(gzip.compress(text))),
    ],
    ids=["past the end", "in range", "deflate", "labelled", "twice"],
)
def test_a_server_that_compresses_without_being_asked(web, ranges, name, encoding, pack):
    web.pages[f"/{name}"], web.encoding, web.ranges = pack(TEXT), encoding, ranges
    assert values(read_text(f"{web.url}/{name}"), 3) == LINES


def test_a_page_that_changed_is_refused(web):
    [split] = read_text(f"{web.url}/my%20book.txt").split(1)
    web.pages["/my%20book.txt"] = TEXT.upper()
    with pytest.raises(InputError, match="has changed"):
        list(split.read())


@pytest.mark.parametrize(("page", "words"), [("gone.txt", "cannot be found"), ("secret.gz", "403")])
def test_a_refusal_is_explained(web, page, words):
    with pytest.raises(InputError, match=f"{page} .*{words}"):
        read_text(f"{web.url}/{page}").split()


def test_a_silent_server_is_given_up_on(web, monkeypatch):
    monkeypatch.setattr(files, "HTTP_SECONDS", 0.05)
    with pytest.raises(InputError, match=r"silent\.txt cannot be read"):
        read_text(f"{web.url}/silent.txt").split()


def test_other_fsspec_urls(tmp_path):
    assert values(as_source(save(tmp_path / "a b.txt", "one").as_uri())) == ["one"]
    with zipfile.ZipFile(tmp_path / "books.zip", "w") as archive:
        archive.writestr("a.txt", "one\ntwo")
        archive.writestr("b.txt", "three")
    pairs = read(as_source(f"zip://*.txt::{tmp_path / 'books.zip'}"))
    assert pairs == [(("a.txt", 1), "one"), (("a.txt", 2), "two"), (("b.txt", 1), "three")]
    with pytest.raises(InputError, match="cannot be opened"):
        read_text("nonsense://a.txt")


def test_an_output_folder_on_the_web(web):
    web.pages["/out/_SUCCESS"] = b'{"format": "mrlab-parts", "version": 1, "parts": 1}\n'
    web.pages["/out/part-00000"] = b"the\t3\n"
    assert read(read_parts(f"{web.url}/out")) == [("the", 3)]
