"""Errors about files give the remedy that fits, and a clone keeps the bytes that checksums depend on."""

import errno
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import torch
from conftest import ROOT
from safetensors import SafetensorError
from safetensors.torch import save_file

from nrpd_utils.core.errors import DataError, StorageError
from nrpd_utils.core.files import read_json, write_bytes, write_error
from nrpd_utils.study.settings import load_settings
from nrpd_utils.study.store import locked


def failing_with(number):
    """The system refuses root nothing, so its refusal is put in by hand."""

    def fail(*_, **__):
        raise OSError(number, os.strerror(number))

    return fail


@pytest.mark.parametrize(
    ("number", "remedy"),
    [(errno.ENOSPC, "Free some space"), (errno.EACCES, "Get permission"), (errno.EROFS, "Get permission")],
)
def test_a_failed_write_gives_the_remedy_for_its_cause(cli, tmp_path, monkeypatch, number, remedy):
    monkeypatch.setattr("papermill.execute_notebook", failing_with(number))
    assert remedy in cli("run", "--only", "08")[2]
    monkeypatch.setattr(Path, "mkdir", failing_with(number))
    with pytest.raises(StorageError, match=remedy):
        write_bytes(tmp_path / "file", b"")
    with pytest.raises(StorageError, match=f"{remedy}.*NRPD_WORK"), locked(load_settings("smoke"), "name"):
        pass


def test_the_cause_is_read_from_the_error_of_safetensors(tmp_path):
    with pytest.raises(SafetensorError) as absent:
        save_file({"a": torch.zeros(1)}, tmp_path / "absent" / "file")
    assert "Choose another path" in str(write_error(tmp_path, absent.value))
    forbidden = SafetensorError(str(absent.value).replace(f"os error {errno.ENOENT}", f"os error {errno.EACCES}"))
    assert "Get permission" in str(write_error(tmp_path, forbidden))


@pytest.mark.parametrize(
    ("content", "remedy"),
    [
        (b'{"id": 1}\r\n\r\n{"id": 2}\r\n', "is JSON Lines.*in one list"),
        ("[1]".encode("utf-16"), "Save it as UTF-8"),
        (b'[{"id": 1},\n{"id"', "whole copy"),
        (b"\x1f\x8b\x08", "whole copy"),
    ],
)
def test_a_file_that_is_not_json_gives_the_remedy_for_what_it_is(tmp_path, content, remedy):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(DataError, match=remedy):
        read_json(tmp_path / "file")


def test_a_file_that_cannot_be_opened_is_not_called_damaged(tmp_path, monkeypatch):
    with pytest.raises(DataError, match="Check the path"):
        read_json(tmp_path)
    monkeypatch.setattr(Path, "read_bytes", failing_with(errno.EACCES))
    with pytest.raises(DataError, match="Get permission to read it"):
        read_json(tmp_path / "file")


@pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")
def test_a_checkout_with_windows_line_endings_has_the_same_bytes(tmp_path):
    patterns = (".gitattributes", "Makefile", "nrpd_utils/*.py", "nrpd_utils/weights/*/*.json", "figures/reference/*.*")
    files = {path.relative_to(ROOT): path.read_bytes() for pattern in patterns for path in ROOT.glob(pattern)}
    for name, content in files.items():
        write_bytes(tmp_path / "origin" / name, content)
    environment = {key: value for key, value in os.environ.items() if not key.startswith("GIT_")}
    for arguments in (["init"], ["add", "."], ["checkout-index", "--all", f"--prefix={tmp_path}/clone/"]):
        git = ["git", "-c", "core.autocrlf=true", *arguments]
        subprocess.run(git, cwd=tmp_path / "origin", env=environment, check=True, capture_output=True)
    assert [name for name, content in files.items() if (tmp_path / "clone" / name).read_bytes() != content] == []
