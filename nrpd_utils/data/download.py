"""Fetching FinQA, TAT-QA, HiTab and the SEC's company facts into a data folder, when it lacks them."""

import hashlib
import math
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self

import orjson
import requests
from filelock import FileLock
from requests.adapters import HTTPAdapter
from urllib3.exceptions import InvalidHeader
from urllib3.util import Retry

from nrpd_utils.core.errors import DataError, DownloadError, SettingsError, StorageError
from nrpd_utils.core.files import atomic, read_bytes, remove_leftovers, write_bytes
from nrpd_utils.core.progress import notice, progress
from nrpd_utils.data import hitab_archive
from nrpd_utils.data.sec.companies import MEMBERS_FILE, TICKERS_FILE, read_listings
from nrpd_utils.data.sec.ingest import fact_files

FINQA_URL = "https://raw.githubusercontent.com/czyssrs/FinQA/0f16e2867befa6840783e58be38c9efb9229d742/dataset"
FINQA_BLOB_IDS = {
    "train.json": "a6c2c5a60f9abe3fba5a793cc4d9e1dee2e09209",
    "dev.json": "970f239f591c782b17df420c0d343b780737f3da",
    "test.json": "59958c7c3bb3b21f4dff6bc912a0fe0ae710aee0",
}
TATQA_URL = "https://raw.githubusercontent.com/NExTplusplus/TAT-QA/870accc41953/dataset_raw"
TATQA_FILE = "tatqa_dataset_dev.json"
TATQA_BLOB_IDS = {TATQA_FILE: "48075c812af3fe6698b1d5cb50d9dbf358d52784"}
# The first commit with the archive of tables.
HITAB_URL = "https://raw.githubusercontent.com/microsoft/HiTab/ad7f390c01eb00188f1d21b2196f2a16d305b3ff/data"
HITAB_FILE, HITAB_TRAINING, HITAB_ARCHIVE = "dev_samples.jsonl", "train_samples.jsonl", "tables.zip"
HITAB_BLOB_IDS = {
    HITAB_FILE: "44b297a417a660d146c54b7996206ed013f28e36",
    HITAB_ARCHIVE: "73097271a90d9fa7e019737e3854b0260eb2b7ee",
}
MEMBERS_URL = (
    "https://raw.githubusercontent.com/datasets/s-and-p-500-companies/"
    "56509dd80619e4d8e1410c2260d68ddd3eab6068/data/constituents.csv"
)
FACTS_URL = "https://data.sec.gov/api/xbrl/companyfacts"
TICKERS_URL = "https://www.sec.gov/files/company_tickers.json"

PAUSE = 0.2  # Seconds before each request: half of the SEC's ten a second.
ATTEMPTS = 3
TIMEOUT = (15, 60)  # Seconds to connect, and of silence afterwards.
LONGEST_WAIT = 15 * 60
# Words on the SEC's refusal pages, in lower case.
UNDECLARED, RATE_EXCEEDED = "undeclared automated tool", "request rate threshold exceeded"
UNFINISHED = "download-unfinished.txt"
RESUME = "Files already downloaded are kept, and running again resumes."


def git_blob_id(content: bytes) -> str:
    return hashlib.sha1(b"blob %d\0" % len(content) + content, usedforsecurity=False).hexdigest()


def ensure_finqa(
    folder: Path, *, base_url: str = FINQA_URL, blob_ids: Mapping[str, str] = FINQA_BLOB_IDS, pause: float = PAUSE
) -> None:
    """Download the splits that `folder/finqa` lacks. Those it has are not checked: they may be the user's own copy."""
    _ensure_files(folder / "finqa", base_url, blob_ids, pause)


def ensure_tatqa(
    folder: Path, *, base_url: str = TATQA_URL, blob_ids: Mapping[str, str] = TATQA_BLOB_IDS, pause: float = PAUSE
) -> None:
    """The same for TAT-QA's dev split, in `folder/tatqa`."""
    _ensure_files(folder / "tatqa", base_url, blob_ids, pause)


def ensure_hitab(
    folder: Path, *, base_url: str = HITAB_URL, blob_ids: Mapping[str, str] = HITAB_BLOB_IDS, pause: float = PAUSE
) -> None:
    """The same for HiTab's dev split, its tables, and the training split's statistical tables, in `folder/hitab`."""
    folder = folder / "hitab"
    tables = folder / "tables" / "raw"
    _ensure_files(folder, base_url, {HITAB_FILE: blob_ids[HITAB_FILE]}, pause)
    if any(tables.glob("*")):
        return
    with _only_downloader(folder), _session(pause) as session:
        if any(tables.glob("*")):  # The run that we waited for has fetched them.
            return
        archive = _get_checked(session, f"{base_url}/{HITAB_ARCHIVE}", blob_ids[HITAB_ARCHIVE], pause, tables)
        training = _get_required(session, f"{base_url}/{HITAB_TRAINING}", pause, tables)
        try:
            wanted = hitab_archive.wanted_tables(read_bytes(folder / HITAB_FILE), training)
            found = hitab_archive.raw_tables(archive, wanted)
        except DataError as error:
            raise DownloadError(f"HiTab cannot be unpacked. {error} Put its raw tables in {tables}.") from error
        remove_leftovers(tables)
        with atomic(tables) as scratch:
            scratch.mkdir()
            for name, content in found.items():
                (scratch / f"{name}.json").write_bytes(content)


def _ensure_files(folder: Path, base_url: str, blob_ids: Mapping[str, str], pause: float) -> None:
    paths = [folder / name for name in blob_ids]
    if all(path.exists() for path in paths):
        return
    with _only_downloader(folder), _session(pause) as session:
        for path in (path for path in paths if not path.exists()):
            content = _get_checked(session, f"{base_url}/{path.name}", blob_ids[path.name], pause, path)
            remove_leftovers(path)
            write_bytes(path, content)


def ensure_sec(
    folder: Path,
    user_agent: str | None,
    *,
    members_url: str = MEMBERS_URL,
    facts_url: str = FACTS_URL,
    tickers_url: str | None = None,
    pause: float = PAUSE,
) -> dict[str, Any]:
    """Download the S&P 500's company facts, unless the folder has some and no download of ours is unfinished.

    A reorganised company has two CIKs, so where the members' list and the SEC's tickers disagree, both are fetched.
    Without `tickers_url`, the SEC is asked for its tickers only if it also supplies the facts.

    Returns the number of files that were `present`, the number `downloaded`, and the CIKs `not_found`.
    """
    tickers_url = tickers_url or (TICKERS_URL if facts_url == FACTS_URL else None)
    sec, marker = folder / "sec", folder / "sec" / UNFINISHED
    report: dict[str, Any] = {"present": len(fact_files(folder)), "downloaded": 0, "not_found": []}
    if report["present"] and not marker.exists():
        return report
    identity = _checked_user_agent(user_agent or os.environ.get("NRPD_SEC_USER_AGENT"), sec)
    with _only_downloader(sec), _session(pause) as session:
        write_bytes(marker, b"The next run resumes this download. Delete this file to use only what is here.\n")
        _ensure_list(session, members_url, pause, sec / MEMBERS_FILE, required=True)
        session.headers["User-Agent"] = identity  # Only now: the address is for the SEC alone.
        if tickers_url:
            _ensure_list(session, tickers_url, pause, sec / TICKERS_FILE, required=False)
        have = {path.name.removesuffix(".gz") for path in fact_files(folder)}
        for cik, ticker in progress(_wanted_ciks(sec).items(), "Downloading company facts", unit="company"):
            name = f"CIK{cik:010d}.json"
            if name in have:
                continue
            if _save_facts(session, f"{facts_url}/{name}", pause, sec / "companyfacts" / f"{name}.gz"):
                report["downloaded"] += 1
            else:
                notice(f"The SEC has no company facts for {ticker} under CIK {cik}; that CIK is skipped.")
                report["not_found"].append({"cik": cik, "ticker": ticker})
        if not fact_files(folder):
            raise DownloadError(f"{facts_url} has none of the companies. Put their files in {sec / 'companyfacts'}.")
        marker.unlink()
    return report


def _checked_user_agent(user_agent: str | None, sec: Path) -> str:
    words = (user_agent or "").split()
    addresses = [word for word in words if re.search(r"[^@]@[^@.]+\.[^@]", word)]
    named = any(re.search(r"[A-Za-z]", word) for word in words if word not in addresses)
    identity = " ".join(words)
    if not (addresses and named and identity.isascii() and identity.isprintable()):
        raise SettingsError(
            f"The company facts in {sec} have to be downloaded, and the SEC asks who is downloading. Give your name "
            "and your e-mail address, in ASCII and with a space between them, in the sec_user_agent setting or the "
            "NRPD_SEC_USER_AGENT variable."
        )
    return identity


@contextmanager
def _only_downloader(folder: Path) -> Iterator[None]:
    """Hold the lock on a download. A second run waits, since together they would double the rate of requests."""
    lock_folder = Path(os.environ.get("NRPD_SCRATCH") or folder).expanduser()  # Drive has no locks.
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(lock_folder / ".download.lock"))
        except OSError as error:
            raise StorageError(
                f"Cannot download into {folder}: {error.strerror}. Point NRPD_DATA at a folder that you can write to."
            ) from error
        yield


def _ensure_list(session: requests.Session, url: str, pause: float, path: Path, *, required: bool) -> None:
    if path.exists():
        return
    content = _get_required(session, url, pause, path) if required else _get(session, url, pause)
    if content is None:
        notice(f"{url} was not found (404), so a reorganised company's filings under another CIK may be missed.")
        return
    remove_leftovers(path)
    with atomic(path) as scratch:
        scratch.write_bytes(content)
        try:
            read_listings(scratch)
        except DataError as error:
            raise DownloadError(f"{url} is not a list of companies. Put your own copy at {path}.") from error


def _wanted_ciks(sec: Path) -> dict[int, str]:
    """Return each member's CIK and first ticker, then any other CIK that the SEC gives for a member's ticker."""
    members = read_listings(sec / MEMBERS_FILE)
    registered = read_listings(sec / TICKERS_FILE) if (sec / TICKERS_FILE).exists() else []
    tickers = {listing.ticker for listing in members}
    wanted: dict[int, str] = {}
    for listing in (*members, *registered):
        if listing.ticker in tickers:
            wanted.setdefault(listing.cik, listing.ticker)
    return wanted


def _save_facts(session: requests.Session, url: str, pause: float, path: Path) -> bool:
    content = _get(session, url, pause)
    if content is None:
        return False
    try:
        orjson.loads(content)
    except orjson.JSONDecodeError as error:
        raise DownloadError(f"{url} did not answer with JSON. Check for a proxy or a sign-in page. {RESUME}") from error
    remove_leftovers(path)
    write_bytes(path, content)
    return True


def _get_checked(session: requests.Session, url: str, blob_id: str, pause: float, path: Path) -> bytes:
    """Return a body that has this git blob id. `path` is where a user's own copy would go."""
    notice(f"Downloading {url}")
    content = _get_required(session, url, pause, path)
    if (found := git_blob_id(content)) != blob_id:
        raise DownloadError(
            f"{url} has the checksum {found}, not {blob_id}, so it was not kept. "
            f"Check whether a proxy alters downloads, or put your own copy at {path}."
        )
    return content


def _get_required(session: requests.Session, url: str, pause: float, path: Path) -> bytes:
    content = _get(session, url, pause)
    if content is None:
        raise DownloadError(f"{url} was not found (404). Put your own copy at {path}.")
    return content


def _get(session: requests.Session, url: str, pause: float) -> bytes | None:
    """Return a whole body, or None for a 404."""
    time.sleep(pause)
    try:
        response = session.get(url, timeout=TIMEOUT)
    except requests.RequestException as error:
        cut_off = isinstance(error, requests.exceptions.ChunkedEncodingError)
        problem = "the answer was cut off" if cut_off else f"there was no answer ({type(error).__name__})"
        raise DownloadError(f"Cannot download {url}: {problem}. Check your connection. {RESUME}") from error
    if response.status_code in (200, 404):
        return response.content if response.ok else None
    raise DownloadError(f"{_refusal(url, response)} {RESUME}")


def _refusal(url: str, response: requests.Response) -> str:
    """Return why a server refused, and what to do about it.

    Only the page's text tells the SEC's two kinds of 403 apart.
    """
    status, page = response.status_code, " ".join(response.text.lower().split())
    throttled = status == 429 or (status == 403 and RATE_EXCEEDED in page)
    if status == 403 and UNDECLARED in page and not throttled:
        return (
            f'{url} was refused (403) as coming from an "Undeclared Automated Tool": the SEC did not accept the '
            "contact header, and waiting will not help. Give your own name and a working e-mail address in the "
            "sec_user_agent setting or the NRPD_SEC_USER_AGENT variable."
        )
    asked = _asked_wait(response.headers)
    wait = f"Wait {max(10, math.ceil((asked or 0) / 60))} minutes"
    if throttled:
        return (
            f"{url} was refused ({status}) for too many requests from your network. "
            f"{wait}, since trying sooner prolongs it."
        )
    if asked is not None:
        return f"{url} was refused ({status}) for the time being. {wait}."
    if status == 403:
        return (
            f"{url} was refused (403) without a known reason. {wait} in case it is a rate limit, or check for a proxy."
        )
    return f"Cannot download {url}: the server answered {status}. Try later."


def _asked_wait(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that a Retry-After header asks for, if there is a readable one."""
    try:
        return Retry().parse_retry_after(headers["Retry-After"])
    except (KeyError, ValueError, InvalidHeader):
        return None


class _PoliteRetry(Retry):
    """Gives up on a Retry-After that is too long or unreadable, where urllib3 would sleep for hours or raise."""

    RETRY_AFTER_STATUS_CODES = frozenset({403, 429, 503})  # The SEC also throttles with 403.

    def increment(self, *args: Any, **kwargs: Any) -> Self:
        retry, response = super().increment(*args, **kwargs), kwargs.get("response")
        if response is not None and "Retry-After" in response.headers:
            asked = _asked_wait(response.headers)
            if asked is None or asked > LONGEST_WAIT:
                return Retry.increment(self.new(total=0), *args, **kwargs)
            notice(f"The server answered {response.status} and asks for a wait of {asked:.0f} seconds.")
        return retry


def _session(pause: float) -> requests.Session:
    """Return a session that retries failed connections and server errors, and a refusal if the server says when."""
    retry = _PoliteRetry(
        total=ATTEMPTS - 1, status_forcelist=range(500, 600), backoff_factor=10 * pause, raise_on_status=False
    )
    session = requests.Session()
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(max_retries=retry))
    return session
