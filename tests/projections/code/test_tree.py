from hypothesis import given
from hypothesis import strategies as st

from loregraph.projections.code.tree import FileTree

FOLDERS = ["a", "a/b", "a/b/c", "ab"]
paths = st.builds(
    "{}{}".format,
    st.sampled_from(["", *(f"{folder}/" for folder in FOLDERS)]),
    st.sampled_from(["x.py", "X.py", "test_x.py"]),
)


@given(st.lists(paths))
def test_it_answers_as_a_look_at_every_path_would(toggled):
    tree, held = FileTree(), set()
    for path in toggled:
        (tree.remove if path in held else tree.add)(path)
        held ^= {path}
    assert tree.under(".") == sorted(held)
    for folder in FOLDERS:
        inside = sorted(path for path in held if path.startswith(f"{folder}/"))
        assert (tree.under(folder), tree.is_folder(folder)) == (inside, bool(inside))
    assert set(tree.ending_with("b/x.py")) == held & {"a/b/x.py", "a/b/X.py"}
    assert tree.tests.keys() == {path for path in held if path.endswith("test_x.py")}
