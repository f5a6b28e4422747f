"""Fetching FinQA, TAT-QA and the SEC's company facts into a data folder, when it lacks them."""

import hashlib
import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from email.utils import parsedate_to_datetime
from pathlib import Path
from typing import Any

import orjson
import requests
from filelock import FileLock

from nrpd_utils.core.errors import DataError, DownloadError, SettingsError, StorageError
from nrpd_utils.core.files import atomic, remove_leftovers, write_bytes
from nrpd_utils.core.progress import notice, progress
from nrpd_utils.data.sec.companies import read_listings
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
MEMBERS_URL = (
    "https://raw.githubusercontent.com/datasets/s-and-p-500-companies/"
    "56509dd80619e4d8e1410c2260d68ddd3eab6068/data/constituents.csv"
)
FACTS_URL = "https://data.sec.gov/api/xbrl/companyfacts"

PAUSE = 0.2  # Seconds before each request: half of the SEC's ten a second.
ATTEMPTS = 3
TIMEOUT = (15, 60)  # Seconds to connect, and of silence afterwards.
LONGEST_WAIT = 15 * 60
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


def _ensure_files(folder: Path, base_url: str, blob_ids: Mapping[str, str], pause: float) -> None:
    paths = [folder / name for name in blob_ids]
    if all(path.exists() for path in paths):
        return
    with _only_downloader(folder), requests.Session() as session:
        for path in (path for path in paths if not path.exists()):
            url = f"{base_url}/{path.name}"
            notice(f"Downloading {url}")
            content = _get_required(session, url, pause, path)
            if (found := git_blob_id(content)) != blob_ids[path.name]:
                raise DownloadError(
                    f"{url} has the checksum {found}, not {blob_ids[path.name]}, so it was not kept. "
                    f"Check whether a proxy alters downloads, or put your own copy at {path}."
                )
            remove_leftovers(path)
            write_bytes(path, content)


def ensure_sec(
    folder: Path,
    user_agent: str | None,
    *,
    members_url: str = MEMBERS_URL,
    facts_url: str = FACTS_URL,
    pause: float = PAUSE,
) -> dict[str, Any]:
    """Download the S&P 500's company facts, unless the folder has some and no download of ours is unfinished.

    Returns the number of files that were `present`, the number `downloaded`, and the companies `not_found`.
    """
    sec, marker = folder / "sec", folder / "sec" / UNFINISHED
    report: dict[str, Any] = {"present": len(fact_files(folder)), "downloaded": 0, "not_found": []}
    if report["present"] and not marker.exists():
        return report
    identity = _checked_user_agent(user_agent or os.environ.get("NRPD_SEC_USER_AGENT"), sec)
    with _only_downloader(sec), requests.Session() as session:
        write_bytes(marker, b"The next run resumes this download. Delete this file to use only what is here.\n")
        members = _members(session, members_url, pause, sec / "sp500_constituents.csv")
        session.headers["User-Agent"] = identity  # Only now: the address is for the SEC alone.
        have = {path.name.removesuffix(".gz") for path in fact_files(folder)}
        for cik, ticker in progress(members.items(), "Downloading company facts", unit="company"):
            name = f"CIK{cik:010d}.json"
            if name in have:
                continue
            if _save_facts(session, f"{facts_url}/{name}", pause, sec / "companyfacts" / f"{name}.gz"):
                report["downloaded"] += 1
            else:
                notice(f"The SEC has no company facts for {ticker} (CIK {cik}); it is skipped.")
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
    """A second run waits for the first, since together they would double the rate of requests."""
    with ExitStack() as stack:
        try:
            folder.mkdir(parents=True, exist_ok=True)
            stack.enter_context(FileLock(folder / ".download.lock"))
        except OSError as error:
            raise StorageError(
                f"Cannot download into {folder}: {error.strerror}. Point NRPD_DATA at a folder that you can write to."
            ) from error
        yield


def _members(session: requests.Session, url: str, pause: float, path: Path) -> dict[int, str]:
    """Each member's CIK and first ticker."""
    if not path.exists():
        content = _get_required(session, url, pause, path)
        remove_leftovers(path)
        with atomic(path) as scratch:
            scratch.write_bytes(content)
            try:
                read_listings(scratch)
            except DataError as error:
                raise DownloadError(f"{url} is not a list of companies. Put your own copy at {path}.") from error
    members: dict[int, str] = {}
    for listing in read_listings(path):
        members.setdefault(listing.cik, listing.ticker)
    return members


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


def _get_required(session: requests.Session, url: str, pause: float, path: Path) -> bytes:
    content = _get(session, url, pause)
    if content is None:
        raise DownloadError(f"{url} was not found (404). Put your own copy at {path}.")
    return content


def _get(session: requests.Session, url: str, pause: float) -> bytes | None:
    """A whole body, or None for a 404. A broken transfer is tried again; a refusal only when the server says when."""
    wait = pause
    for attempt in range(1, ATTEMPTS + 1):
        time.sleep(wait)
        wait = 10 * pause * attempt
        try:
            response = session.get(url, timeout=TIMEOUT)
        except requests.exceptions.ChunkedEncodingError:
            problem = "the answer was cut off. Check your connection."
            continue
        except requests.RequestException as error:
            problem = f"there was no answer ({type(error).__name__}). Check your connection."
            continue
        if response.status_code in (200, 404):
            return response.content if response.ok else None
        problem = f"the server answered {response.status_code}. Try later."
        asked = _retry_after(response)
        if asked is not None and asked <= LONGEST_WAIT and attempt < ATTEMPTS:
            notice(f"The server answered {response.status_code} and asks for a wait of {asked:.0f} seconds.")
            wait = max(asked, pause)
        elif asked is not None or response.status_code in (403, 429):
            minutes = max(10, (asked or 0) / 60)
            raise DownloadError(
                f"{url} was refused ({response.status_code}), most likely for too many requests from your network. "
                f"Wait {minutes:.0f} minutes, since trying sooner prolongs it. {RESUME}"
            )
        elif response.status_code < 500:
            break
    raise DownloadError(f"Cannot download {url}: {problem} {RESUME}")


def _retry_after(response: requests.Response) -> float | None:
    """The wait that the server asks for, in seconds. The header holds either those or a date."""
    value = response.headers.get("Retry-After", "").strip()
    try:
        return float(value) if value.isdecimal() else max(0, parsedate_to_datetime(value).timestamp() - time.time())
    except ValueError:
        return None
