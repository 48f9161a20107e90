name: bench versus
description: Says whether a pull request makes a proxy or HTTP service slower, and fails if it does.

inputs:
  spec:
    description: Spec files or folders, one on each line.
    required: true
  target:
    description: A target whose source is this repository. Or two targets, as a,b, which then take no refs.
    required: true
  profile:
    description: The load profile.
    default: quick
  old:
    description: The old ref. By default the pull request's base, or the commit before a push.
  new:
    description: The new ref. By default what is checked out, which for a pull request is its head merged into its base.
    default: HEAD
  limits:
    description: The limits, of whose CPU each side gets half.
    default: one_cpu
  min-effect:
    description: The smallest change that counts.
    default: 5%
  max-time:
    description: How long the rounds may take, without the builds.
    default: 2m
  out:
    description: The folder for the results. By default a new one in the runner's temporary folder.
  sudo:
    description: Whether to build and measure as root, which CPU and memory limits need.
    default: "true"

outputs:
  finding:
    description: regressed, improved, unchanged or inconclusive.
    value: ${{ steps.versus.outputs.finding }}
  change:
    description: The change in throughput as a share, so -0.03 is 3% slower. Empty if no round counted.
    value: ${{ steps.versus.outputs.change }}
  low:
    description: The lower end of the change's 95% interval, if there is one.
    value: ${{ steps.versus.outputs.low }}
  high:
    description: The upper end of that interval.
    value: ${{ steps.versus.outputs.high }}
  dir:
    description: The folder of the results.
    value: ${{ steps.versus.outputs.dir }}
  html:
    description: The path of the page.
    value: ${{ steps.versus.outputs.html }}
  json:
    description: The path of the figures.
    value: ${{ steps.versus.outputs.json }}
  markdown:
    description: The path of the summary, which is fit for a comment.
    value: ${{ steps.versus.outputs.markdown }}

runs:
  using: composite
  steps:
    - id: versus
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/run"
      env:
        INPUT_SPEC: ${{ inputs.spec }}
        INPUT_TARGET: ${{ inputs.target }}
        INPUT_PROFILE: ${{ inputs.profile }}
        INPUT_OLD: ${{ inputs.old }}
        INPUT_NEW: ${{ inputs.new }}
        INPUT_LIMITS: ${{ inputs.limits }}
        INPUT_MIN_EFFECT: ${{ inputs.min-effect }}
        INPUT_MAX_TIME: ${{ inputs.max-time }}
        INPUT_OUT: ${{ inputs.out }}
        INPUT_SUDO: ${{ inputs.sudo }}
