import os

import pytest

from loregraph.events.support.paths import real_path, stays_inside


@pytest.mark.parametrize(
    ("target", "is_inside"),
    [
        ("new/folder", True),
        ("absent/../folder", True),
        ("door", False),
        ("absent/../door", False),
        ("loop/../door", False),
        ("absent/../loop/../door", False),
        ("absent/../link", False),
        (".GIT/hooks", False),
    ],
)
def test_a_link_is_judged_by_where_it_ends(tmp_path, target, is_inside):
    (root := tmp_path / "root").mkdir()
    for name, leads_to in {"loop": "loop", "door": "..", "link": target}.items():
        (root / name).symlink_to(leads_to)
    assert stays_inside(root, root / "link/file") == is_inside


def test_a_link_too_deep_to_look_at_is_not_taken_for_a_folder(tmp_path, monkeypatch):
    (root := tmp_path / "root").mkdir()
    monkeypatch.chdir(root)
    deep = "/".join(["d" * 100] * (os.pathconf(root, "PC_PATH_MAX") // 101 - 1))
    os.makedirs(deep)
    os.symlink(deep, "short")
    os.symlink(root, f"short/{'l' * 250}")
    os.symlink(f"short/{'l' * 250}/..", "link")
    assert (root / "link").samefile(tmp_path)
    assert real_path(root / "link/file") is None
