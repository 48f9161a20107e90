EXAMPLE    ?= local
# The first of these that is present applies the example; TF=tofu picks one.
TF         ?= terraform tofu
# What make test runs.
PACKAGES   ?= ./...
PLUGIN_DIR ?= $(HOME)/.terraform.d/plugins
VERSION    := $(shell sed -n 's/^const Version = "\(.*\)"/\1/p' bench/version.go)

TOOLS    := go run ./bench/internal/dev/tools
PLATFORM  = $(shell go env GOOS)_$(shell go env GOARCH)
PROVIDER  = terraform.local/rampbench/bench/$(VERSION)/$(PLATFORM)
AGENTS   := bin/bench-agent-linux-amd64 bin/bench-agent-linux-arm64
# What the test fleet is made of.
FLEET_TOOLS := sshd sudo ip nsenter mount
# An example that measures other programs than these lists them, one per line, in a file named programs.
EXAMPLE_PROGRAMS = $(or $(shell cat "examples/$(EXAMPLE)/programs" 2>/dev/null),haproxy nginx)

export PATH := $(CURDIR)/.tools/bin:$(PATH)
export CHECKPOINT_DISABLE := 1

# Copied aside and renamed, since a running provider cannot be overwritten. An
# agent from an earlier install goes, or the new provider would prefer it to itself.
install-into = dir="$(1)/$(PROVIDER)" && mkdir -p "$$dir" && \
	put() { cp "$$1" "$$dir/.new" && mv -f "$$dir/.new" "$$dir/$$2"; } && \
	put bin/terraform-provider-bench terraform-provider-bench_v$(VERSION) && \
	for agent in $(notdir $(AGENTS)); do \
		if [ -e "bin/$$agent" ]; then put "bin/$$agent" "$$agent" || exit; else rm -f "$$dir/$$agent"; fi; \
	done

.PHONY: build agents $(AGENTS) install run up rehearse test test-quick lint benchmark accuracy

# On Linux each binary is its own agent, so agents are only kept up to date once they exist.
build: $(if $(filter linux_%,$(PLATFORM)),$(wildcard $(AGENTS)),$(AGENTS))
	CGO_ENABLED=0 go build -o bin/ ./bench/cmd/bench ./provider/cmd/terraform-provider-bench

# For hosts whose system or architecture is not this machine's.
agents: $(AGENTS)

$(AGENTS): bin/bench-agent-linux-%:
	CGO_ENABLED=0 GOOS=linux GOARCH=$* go build -ldflags='-s -w' -o $@ ./bench/cmd/bench

install: build
	$(call install-into,$(patsubst ~/%,$(HOME)/%,$(PLUGIN_DIR)))

# The lock file goes because a rebuilt provider no longer matches its checksum.
run: build
	@test -d "examples/$(EXAMPLE)" || { echo "no example named $(EXAMPLE); there are:" $$(ls examples) >&2; exit 2; }
	@$(TOOLS) -optional $(EXAMPLE_PROGRAMS)
	@$(call install-into,.tools/plugins)
	@rm -f "examples/$(EXAMPLE)/.terraform.lock.hcl"
	@tf=$$($(TOOLS) -any $(TF)) && \
	$$tf -chdir="examples/$(EXAMPLE)" init -input=false -plugin-dir="$(CURDIR)/.tools/plugins" >/dev/null && \
	exec bin/bench watch results -- $$tf -chdir="examples/$(EXAMPLE)" apply -auto-approve -input=false -json \
		-var results_dir="$(CURDIR)/results" -var run_id="$$(date -u +%Y%m%dT%H%M%SZ)-$$$$"

# Starts the origins and TARGET until Ctrl-C. ARGS takes specs and further options.
up: build
	@test -n "$(TARGET)" || { echo "name a target, as in: make up TARGET=nginx" >&2; exit 2; }
	@$(TOOLS) -optional haproxy nginx $(filter traefik caddy,$(TARGET))
	@exec bin/bench up --target "$(TARGET)" $(ARGS)

# Applies and destroys examples/ssh on a fleet of network namespaces. It needs Linux and root.
# It works in a copy, so that a real fleet's state and results are left alone.
rehearse: build
	@$(TOOLS) $(FLEET_TOOLS)
	@$(TOOLS) -optional haproxy nginx
	@$(call install-into,.tools/plugins)
	@rm -rf .tools/rehearsal && mkdir .tools/rehearsal && cp -R examples/ssh/*.tf examples/ssh/specs .tools/rehearsal
	@tf=$$($(TOOLS) -any $(TF)) && export tf="$$tf -chdir=.tools/rehearsal" TF_VAR_results_dir="$(CURDIR)/.tools/rehearsal/results" && \
	$$tf init -input=false -plugin-dir="$(CURDIR)/.tools/plugins" >/dev/null && \
	go run ./bench/internal/dev/rehearse -- sh -c 'trap : INT; \
		bin/bench watch "$$TF_VAR_results_dir" -- $$tf apply -auto-approve -input=false -json; applied=$$?; \
		bin/bench watch "$$TF_VAR_results_dir" -- $$tf destroy -auto-approve -input=false -json && exit $$applied'

# Three packages at a time on any machine: they mostly wait, but share its cores and its one turn at a time.
# -race is kept from the builds that the tests make, which are static and so cannot have it.
test:
	$(TOOLS) -optional terraform terraform-actions tofu haproxy nginx traefik caddy apache2 weed chromium dockerd docker docker-compose \
		actionlint shellcheck jq gcc objcopy perf ssh unshare $(FLEET_TOOLS)
	TF_ACC=1 GOFLAGS='$(filter-out -race,$(GOFLAGS))' go test $(filter -race,$(GOFLAGS)) -p 3 -timeout 80m $(PACKAGES)

# The tests that need no root and no outside program.
test-quick:
	go test -short -p 4 ./...

# A cache shared between checkouts replays findings under the other's paths, without their nolint lines.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache
lint:
	$(TOOLS) golangci-lint actionlint shellcheck
	.tools/bin/actionlint
	.tools/bin/shellcheck --external-sources $$(grep -l '^#!' .ci/*) .ci/common.sh .github/actions/versus/run
	.tools/bin/golangci-lint run ./...

# ARGS=-h lists the options. The rivals written in Go are built as bench is, without cgo.
benchmark: build
	@$(TOOLS) nginx wrk h2load vegeta
	@CGO_ENABLED=0 go run ./bench/internal/dev/rivals $(ARGS)

# ARGS names some of the experiments: identical, whole, nginx, three, twenty, rivals, bisect, ramps.
accuracy:
	@$(TOOLS) haproxy nginx
	@PATH="$(CURDIR)/.tools/bin:$$PATH" go run ./bench/internal/dev/accuracy $(ARGS)

include .ci/flows.mk
-include examples/aws/check.mk
include bench/internal/dev/release/release.mk
include bench/internal/dev/vm/vm.mk
