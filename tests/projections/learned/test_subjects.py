from loregraph.projections.learned.subjects import is_fix

FIXES = [
    "Fix the retry delay",
    "fix(parser)!: keep the last line",
    "[net] Fixed a crash on start",
    "SHOP-12 fixes rounding",
    "Fixing the build",
    "Bugfix: empty basket",
    "Hot-fix for the till",
    "BUG: wrong total",
    "Bug 4711 - wrong total",
    "Round once (fixes #12)",
    "Round once to fix the drift",
    "Resolve a regression in the parser",
    'Revert "Cache the rates"',
    "Work around a crash in libfoo",
    "Add a workaround for old servers",
    "Add a lock and fix the race",
    "Small fixes",
    "Fix the sum and a typo",
    "Prevent a crash on exit",
    "Rounding is fixed",
    "Off-by-one bug",
]
OTHERS = [
    "Add fixture",
    "Fixtures for the till",
    "Strip the prefix and suffix",
    "Play the bugle",
    "Add debug logging",
    "Bugsnag integration",
    "fixup! Add the till",
    "Add a fixed-width font",
    "Fixed-point prices",
    "Use a fixed seed",
    "Keep a fixed number of workers",
    "Add a bug report template",
    "Update the bug tracker link",
    "Add regression tests",
    "Regression tests for the till",
    "Train a linear regression",
    "Run ruff with --fix",
    "Add a fix command",
    "feat: repair mode",
    "docs: fix the link",
    "Fix typo",
    "fix: typo",
    "Rename fix_up",
    "Make uploads revertible",
    "Avoid a copy",
]


def test_a_fix_is_mostly_told_from_words_that_only_look_like_one():
    """None of these was fitted on."""
    wrong = [subject for subject in FIXES + OTHERS if is_fix(subject) != (subject in FIXES)]
    assert len(wrong) <= 5
