- id: loregraph-review
  name: loregraph review
  description: Stops a commit that takes back a past fix.
  # Not --staged: `git commit -a` stages in an index of its own. pre-commit sets unstaged edits aside.
  entry: loregraph review --tracked
  args: [--fail-on, undo]
  language: python
  pass_filenames: false
  always_run: true
  verbose: true
  stages: [pre-commit]
  minimum_pre_commit_version: "3.2.0" # It named the stage so.
