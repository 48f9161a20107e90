# What the workflows in .github run. docs/nightly.md lists the variables, which the scripts read from the environment.

# State lives here, with the keys that it holds, and so apart from all that is uploaded.
WORK ?= .tools/flows
export TF WORK

.PHONY: plugins sweep history nightly-apply nightly-destroy nightly-terminate weekly weekly-benchmarks publish gate notify review smoke smoke-subjects

plugins: build
	@$(call install-into,$$WORK/plugins)

sweep:
	@go run ./bench/internal/dev/flows sweep

history:
	@.ci/history

# The apply builds for itself, so that a destroy can stop it even then. The others build nothing, so that they always work.
nightly-apply nightly-destroy nightly-terminate:
	@.ci/nightly $(@:nightly-%=%)

weekly publish smoke: build
	@.ci/$@

gate notify: build
	@.ci/judge $@

review: plugins
	@.ci/review

weekly-benchmarks:
	@go run ./bench/internal/dev/flows weekly

smoke-subjects:
	@go run ./bench/internal/dev/flows subjects
