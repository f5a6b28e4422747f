import gzip
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from nrpd_utils.core.errors import DownloadError, SettingsError, StorageError
from nrpd_utils.data import download
from nrpd_utils.data.download import UNFINISHED, ensure_finqa, ensure_sec, git_blob_id

AGENT = "Test Suite tests@example.com"
MEMBERS = b"Symbol,Security,CIK\nZZA.A,Invented A,11\nZZA.B,Invented A,11\nZZB,Invented B,22\nZZC,Invented C,33\n"
FIRST, SECOND, THIRD = (f"CIK{cik:010d}.json" for cik in (11, 22, 33))
SPLITS = {"train.json": b"[1]", "test.json": b"[2]"}
CUT_OFF = (200, {"Content-Length": "999"}, b'{"cik": 2')


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """Records the pauses in place of sleeping, and keeps the user's own environment out."""
    asked = []
    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=asked.append, time=lambda: 0.0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("NRPD_SEC_USER_AGENT", raising=False)
    return asked


@pytest.fixture
def site():
    """A server that gives the answers queued in `faults` first, and the right one after them."""
    files = {"members.csv": MEMBERS, **SPLITS, **dict.fromkeys((FIRST, SECOND, THIRD), b'{"facts": {}}')}
    state = SimpleNamespace(faults={}, requests=[], agents=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.removeprefix("/")
            state.requests.append(name)
            state.agents.append(self.headers["User-Agent"])
            status, headers, body = state.faults[name].pop(0) if state.faults.get(name) else (200, {}, files[name])
            self.send_response(status)
            for header, value in ({"Content-Length": str(len(body))} | headers).items():
                self.send_header(header, value)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        state.url = f"http://127.0.0.1:{server.server_port}"
        yield state
        server.shutdown()


def get_sec(folder, site, agent=AGENT):
    return ensure_sec(folder, agent, members_url=f"{site.url}/members.csv", facts_url=site.url)


def get_finqa(folder, site):
    ensure_finqa(folder, base_url=site.url, blob_ids={name: git_blob_id(body) for name, body in SPLITS.items()})


def names_in(folder):
    return sorted(path.name for path in folder.glob("*") if path.suffix != ".lock")


def test_the_checksum_is_gits():
    assert git_blob_id(b"") == "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"


def test_finqa_fetches_only_what_is_missing_and_leaves_a_users_copy(tmp_path, site):
    (tmp_path / "finqa").mkdir()
    (tmp_path / "finqa/train.json").write_text("mine")
    get_finqa(tmp_path, site)
    get_finqa(tmp_path, site)
    assert site.requests == ["test.json"]
    assert [(tmp_path / "finqa" / name).read_text() for name in SPLITS] == ["mine", "[2]"]


@pytest.mark.parametrize(
    ("faults", "message"),
    [([(200, {}, b"[3]")], "checksum"), ([(404, {}, b"")], "404.*own copy"), ([CUT_OFF] * 3, "cut off")],
)
def test_a_bad_finqa_file_is_not_kept(tmp_path, site, faults, message):
    site.faults["test.json"] = list(faults)
    with pytest.raises(DownloadError, match=message):
        get_finqa(tmp_path, site)
    assert names_in(tmp_path / "finqa") == ["train.json"]


def test_each_company_is_fetched_once_slowly_and_only_the_sec_learns_the_address(tmp_path, site, waits):
    assert get_sec(tmp_path, site) == {"present": 0, "downloaded": 3, "not_found": []}
    assert get_sec(tmp_path, site, agent=None) == {"present": 3, "downloaded": 0, "not_found": []}
    assert site.requests == ["members.csv", FIRST, SECOND, THIRD]
    assert [agent == AGENT for agent in site.agents] == [False, True, True, True]
    assert waits == [0.2] * 4
    assert names_in(tmp_path / "sec") == ["companyfacts", "sp500_constituents.csv"]
    assert gzip.decompress((tmp_path / f"sec/companyfacts/{FIRST}.gz").read_bytes()) == b'{"facts": {}}'


@pytest.mark.parametrize("agent", [None, " ", "Test Suite", "tests@example.com", "Tést Suite tests@example.com"])
def test_the_sec_is_not_asked_without_a_name_and_an_address(tmp_path, site, agent):
    with pytest.raises(SettingsError, match=r"sec_user_agent.*NRPD_SEC_USER_AGENT"):
        get_sec(tmp_path, site, agent)
    assert (site.requests, names_in(tmp_path)) == ([], [])


def test_the_variable_stands_in_for_the_setting(tmp_path, site, monkeypatch):
    monkeypatch.setenv("NRPD_SEC_USER_AGENT", AGENT)
    get_sec(tmp_path, site, agent=None)
    assert site.agents[-1] == AGENT


def test_an_unknown_company_is_reported_and_skipped(tmp_path, site):
    site.faults[SECOND] = [(404, {}, b"")]
    assert get_sec(tmp_path, site) == {"present": 0, "downloaded": 2, "not_found": [{"cik": 22, "ticker": "ZZB"}]}
    assert not (tmp_path / "sec" / UNFINISHED).exists()


def test_no_known_company_is_an_error(tmp_path, site):
    site.faults = {name: [(404, {}, b"")] for name in (FIRST, SECOND, THIRD)}
    with pytest.raises(DownloadError, match="none of the companies"):
        get_sec(tmp_path, site)


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ([(403, {}, b"<html>Too many requests</html>")], "403.*Wait 10 minutes"),
        ([(429, {}, b"")], "429.*Wait 10 minutes"),
        ([(429, {"Retry-After": "soon"}, b"")], "429.*Wait 10 minutes"),
        ([(429, {"Retry-After": "7200"}, b"")], "Wait 120 minutes"),
        ([(429, {"Retry-After": "1"}, b"")] * 3, "refused"),
        ([(200, {}, b"<html>Sign in</html>")], "did not answer with JSON"),
        ([(400, {}, b"")], "answered 400"),
        ([(500, {}, b"")] * 3, "answered 500"),
        ([CUT_OFF] * 3, "cut off"),
    ],
)
def test_a_failure_stops_the_download_and_the_next_run_resumes_it(tmp_path, site, faults, message):
    site.faults[SECOND] = list(faults)
    with pytest.raises(DownloadError, match=message):
        get_sec(tmp_path, site)
    assert site.requests == ["members.csv", FIRST] + [SECOND] * len(faults)
    facts = tmp_path / "sec/companyfacts"
    assert names_in(facts) == [f"{FIRST}.gz"]

    (facts / f".{SECOND}.gz.0123abcd.partial").write_text("left by a killed run")
    site.requests.clear()
    assert get_sec(tmp_path, site) == {"present": 1, "downloaded": 2, "not_found": []}
    assert site.requests == [SECOND, THIRD]
    assert names_in(facts) == [f"{name}.gz" for name in (FIRST, SECOND, THIRD)]


@pytest.mark.parametrize(
    ("fault", "wait"),
    [
        ((429, {"Retry-After": "45"}, b""), 45),
        ((403, {"Retry-After": "Thu, 01 Jan 1970 00:01:30 GMT"}, b""), 90),
        ((503, {}, b""), 2),
        (CUT_OFF, 2),
    ],
)
def test_a_passing_failure_is_waited_out(tmp_path, site, waits, fault, wait):
    site.faults[SECOND] = [fault]
    assert get_sec(tmp_path, site)["downloaded"] == 3
    assert max(waits) == wait


def test_a_page_in_place_of_the_list_is_not_kept(tmp_path, site):
    site.faults["members.csv"] = [(200, {}, b"<html>Sign in</html>")]
    with pytest.raises(DownloadError, match="not a list of companies"):
        get_sec(tmp_path, site)
    assert names_in(tmp_path / "sec") == [UNFINISHED]


@pytest.mark.parametrize("get", [get_finqa, get_sec])
def test_no_network(tmp_path, get):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))  # Ours, and not listening.
        with pytest.raises(DownloadError, match=r"no answer.*Check your connection"):
            get(tmp_path, SimpleNamespace(url=f"http://127.0.0.1:{closed.getsockname()[1]}"))


@pytest.mark.parametrize("get", [get_finqa, get_sec])
def test_a_folder_that_cannot_be_made(tmp_path, site, get):
    (tmp_path / "file").touch()
    with pytest.raises(StorageError, match="NRPD_DATA"):
        get(tmp_path / "file", site)


def test_a_complete_folder_is_left_alone(real_data, site):
    before = {path: path.stat().st_mtime_ns for path in real_data.rglob("*")}
    ensure_finqa(real_data, base_url=site.url)
    assert get_sec(real_data, site, agent=None)["present"] > 0
    assert site.requests == []
    assert {path: path.stat().st_mtime_ns for path in real_data.rglob("*")} == before
