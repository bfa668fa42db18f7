"""The tests that are named after a file."""

from loregraph.projections.code.roles import module_name
from loregraph.projections.code.view import CodeView


def namesake_tests(code: CodeView, path: str) -> list[str]:
    """Tests whose name is the file's, or ends with its folder's and its own."""
    if code.role(path) != "source":
        return []
    name = module_name(path).lower().strip("_")
    folders = {part.lower() for part in path.split("/")[:-1]}
    found = [
        test
        for test, tested in code.tree.tests.items()
        if tested.endswith(name) and code.is_test(test)
        # `test_domain_python` tests `domains/python`, and `test_build_html` `builders/html`.
        if all(
            any(folder.startswith(word) for folder in folders)
            for word in filter(None, tested.removesuffix(name).split("_"))
        )
    ]
    rivals = [p for p in code.tree.namesakes(path) if code.role(p) == "source"] if found else []
    return sorted(t for t in found if _nearness(t, path) == max(_nearness(t, p) for p in rivals))


def _nearness(test: str, path: str) -> int:
    """Of several files of one name, a test is for the one that shares most folders with it."""
    return len(set(test.split("/")[:-1]) & set(path.split("/")[:-1]))
