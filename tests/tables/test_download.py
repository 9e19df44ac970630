"""Downloads from a local server that fails as real ones do."""

import http.server
import threading

import pytest

from simkit import InputError
from simkit.tables import download


@pytest.fixture
def serve(monkeypatch):
    """Give it what to do at each request; it returns its address."""
    monkeypatch.setattr(download, "PAUSES", (0, 0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    script = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            step = script.pop(0)
            self.send_response(200 if step == "cut" else step)
            self.send_header("Content-Length", "3")
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(b"a" if step == "cut" else b"abc")

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield lambda *steps: script.extend(steps) or f"http://127.0.0.1:{server.server_port}"
        server.shutdown()
    assert not script


def test_a_busy_server_and_a_cut_file_are_tried_again(serve, tmp_path, capsys):
    download.download({serve(429, "cut", 200): tmp_path / "a"}, "the data")
    assert (tmp_path / "a").read_bytes() == b"abc"
    assert "Downloading the data" in capsys.readouterr().err


@pytest.mark.parametrize("failure", [[404], ["cut"] * 3])
def test_finished_files_outlast_a_failure(serve, tmp_path, failure):
    address = serve(200, *failure)
    with pytest.raises(InputError, match="Finished files are kept"):
        download.download({f"{address}/{name}": tmp_path / name for name in "ab"}, "")
    assert [path.name for path in tmp_path.iterdir()] == ["a"]
