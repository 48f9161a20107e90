name: review

# It runs the pull request's code, so it gets no secret and can write nothing but its own summary.
on:
  pull_request:
    paths: ["specs/**", "proxies/**", "backend/**", ".ci/benchmarks.hcl"]

permissions:
  contents: read

concurrency:
  group: review-${{ github.ref }}
  cancel-in-progress: true

jobs:
  plan:
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
          fetch-depth: 2
      - uses: ./.github/actions/setup
      # HEAD is the pull request merged into its base, which is the first parent.
      - run: git worktree add --detach "$RUNNER_TEMP/base" HEAD^1
      - run: make review BASE="$RUNNER_TEMP/base"
