import os

import pytest

from loregraph.events.support.errors import LoregraphError
from loregraph.events.support.files import decode_text, encoding_fault, read_limited

TEXT = "# Café\n\n缓存 is fine\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_ordinary_ways_to_save_give_the_same_text(encoding, line_end):
    saved = TEXT.replace("\n", line_end)
    assert decode_text(f"\ufeff{saved}".encode(encoding)) == decode_text(saved.encode()) == TEXT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_half_a_character_at_the_end_is_left_out(encoding):
    cut = "ab😀".encode(encoding)[:-1]
    assert (decode_text(cut), encoding_fault(cut)) == ("ab", None)


def test_the_first_line_that_loses_a_letter_is_named():
    assert encoding_fault("\ufeff\ufffd was there\r\n".encode()) is None
    assert encoding_fault("\ufeff\ufffd\r\n".encode() + b"caf\xe9\n").startswith("line 2: ")


def test_a_named_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(LoregraphError, match="not a regular file"):
        read_limited(tmp_path / "pipe", 10)


@pytest.mark.parametrize("swapped", ["docs", "docs/a"])
def test_a_link_made_after_the_check_is_not_followed(tmp_path, monkeypatch, swapped):
    for side in ("root", "outside"):
        (tmp_path / side / "docs").mkdir(parents=True)
        (tmp_path / side / "docs/a").write_text(side)
    root = tmp_path / "root"
    (root / "link").symlink_to("docs/a")
    assert read_limited(root / "link", 100, within=root) == b"root"

    def swap(*_):
        (root / swapped).rename(root / "former")
        (root / swapped).symlink_to(tmp_path / "outside" / swapped)
        return True

    with monkeypatch.context() as patch, pytest.raises(OSError, match="link"):
        patch.setattr("loregraph.events.support.files.stays_inside", swap)
        read_limited(root / "link", 100, within=root)
    with pytest.raises(LoregraphError, match="leads out"):
        read_limited(root / "link", 100, within=root)
