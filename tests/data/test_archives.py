import hashlib
import socket
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from svmlab.data import archives
from svmlab.errors import DataUnavailableError

CONTENT = {name: name.encode() * 50 for name in archives.SHA256}
FIRST, *_, LAST = CONTENT


@pytest.fixture(autouse=True)
def small_archives(monkeypatch, tmp_path):
    """Stand-in archives, a scratch cache, and no built-in mirror."""
    sums = {name: hashlib.sha256(content).hexdigest() for name, content in CONTENT.items()}
    monkeypatch.setattr(archives, "SHA256", sums)
    monkeypatch.setattr(archives, "MIRRORS", ("unset",))
    monkeypatch.setattr(archives.platformdirs, "user_cache_path", lambda _: tmp_path / "cache")
    monkeypatch.setenv("SVMLAB_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    archives._answering.cache_clear()


def fill(folder):
    folder.mkdir(parents=True)
    for name, content in CONTENT.items():
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture
def mirror(tmp_path):
    requests = []

    class Handler(SimpleHTTPRequestHandler):
        def log_request(self, *_):
            requests.append((self.command, self.path))

    folder = fill(tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}/"
        yield SimpleNamespace(url=url, folder=folder, requests=requests)
        server.shutdown()


@pytest.fixture
def silent_mirror(monkeypatch):
    """An address that accepts connections and never replies."""
    monkeypatch.setattr(archives, "ANSWER_SECONDS", 1.0)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"


def test_downloads_once_into_the_cache(mirror, monkeypatch, tmp_path):
    monkeypatch.delenv("SVMLAB_DATA")
    monkeypatch.setenv("SVMLAB_MIRROR", mirror.url.rstrip("/"))
    folder = archives.verified_folder()
    assert folder == tmp_path / "cache" / "mnist"
    assert {path.name: path.read_bytes() for path in folder.iterdir()} == CONTENT
    mirror.requests.clear()
    assert archives.verified_folder() == folder
    assert mirror.requests == []


def test_fetches_only_what_the_supplied_folder_lacks(mirror, monkeypatch, tmp_path):
    (fill(tmp_path / "data" / "mnist") / LAST).unlink()
    monkeypatch.setenv("SVMLAB_MIRROR", mirror.url)
    assert (archives.verified_folder() / LAST).read_bytes() == CONTENT[LAST]
    assert [path for method, path in mirror.requests if method == "GET"] == [f"/{LAST}"]


def test_a_supplied_folder_alone_never_downloads(mirror, monkeypatch):
    monkeypatch.setattr(archives, "MIRRORS", (mirror.url,))
    with pytest.raises(DataUnavailableError, match=f"SVMLAB_DATA.*lacks {FIRST}"):
        archives.verified_folder()
    assert mirror.requests == []


def test_passes_over_mirrors_that_are_silent_or_lack_the_files(mirror, silent_mirror, monkeypatch):
    monkeypatch.delenv("SVMLAB_DATA")
    monkeypatch.setattr(archives, "MIRRORS", (silent_mirror, mirror.url + "none/", mirror.url))
    assert (archives.verified_folder() / LAST).read_bytes() == CONTENT[LAST]


def test_a_silent_mirror_is_waited_for_once(silent_mirror, monkeypatch):
    monkeypatch.setenv("SVMLAB_MIRROR", silent_mirror)
    for _ in range(3):
        with pytest.raises(DataUnavailableError, match=r"does not answer.*SVMLAB_DATA=DIR"):
            archives.verified_folder()
    assert archives._answering.cache_info().misses == 1


def test_a_partial_download_is_named_not_kept_and_not_repeated(mirror, monkeypatch, tmp_path):
    (mirror.folder / FIRST).write_bytes(CONTENT[FIRST][:100])
    monkeypatch.setenv("SVMLAB_MIRROR", mirror.url)
    for _ in range(2):
        with pytest.raises(DataUnavailableError, match=f"{FIRST}: corrupt or partial"):
            archives.verified_folder()
    assert list((tmp_path / "data" / "mnist").iterdir()) == []
    assert mirror.requests.count(("GET", f"/{FIRST}")) == 1


def test_a_corrupt_file_is_named_and_left_alone(mirror, monkeypatch, tmp_path):
    damaged = fill(tmp_path / "data" / "mnist") / LAST
    damaged.write_bytes(b"another data set")
    monkeypatch.setenv("SVMLAB_MIRROR", mirror.url)
    with pytest.raises(DataUnavailableError, match="Corrupt or partial") as caught:
        archives.verified_folder()
    assert str(damaged) in str(caught.value)
    assert damaged.read_bytes() == b"another data set"
