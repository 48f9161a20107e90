name: smoke

on:
  pull_request:
    paths: ["specs/**", "proxies/**", "backend/**", "bench/internal/agent/container/**", ".ci/smoke*"]
  # Most images are named by a tag that moves.
  schedule:
    - cron: "41 4 * * 6"
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: smoke-${{ github.ref }}
  cancel-in-progress: true

jobs:
  subjects:
    # The nightly's job paused says why.
    if: github.event_name != 'schedule' || !github.event.repository.private || vars.BENCH_SCHEDULE == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    outputs:
      subjects: ${{ steps.list.outputs.subjects }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - id: list
        run: |
          subjects=$(make smoke-subjects)
          echo "subjects=$subjects" >>"$GITHUB_OUTPUT"

  smoke:
    name: ${{ matrix.target }} ${{ matrix.suite }}
    needs: subjects
    runs-on: ubuntu-24.04
    timeout-minutes: 70
    strategy:
      fail-fast: false
      matrix:
        include: ${{ fromJSON(needs.subjects.outputs.subjects) }}
    env:
      TARGET: ${{ matrix.target }}
      SUITE: ${{ matrix.suite }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - run: .ci/as-root make smoke
        timeout-minutes: 60
      - if: always()
        run: sudo chown -R "$USER" .
      - if: always()
        uses: actions/upload-artifact@v7
        with:
          name: smoke-${{ strategy.job-index }}-${{ matrix.target }}-${{ github.run_attempt }}
          path: results
          retention-days: 7
