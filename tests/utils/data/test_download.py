import gzip
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from io import BytesIO
from types import SimpleNamespace
from zipfile import ZipFile

import pytest
import urllib3

from nrpd_utils.core.errors import DownloadError, SettingsError, StorageError
from nrpd_utils.data import download
from nrpd_utils.data.download import UNFINISHED, ensure_finqa, ensure_sec, git_blob_id
from nrpd_utils.data.hitab_archive import raw_tables, wanted_tables
from nrpd_utils.data.sec.ingest import ingest
from nrpd_utils.study.sample import write_sample_finqa, write_sample_hitab, write_sample_tatqa

AGENT = "Test Suite tests@example.com"
MEMBERS = b"Symbol,Security,CIK\nZZA.A,Invented A,11\nZZA.B,Invented A,11\nZZB,Invented B,22\nZZC,Invented C,33\n"
FIRST, SECOND, THIRD = (f"CIK{cik:010d}.json" for cik in (11, 22, 33))
SPLITS = {"train.json": b"[1]", "test.json": b"[2]"}
CUT_OFF = (200, {"Content-Length": "999"}, b'{"cik": 2')
HANG_UP = (None, {}, b"")
THROTTLED = (403, {}, b"<html><title>SEC.gov | Request Rate Threshold Exceeded</title></html>")
UNDECLARED = (403, {}, b"<html><h1>Your Request Originates from an Undeclared\n Automated Tool</h1></html>")
OLD = "CIK0000000005.json"
TICKERS = json.dumps(
    {
        str(number): {"cik_str": cik, "ticker": ticker, "title": "Invented"}
        for number, (cik, ticker) in enumerate([(11, "ZZA-A"), (5, "ZZB"), (44, "ZZD")])
    }
).encode()


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """Records the pauses in place of sleeping, and keeps the user's own environment out."""
    asked = []
    for module in (download, urllib3.util.retry):
        monkeypatch.setattr(module, "time", SimpleNamespace(sleep=asked.append, time=lambda: 0.0))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.delenv("NRPD_SEC_USER_AGENT", raising=False)
    return asked


@pytest.fixture
def site():
    """A server that gives the answers queued in `faults` first, and the right one after them."""
    files = {"members.csv": MEMBERS, **SPLITS, **dict.fromkeys((FIRST, SECOND, THIRD), b'{"facts": {}}')}
    files["tickers.json"] = TICKERS
    state = SimpleNamespace(files=files, faults={}, requests=[], agents=[])

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.removeprefix("/")
            state.requests.append(name)
            state.agents.append(self.headers["User-Agent"])
            status, headers, body = state.faults[name].pop(0) if state.faults.get(name) else (200, {}, files[name])
            if status is None:
                return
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


def get_sec(folder, site, agent=AGENT, **options):
    return ensure_sec(folder, agent, members_url=f"{site.url}/members.csv", facts_url=site.url, **options)


def company_facts(cik, first_year):
    facts = [
        {"start": f"{year}-01-01", "end": f"{year}-12-31", "val": year, "accn": str(cik), "form": "10-K"}
        for year in (first_year, first_year + 1)
    ]
    concepts = {tag: {"units": {"USD": facts}} for tag in ("Revenues", "GrossProfit")}
    return json.dumps({"cik": cik, "facts": {"us-gaap": concepts}}).encode()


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
    [([(200, {}, b"[3]")], "checksum"), ([(404, {}, b"")], "404.*own copy"), ([CUT_OFF], "cut off")],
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


@pytest.mark.parametrize(("new_cik_has_filings", "ciks"), [(True, [5, 22]), (False, [5])])
def test_a_reorganised_company_is_read_under_both_ciks(tmp_path, site, new_cik_has_filings, ciks):
    site.files |= {FIRST: company_facts(11, 2020), SECOND: company_facts(22, 2024), OLD: company_facts(5, 2020)}
    site.files[THIRD] = b'{"cik": 33, "facts": {}}'
    site.faults[SECOND] = [] if new_cik_has_filings else [(404, {}, b"")]
    get_sec(tmp_path, site, tickers_url=f"{site.url}/tickers.json")
    assert site.requests == ["members.csv", "tickers.json", FIRST, SECOND, THIRD, OLD]
    assert set(site.agents[1:]) == {AGENT}
    tables, report = ingest(tmp_path)
    assert list(tables.query("ticker == 'ZZB'")["cik"]) == ciks
    [note] = [note for note in report["notes"] if "No statements" in note]
    assert "for 1 of" in note and note.endswith(": ZZC.")


def test_the_members_are_fetched_even_if_the_secs_tickers_are_gone(tmp_path, site):
    site.faults["tickers.json"] = [(404, {}, b"")]
    assert get_sec(tmp_path, site, tickers_url=f"{site.url}/tickers.json")["downloaded"] == 3


def test_a_page_in_place_of_the_tickers_is_not_kept(tmp_path, site):
    site.faults["tickers.json"] = [(200, {}, b"<html>Sign in</html>")]
    with pytest.raises(DownloadError, match="not a list of companies"):
        get_sec(tmp_path, site, tickers_url=f"{site.url}/tickers.json")
    assert names_in(tmp_path / "sec") == [UNFINISHED, "sp500_constituents.csv"]


def test_the_tickers_are_fetched_by_default_when_the_facts_come_from_the_sec(tmp_path, site, monkeypatch):
    monkeypatch.setattr(download, "FACTS_URL", site.url)
    monkeypatch.setattr(download, "TICKERS_URL", f"{site.url}/tickers.json")
    site.files[OLD] = company_facts(5, 2020)
    assert get_sec(tmp_path, site)["downloaded"] == 4


def test_no_known_company_is_an_error(tmp_path, site):
    site.faults = {name: [(404, {}, b"")] for name in (FIRST, SECOND, THIRD)}
    with pytest.raises(DownloadError, match="none of the companies"):
        get_sec(tmp_path, site)


@pytest.mark.parametrize(
    ("faults", "message"),
    [
        ([THROTTLED], "403.*too many requests.*Wait 10 minutes"),
        ([UNDECLARED], "403.*contact header, and waiting will not help.*sec_user_agent"),
        ([(403, {}, b"<html>Blocked</html>")], "403.*without a known reason.*Wait 10 minutes"),
        ([(503, {"Retry-After": "7200"}, b"")], "503.*Wait 120 minutes"),
        ([(429, {}, b"")], "429.*Wait 10 minutes"),
        ([(429, {"Retry-After": "soon"}, b"")], "429.*Wait 10 minutes"),
        ([(429, {"Retry-After": "7200"}, b"")], "Wait 120 minutes"),
        ([(429, {"Retry-After": "1"}, b"")] * 3, "refused"),
        ([(200, {}, b"<html>Sign in</html>")], "did not answer with JSON"),
        ([(400, {}, b"")], "answered 400"),
        ([(500, {}, b"")] * 3, "answered 500"),
        ([CUT_OFF], "cut off"),
        ([HANG_UP] * 3, "no answer"),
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
    ("faults", "wait"),
    [
        ([(429, {"Retry-After": "45"}, b"")], 45),
        ([(403, {"Retry-After": "Thu, 01 Jan 1970 00:01:30 GMT"}, b"")], 90),
        ([(503, {}, b"")] * 2, 4),
        ([HANG_UP] * 2, 4),
    ],
)
def test_a_passing_failure_is_waited_out(tmp_path, site, waits, faults, wait):
    site.faults[SECOND] = list(faults)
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


# We have not seen inside HiTab's archive, so these are layouts that it might have. None is known to be the real one.
LAYOUTS = ["tables/raw/{}.json", "data/tables/raw/{}.json", "{}.json", "tables\\raw\\{}.json", "a/b/{}.json"]


def raw_table(name):
    return json.dumps({"title": name, "texts": [["a"]], "merged_regions": []})


def hitab_archive(names, layout=LAYOUTS[0]):
    with ZipFile(archive := BytesIO(), "w") as zipped:
        for name in names:
            zipped.writestr(f"before/{name}.json", '{"title": "another form"}')
            zipped.writestr(layout.format(name), raw_table(name))
            zipped.writestr(f"after/{name}.json", b"\x00\x05")
    return archive.getvalue()


def get_hitab(folder, site, archive):
    site.files |= {
        "dev_samples.jsonl": b'{"table_id": "d.1", "table_source": "totto"}\n',
        "train_samples.jsonl": b'{"table_id": "s", "table_source": "nsf"}\n'
        b'{"table_id": "w", "table_source": "totto"}\n',
        "tables.zip": archive,
    }
    ids = {name: git_blob_id(site.files[name]) for name in download.HITAB_BLOB_IDS}
    download.ensure_hitab(folder, base_url=site.url, blob_ids=ids)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_hitab_keeps_its_dev_tables_and_the_statistical_training_ones_and_no_test_table(site, tmp_path, layout):
    (tmp_path / "hitab" / "tables" / "raw").mkdir(parents=True)
    for _ in range(2):
        get_hitab(tmp_path, site, hitab_archive(["d.1", "s", "w", "test"], layout))
    kept = {path.name: path.read_text() for path in tmp_path.glob("hitab/tables/raw/*")}
    assert kept == {"d.1.json": raw_table("d.1"), "s.json": raw_table("s")}
    assert len(site.requests) == 3


@pytest.mark.parametrize(
    ("archive", "faults", "cause"),
    [
        (b"<html>", [], "not a zip file"),
        (hitab_archive(["d.1"]), [], "lacks 1 of the 2 tables, such as s.json"),
        (hitab_archive(["d.1", "s"]), [(200, {}, b"altered")], "checksum"),
        (hitab_archive(["d.1", "s"]), [(404, {}, b"")], "404"),
    ],
    ids=["no zip", "incomplete", "altered", "absent"],
)
def test_a_bad_hitab_archive_leaves_no_tables(site, tmp_path, archive, faults, cause):
    site.faults["tables.zip"] = list(faults)
    with pytest.raises(DownloadError, match=cause):
        get_hitab(tmp_path, site, archive)
    assert not (tmp_path / "hitab" / "tables" / "raw").exists()


def test_every_real_hitab_table_is_found_by_its_content(real_data):
    tables = {path.stem: path.read_bytes() for path in real_data.glob("hitab/tables/raw/*.json")}
    with ZipFile(archive := BytesIO(), "w") as zipped:
        for name, content in tables.items():
            zipped.writestr(f"anywhere/{name}.json", content)
    assert raw_tables(archive.getvalue(), tables) == tables
    dev = (real_data / "hitab" / download.HITAB_FILE).read_bytes()
    assert set() < wanted_tables(dev, b"") <= tables.keys()
    assert git_blob_id(dev) == download.HITAB_BLOB_IDS[download.HITAB_FILE]


@pytest.mark.parametrize("name", ["tatqa", "hitab"])
def test_a_run_finds_a_failing_download_before_its_first_notebook(cli, site, tmp_path, monkeypatch, name):
    data, started = tmp_path / "data", []
    write_sample_finqa(data, (20, 8, 8))
    if name == "hitab":
        write_sample_tatqa(data, data / "finqa" / "test.json")
    else:
        write_sample_hitab(data, data / "finqa" / "test.json")
    site.faults = {file: [(404, {}, b"")] for file in (download.TATQA_FILE, download.HITAB_FILE)}
    for ensure in (ensure_finqa, download.ensure_tatqa, download.ensure_hitab):
        monkeypatch.setitem(ensure.__kwdefaults__, "base_url", site.url)
    monkeypatch.setattr("papermill.execute_notebook", lambda path, *_, **__: started.append(path))
    status, _, err = cli("run", "--set", "finqa_source=real")
    assert (status, started) == (2, [])
    assert "404" in err.splitlines()[-1]
    assert str(data / name) in err.splitlines()[-1]
