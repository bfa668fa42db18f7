# Copy this to .github/workflows/. Set the repository variable LOREGRAPH_SOURCE to where pip finds
# loregraph, such as git+https://HOST/OWNER/loregraph@COMMIT.
name: loregraph review

on: pull_request

permissions:
  contents: read
  pull-requests: write

concurrency:
  group: loregraph-${{ github.event.number }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # Past fixes are in the history.
          persist-credentials: false

      - name: Install loregraph
        env:
          SOURCE: ${{ vars.LOREGRAPH_SOURCE }}
        run: pipx install "${SOURCE:?Set the repository variable LOREGRAPH_SOURCE}"

      - name: Review
        env:
          BASE: ${{ github.base_ref }}
          HF_HUB_OFFLINE: "1" # A review needs no model.
        # Add --fail-on undo, or high, to block the merge.
        run: loregraph review --base "origin/$BASE" --format markdown >"$RUNNER_TEMP/review.md"

      - name: Publish
        if: ${{ !cancelled() }}
        env:
          GH_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
          # The token of a fork's or Dependabot's pull request cannot comment.
          MAY_COMMENT: ${{ github.event.pull_request.head.repo.full_name == github.repository && github.actor != 'dependabot[bot]' }}
        run: |
          [ -s "$RUNNER_TEMP/review.md" ] || exit 0
          cat "$RUNNER_TEMP/review.md" >>"$GITHUB_STEP_SUMMARY"
          [ "$MAY_COMMENT" = true ] || exit 0
          # Every workflow comments under one name, so ours is known by its first line.
          mark='<!-- loregraph review -->'
          printf '%s\n\n' "$mark" | cat - "$RUNNER_TEMP/review.md" >"$RUNNER_TEMP/comment.md"
          issues="repos/$GITHUB_REPOSITORY/issues"
          ours='.[] | select(.user.login == "github-actions[bot]" and (.body | startswith("'"$mark"'"))) | .id'
          ids=$(gh api --paginate "$issues/$NUMBER/comments" --jq "$ours")
          if [ -n "$ids" ]; then
            gh api --silent -X PATCH "$issues/comments/${ids%%[!0-9]*}" -F "body=@$RUNNER_TEMP/comment.md"
          else
            gh api --silent -X POST "$issues/$NUMBER/comments" -F "body=@$RUNNER_TEMP/comment.md"
          fi
