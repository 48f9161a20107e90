version: "2"

run:
  allow-serial-runners: true
  build-tags: [dist]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # Data flows one way: spec -> turns -> agents -> raw results -> analysis -> report -> history.
    depguard:
      rules:
        # The built-in specs, and any new package until it has a rule.
        unplaced:
          list-mode: lax
          files:
            - "${config-path}/**"
            - "!${config-path}/bench/*.go"
            - "!${config-path}/bench/{analysis,cmd,history,internal,load,report,result,spec}/**"
            - "!${config-path}/provider/**"
            - "!$test"
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/
              desc: give this package its place in .golangci.yml
        spec:
          list-mode: lax
          files:
            - "${config-path}/bench/spec/**"
            - "!$test"
          allow:
            - github.com/rampbench/terraform-provider-bench/backend
            - github.com/rampbench/terraform-provider-bench/proxies
            - github.com/rampbench/terraform-provider-bench/specs
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/
              desc: spec may import only the built-in specs
        result:
          list-mode: lax
          files:
            - "${config-path}/bench/result/**"
            - "!$test"
          allow:
            - github.com/rampbench/terraform-provider-bench/bench/internal/store/tree
            - github.com/rampbench/terraform-provider-bench/bench/spec
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/
              desc: result may import only spec and tree
        engine:
          list-mode: lax
          files:
            - "${config-path}/bench/load/**"
            - "${config-path}/bench/internal/{http1,merge,poll,proof}/**"
            - "!$test"
          allow:
            - github.com/rampbench/terraform-provider-bench/bench/internal/wire/http1
            - github.com/rampbench/terraform-provider-bench/bench/internal/wire/merge
            - github.com/rampbench/terraform-provider-bench/bench/internal/wire/poll
            - github.com/rampbench/terraform-provider-bench/bench/internal/wire/proof
            - github.com/rampbench/terraform-provider-bench/bench/result
            - github.com/rampbench/terraform-provider-bench/bench/spec
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/
              desc: the engine may import only its own parts, result and spec
        # The agent and its parts. A new internal package starts here.
        hosts:
          list-mode: lax
          files:
            - "${config-path}/bench/internal/**"
            - "!${config-path}/bench/internal/{calibrate,fleet,remote,turn,cli,cmd,notify,test*}/**"
            - "!$test"
          allow:
            - github.com/rampbench/terraform-provider-bench/bench/internal/
            - github.com/rampbench/terraform-provider-bench/bench/load
            - github.com/rampbench/terraform-provider-bench/bench/result
            - github.com/rampbench/terraform-provider-bench/bench/spec
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/
              desc: what runs on a host may not import analysis or what follows it
        below-the-controller:
          list-mode: lax
          files:
            - "${config-path}/bench/internal/**"
            - "!${config-path}/bench/internal/{calibrate,fleet,remote,turn,cli,cmd,notify,test*}/**"
            - "!$test"
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/bench/internal/cli/calibrate
              desc: what runs on a host knows nothing of the controller
            - pkg: github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet
              desc: what runs on a host knows nothing of the controller
            - pkg: github.com/rampbench/terraform-provider-bench/bench/internal/control/remote
              desc: what runs on a host knows nothing of the controller
            - pkg: github.com/rampbench/terraform-provider-bench/bench/internal/control
              desc: what runs on a host knows nothing of the controller
        controller:
          list-mode: lax
          files:
            - "${config-path}/bench/internal/{calibrate,fleet,remote,turn}/**"
            - "!$test"
          allow:
            - github.com/rampbench/terraform-provider-bench/bench/analysis
            - github.com/rampbench/terraform-provider-bench/bench/internal/
            - github.com/rampbench/terraform-provider-bench/bench/load
            - github.com/rampbench/terraform-provider-bench/bench/result
            - github.com/rampbench/terraform-provider-bench/bench/spec
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/
              desc: the controller may not import report or what follows it
        analysis:
          list-mode: lax
          files:
            - "${config-path}/bench/analysis/**"
            - "!$test"
          allow:
            - github.com/rampbench/terraform-provider-bench/bench/result
            - github.com/rampbench/terraform-provider-bench/bench/spec
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/
              desc: analysis may import only result and spec
        report:
          list-mode: lax
          files:
            - "${config-path}/bench/report/**"
            - "!$test"
          allow:
            - github.com/rampbench/terraform-provider-bench/bench/analysis
            - github.com/rampbench/terraform-provider-bench/bench/result
            - github.com/rampbench/terraform-provider-bench/bench/spec
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/
              desc: report may import only analysis, result and spec
        publishing:
          list-mode: lax
          files:
            - "${config-path}/bench/{history,internal/render/notify}/**"
            - "!$test"
          allow:
            - github.com/rampbench/terraform-provider-bench/bench/analysis
            - github.com/rampbench/terraform-provider-bench/bench/internal/store/tree
            - github.com/rampbench/terraform-provider-bench/bench/report
            - github.com/rampbench/terraform-provider-bench/bench/result
            - github.com/rampbench/terraform-provider-bench/bench/spec
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/
              desc: history and notify may import only tree, report and what comes before it
        library:
          list-mode: lax
          files:
            - "${config-path}/bench/**"
            - "!${config-path}/bench/{cmd,internal/cli,internal/cmd,internal/test*}/**"
            - "!$test"
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/bench/internal/cli
              desc: the library may not import its programs or the helpers of tests
            - pkg: github.com/rampbench/terraform-provider-bench/bench/internal/cmd
              desc: the library may not import its programs or the helpers of tests
            - pkg: github.com/rampbench/terraform-provider-bench/bench/internal/render/notify
              desc: the library may not import its programs or the helpers of tests
            - pkg: github.com/rampbench/terraform-provider-bench/bench/internal/test
              desc: the library may not import its programs or the helpers of tests
        bench:
          list-mode: lax
          files:
            - "${config-path}/bench/**"
            - "!$test"
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/provider
              desc: the provider adapts the library, never the reverse
        provider:
          list-mode: lax
          files:
            - "${config-path}/provider/**"
            - "!$test"
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/bench/internal
              desc: the provider uses only the public API
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
