name: weekly

on:
  schedule:
    - cron: "23 7 * * 0"
  workflow_dispatch:

permissions: {}

concurrency:
  group: weekly
  cancel-in-progress: false

jobs:
  benchmarks:
    # The nightly's job paused says why.
    if: github.event_name != 'schedule' || !github.event.repository.private || vars.BENCH_SCHEDULE == 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
    outputs:
      names: ${{ steps.list.outputs.names }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - id: list
        run: |
          names=$(make weekly-benchmarks)
          echo "names=$names" >>"$GITHUB_OUTPUT"

  # Runners differ, so targets that are compared share one. The daemons get its
  # Docker socket, and so the whole machine: this job has no secret and writes nothing.
  measure:
    needs: benchmarks
    runs-on: ubuntu-24.04
    timeout-minutes: 360
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        benchmark: ${{ fromJSON(needs.benchmarks.outputs.names) }}
    env:
      MINUTES: 330
      BENCHMARK: ${{ matrix.benchmark }}
      RUN_ID: ${{ github.run_id }}-${{ matrix.benchmark }}
    steps:
      - uses: actions/checkout@v5
        timeout-minutes: 2
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        timeout-minutes: 5
      - id: run
        timeout-minutes: 340
        run: .ci/as-root make weekly
      - if: always()
        timeout-minutes: 1
        env:
          OUTCOME: ${{ steps.run.outcome }}
        run: sudo chown -R "$USER" . && mkdir -p results && echo "$OUTCOME" >results/outcome
      - if: always()
        timeout-minutes: 5
        uses: actions/upload-artifact@v7
        with:
          name: results-${{ matrix.benchmark }}
          path: results
          overwrite: true
          retention-days: ${{ github.event.repository.private && 7 || 0 }}

  publish:
    needs: [benchmarks, measure]
    if: ${{ !cancelled() && needs.benchmarks.result == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: write # the results branch
      id-token: write # a history in a bucket
    strategy:
      fail-fast: false
      matrix:
        benchmark: ${{ fromJSON(needs.benchmarks.outputs.names) }}
    env:
      BENCHMARK: ${{ matrix.benchmark }}
      RUN_ID: ${{ github.run_id }}-${{ matrix.benchmark }}
      LINK: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
      ROLE: ${{ vars.AWS_ROLE_ARN || vars.BENCH_HISTORY_ROLE_ARN }}
      HISTORY: ${{ vars.BENCH_HISTORY }}
      MAX_REGRESSION: ${{ vars.BENCH_MAX_REGRESSION }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
      - uses: actions/download-artifact@v8
        with:
          name: results-${{ matrix.benchmark }}
          path: results
      - if: env.HISTORY && env.ROLE
        uses: aws-actions/configure-aws-credentials@v6
        with:
          role-to-assume: ${{ env.ROLE }}
          aws-region: ${{ vars.AWS_REGION || 'us-east-2' }}
          mask-aws-account-id: true
      - id: publish
        timeout-minutes: 20
        env:
          GH_TOKEN: ${{ github.token }}
        run: make publish
      - if: ${{ !cancelled() }}
        run: make gate
      - if: always()
        env:
          DISCORD_WEBHOOK_URL: ${{ secrets.DISCORD_WEBHOOK_URL }}
          SLACK_WEBHOOK_URL: ${{ secrets.SLACK_WEBHOOK_URL }}
          PUBLISH: ${{ steps.publish.outcome }}
        run: OUTCOMES="run=$(cat results/outcome || echo failure) publish=$PUBLISH" make notify
