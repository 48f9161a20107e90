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
    # Data flows one way: spec -> stages -> agents -> raw results -> judging -> rendering.
    depguard:
      rules:
        # The built-in specs, result, and any new folder until it has a rule.
        unplaced:
          list-mode: lax
          files:
            - "${config-path}/**"
            - "!${config-path}/bench/*.go"
            - "!${config-path}/bench/{analysis,cmd,history,load,report,spec}/**"
            - "!${config-path}/bench/internal/{agent,cli,control,dev,judge,render,specfile,stage,store,wire}/**"
            - "!${config-path}/provider/**"
            - "!$test"
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/
              desc: give this package its place in .golangci.yml
        wire:
          list-mode: lax
          files:
            - "${config-path}/bench/load/**"
            - "${config-path}/bench/internal/wire/**"
            - "!${config-path}/bench/internal/wire/origin/**"
            - "!$test"
          allow:
            - github.com/rampbench/terraform-provider-bench/bench/result
            - github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub
            - github.com/rampbench/terraform-provider-bench/bench/internal/wire
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/
              desc: the engine knows nothing of specs, hosts or judging
        spec:
          list-mode: lax
          files:
            - "${config-path}/bench/spec/**"
            - "${config-path}/bench/internal/specfile/**"
            - "!$test"
          allow:
            - github.com/rampbench/terraform-provider-bench/backend
            - github.com/rampbench/terraform-provider-bench/proxies
            - github.com/rampbench/terraform-provider-bench/specs
            - github.com/rampbench/terraform-provider-bench/bench/result
            - github.com/rampbench/terraform-provider-bench/bench/internal/judge/check
            - github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase
            - github.com/rampbench/terraform-provider-bench/bench/internal/specfile
            - github.com/rampbench/terraform-provider-bench/bench/internal/wire/caps
            - github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog
            - github.com/rampbench/terraform-provider-bench/bench/internal/wire/delay
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/
              desc: reading a spec needs only the names of the checks and the limits of the engine
        store:
          list-mode: lax
          files:
            - "${config-path}/bench/internal/{stage,store}/**"
            - "!$test"
          allow:
            - github.com/rampbench/terraform-provider-bench/bench/result
            - github.com/rampbench/terraform-provider-bench/bench/spec$
            - github.com/rampbench/terraform-provider-bench/bench/internal/stage
            - github.com/rampbench/terraform-provider-bench/bench/internal/store
            - github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/
              desc: what is stored depends only on values
        agent:
          list-mode: lax
          files:
            - "${config-path}/bench/internal/{agent,wire/origin}/**"
            - "!$test"
          allow:
            - github.com/rampbench/terraform-provider-bench/bench/load
            - github.com/rampbench/terraform-provider-bench/bench/result
            - github.com/rampbench/terraform-provider-bench/bench/spec$
            - github.com/rampbench/terraform-provider-bench/bench/internal/agent
            - github.com/rampbench/terraform-provider-bench/bench/internal/specfile
            - github.com/rampbench/terraform-provider-bench/bench/internal/stage
            - github.com/rampbench/terraform-provider-bench/bench/internal/store
            - github.com/rampbench/terraform-provider-bench/bench/internal/wire
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/
              desc: what runs on a host knows nothing of the controller or of judging
        judge:
          list-mode: lax
          files:
            - "${config-path}/bench/analysis/**"
            - "${config-path}/bench/internal/judge/**"
            - "!$test"
          allow:
            - github.com/rampbench/terraform-provider-bench/bench/analysis
            - github.com/rampbench/terraform-provider-bench/bench/result
            - github.com/rampbench/terraform-provider-bench/bench/spec$
            - github.com/rampbench/terraform-provider-bench/bench/internal/judge
            - github.com/rampbench/terraform-provider-bench/bench/internal/stage
            - github.com/rampbench/terraform-provider-bench/bench/internal/store
            - github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/
              desc: judging reads only stored results
        control:
          list-mode: lax
          files:
            - "${config-path}/bench/internal/control/**"
            - "!$test"
          allow:
            - github.com/rampbench/terraform-provider-bench/bench/analysis
            - github.com/rampbench/terraform-provider-bench/bench/load
            - github.com/rampbench/terraform-provider-bench/bench/result
            - github.com/rampbench/terraform-provider-bench/bench/spec$
            - github.com/rampbench/terraform-provider-bench/bench/internal/agent
            - github.com/rampbench/terraform-provider-bench/bench/internal/control
            - github.com/rampbench/terraform-provider-bench/bench/internal/judge
            - github.com/rampbench/terraform-provider-bench/bench/internal/specfile
            - github.com/rampbench/terraform-provider-bench/bench/internal/stage
            - github.com/rampbench/terraform-provider-bench/bench/internal/store
            - github.com/rampbench/terraform-provider-bench/bench/internal/wire
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/
              desc: the controller renders nothing
        render:
          list-mode: lax
          files:
            - "${config-path}/bench/{history,report}/**"
            - "${config-path}/bench/internal/render/**"
            - "!$test"
          allow:
            - github.com/rampbench/terraform-provider-bench/bench/analysis
            - github.com/rampbench/terraform-provider-bench/bench/report
            - github.com/rampbench/terraform-provider-bench/bench/result
            - github.com/rampbench/terraform-provider-bench/bench/spec$
            - github.com/rampbench/terraform-provider-bench/bench/internal/judge
            - github.com/rampbench/terraform-provider-bench/bench/internal/render
            - github.com/rampbench/terraform-provider-bench/bench/internal/store
            - github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/
              desc: rendering measures nothing
        shipped:
          list-mode: lax
          files:
            - "${config-path}/bench/**"
            - "!${config-path}/bench/internal/dev/**"
            - "!$test"
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/bench/internal/dev
              desc: the library and the command use neither the provider nor what never ships
            - pkg: github.com/rampbench/terraform-provider-bench/provider
              desc: the library and the command use neither the provider nor what never ships
        library:
          list-mode: lax
          files:
            - "${config-path}/bench/*.go"
            - "!$test"
          deny:
            - pkg: github.com/rampbench/terraform-provider-bench/bench/internal/cli
              desc: the command uses the library, never the reverse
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
