name: nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
    inputs:
      profile:
        description: The load profile. Leave it empty to use that of .ci/benchmarks.hcl
      targets:
        description: The targets, such as haproxy,nginx. Leave it empty to use those of .ci/benchmarks.hcl
      rounds:
        description: How often each target is measured. Leave it empty to use the number in .ci/benchmarks.hcl

permissions: {}

# A second night waits, so that it does not throw away what the first has measured.
concurrency:
  group: nightly
  cancel-in-progress: false

jobs:
  # A private repository pays for its minutes, so its schedules wait until its owner has agreed.
  paused:
    if: ${{ !(github.event_name != 'schedule' || !github.event.repository.private || vars.BENCH_SCHEDULE == 'true') }}
    runs-on: ubuntu-24.04
    timeout-minutes: 1
    steps:
      - run: >-
          echo "::warning title=Nothing was measured::This repository is private, so the nightly, weekly and smoke schedules are paused.
          The default nightly alone can take more than the 2,000 free minutes of a month.
          To turn them on, set the repository variable BENCH_SCHEDULE to true. docs/nightly.md says what they cost."

  measure:
    if: github.event_name != 'schedule' || !github.event.repository.private || vars.BENCH_SCHEDULE == 'true'
    runs-on: ubuntu-24.04
    # Each limit outlasts the one inside it: MINUTES, the apply step, the machines' time to live, the job.
    timeout-minutes: 355
    permissions:
      contents: write # the results branch
      id-token: write
    env:
      MINUTES: 270
      RUN_ID: ${{ github.run_id }}-${{ github.run_attempt }}
      LINK: ${{ github.server_url }}/${{ github.repository }}/actions/runs/${{ github.run_id }}
      CLOUD: ${{ vars.AWS_ROLE_ARN && 'aws' || '' }}
      ROLE: ${{ vars.AWS_ROLE_ARN || vars.BENCH_HISTORY_ROLE_ARN }}
      AWS_REGION: ${{ vars.AWS_REGION || 'us-east-2' }}
      HISTORY: ${{ vars.BENCH_HISTORY }}
      # .ci/benchmarks.hcl says what is measured. Any of these that is set takes the place of its setting.
      PROFILE: ${{ inputs.profile }}
      TARGETS: ${{ inputs.targets || vars.BENCH_TARGETS }}
      ROUNDS: ${{ inputs.rounds || vars.BENCH_ROUNDS }}
      CONTROLS: ${{ vars.BENCH_CONTROLS }}
      MAX_REGRESSION: ${{ vars.BENCH_MAX_REGRESSION }}
    steps:
      - uses: actions/checkout@v5
        timeout-minutes: 2
        with:
          persist-credentials: false
      - uses: ./.github/actions/setup
        timeout-minutes: 5
      # With an empty cache, the build would outlast the limits of the short steps below.
      - timeout-minutes: 10
        run: make build
      # A step of its own, so that nothing that is measured can read the token.
      - id: history
        continue-on-error: true
        timeout-minutes: 2
        env:
          GH_TOKEN: ${{ github.token }}
        run: .ci/as-root make history

      - name: Sign in to apply
        id: login
        if: env.ROLE
        timeout-minutes: 2
        uses: aws-actions/configure-aws-credentials@v6
        with:
          role-to-assume: ${{ env.ROLE }}
          aws-region: ${{ env.AWS_REGION }}
          mask-aws-account-id: true
      - id: sweep
        if: env.CLOUD
        continue-on-error: true
        timeout-minutes: 10
        run: .ci/as-root make sweep
      - id: apply
        timeout-minutes: 285
        run: .ci/as-root make nightly-apply

      # A session lasts an hour, and a night is longer.
      - name: Sign in to publish
        if: ${{ !cancelled() && env.ROLE }}
        timeout-minutes: 2
        uses: aws-actions/configure-aws-credentials@v6
        with:
          role-to-assume: ${{ env.ROLE }}
          aws-region: ${{ env.AWS_REGION }}
          mask-aws-account-id: true
          unset-current-credentials: true
      - id: publish
        if: ${{ !cancelled() }}
        timeout-minutes: 5
        env:
          GH_TOKEN: ${{ github.token }}
        run: .ci/as-root make publish
      - id: gate
        if: ${{ !cancelled() }}
        timeout-minutes: 2
        run: .ci/as-root make gate

      - name: Sign in to destroy and notify
        if: always() && env.ROLE
        timeout-minutes: 2
        uses: aws-actions/configure-aws-credentials@v6
        with:
          role-to-assume: ${{ env.ROLE }}
          aws-region: ${{ env.AWS_REGION }}
          mask-aws-account-id: true
          unset-current-credentials: true
      # After a cancellation the apply is still running, and this step stops it first.
      - id: destroy
        if: always()
        timeout-minutes: 15
        run: .ci/as-root make nightly-destroy

      # Only results: the state, which holds the fleet's keys, is in .tools.
      - if: always()
        timeout-minutes: 1
        run: sudo chown -R "$USER" .
      - if: always()
        timeout-minutes: 5
        uses: actions/upload-artifact@v7
        with:
          name: results-${{ env.RUN_ID }}
          path: results
          # A private repository also pays for storage. 0 is the repository's own setting.
          retention-days: ${{ github.event.repository.private && 7 || 0 }}

      # Last, so that it can tell of a failed destroy.
      - name: notify
        if: always()
        timeout-minutes: 5
        env:
          DISCORD_WEBHOOK_URL: ${{ secrets.DISCORD_WEBHOOK_URL }}
          SLACK_WEBHOOK_URL: ${{ secrets.SLACK_WEBHOOK_URL }}
          OUTCOMES: >-
            history=${{ steps.history.outcome }} login=${{ steps.login.outcome }} sweep=${{ steps.sweep.outcome }}
            apply=${{ steps.apply.outcome }} publish=${{ steps.publish.outcome }} destroy=${{ steps.destroy.outcome }}
        run: .ci/as-root make notify
    outputs:
      published: ${{ steps.publish.outcome == 'success' }}
      run: ${{ env.RUN_ID }}
      clean: ${{ steps.apply.outcome == 'success' && steps.destroy.outcome == 'success' }}

  # On another runner, for a night whose own was lost or ran out of time before it had destroyed the fleet.
  terminate:
    needs: measure
    if: always() && vars.AWS_ROLE_ARN && needs.measure.result != 'skipped' && needs.measure.outputs.clean != 'true'
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
      id-token: write
    env:
      # If only this job is run again, its attempt is no longer that of the night.
      RUN_ID: ${{ needs.measure.outputs.run || format('{0}-{1}', github.run_id, github.run_attempt) }}
      CLOUD: aws
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: aws-actions/configure-aws-credentials@v6
        with:
          role-to-assume: ${{ vars.AWS_ROLE_ARN }}
          aws-region: ${{ vars.AWS_REGION || 'us-east-2' }}
          mask-aws-account-id: true
      - id: terminate
        run: make nightly-terminate

  pages:
    needs: measure
    if: ${{ !cancelled() && needs.measure.outputs.published == 'true' && vars.BENCH_PAGES == 'true' && !vars.BENCH_HISTORY }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: read
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v5
        with:
          ref: results
          persist-credentials: false
      - uses: actions/upload-pages-artifact@v5
        with:
          path: .
      - id: deploy
        uses: actions/deploy-pages@v5
