name: nightly

on:
  schedule:
    - cron: "17 1 * * *"
  workflow_dispatch:
    inputs:
      profile:
        description: The workload; empty is that of .ci/benchmarks.hcl
      targets:
        description: Names with commas between them; empty is those of .ci/benchmarks.hcl
      rounds:
        description: How often each target is measured; empty is as in .ci/benchmarks.hcl

permissions: {}

# A run that is cut off would leave its machines, so a second one waits.
concurrency:
  group: nightly
  cancel-in-progress: false

jobs:
  measure:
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
      # A step of its own, so that nothing that is measured can read the token.
      - id: history
        continue-on-error: true
        timeout-minutes: 2
        env:
          GH_TOKEN: ${{ github.token }}
        run: .ci/as-root make history

      - name: Sign in to apply
        id: login
        if: env.CLOUD
        timeout-minutes: 2
        uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.AWS_ROLE_ARN }}
          aws-region: ${{ env.AWS_REGION }}
          mask-aws-account-id: true
      - id: sweep
        if: env.CLOUD
        continue-on-error: true
        timeout-minutes: 12
        run: .ci/as-root make sweep
      - id: apply
        timeout-minutes: 285
        run: .ci/as-root make nightly-apply

      # A session lasts an hour, and a night is longer.
      - name: Sign in to publish
        if: ${{ !cancelled() && env.CLOUD }}
        timeout-minutes: 2
        uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.AWS_ROLE_ARN }}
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

      - name: Sign in to destroy
        if: always() && env.CLOUD
        timeout-minutes: 2
        uses: aws-actions/configure-aws-credentials@v5
        with:
          role-to-assume: ${{ vars.AWS_ROLE_ARN }}
          aws-region: ${{ env.AWS_REGION }}
          mask-aws-account-id: true
          unset-current-credentials: true
      - id: destroy
        if: always()
        timeout-minutes: 20
        run: .ci/as-root make nightly-destroy

      # Only results: the state, which holds the fleet's keys, is in .tools.
      - if: always()
        timeout-minutes: 1
        run: sudo chown -R "$USER" .
      - if: always()
        timeout-minutes: 5
        uses: actions/upload-artifact@v4
        with:
          name: results-${{ env.RUN_ID }}
          path: results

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
      - uses: actions/upload-pages-artifact@v4
        with:
          path: .
      - id: deploy
        uses: actions/deploy-pages@v4
