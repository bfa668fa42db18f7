import pytest

from loregraph.projections.text.paths import PathResolver
from support.repos import HISTORY


@pytest.mark.parametrize(
    ("mention", "expected"),
    [
        ("./main.go", "cli/main.go"),
        ("../README.md", "README.md"),
        ("/Users/dev/work/shop/cli/main.go", "cli/main.go"),
        ("C:\\work\\shop\\cli\\main.go", "cli/main.go"),
        ("/etc/hosts", None),
    ],
)
def test_a_chats_paths_are_found_in_the_repository(mention, expected):
    resolver = PathResolver({"cli/main.go", "main.go", "README.md"})
    assert resolver.resolve(mention, f"cli/{HISTORY}/a.md") == expected
