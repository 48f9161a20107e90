# Checks examples/aws without an account. The GNUmakefile includes this file.

AWS_CHECK := .tools/aws
AWS_TF     = TF_CLI_CONFIG_FILE="$(CURDIR)/$(AWS_CHECK)/mirror.tfrc" TF_DATA_DIR=.terraform TF_IN_AUTOMATION=1 \
	.tools/bin/terraform -chdir=$(AWS_CHECK)/example
AWS_CONDA  = $(firstword $(foreach client,micromamba mamba conda,$(shell command -v $(client))))

.PHONY: check-aws

# Not in .tools/plugins, where `make run` would find them and apply for real.
$(AWS_CHECK)/providers/.complete:
	@test -n "$(AWS_CONDA)" || { echo "check-aws needs micromamba, mamba or conda" >&2; exit 1; }
	rm -rf $(@D)
	$(AWS_CONDA) create --yes --quiet --prefix "$(CURDIR)/$(@D)" --override-channels --channel conda-forge --no-deps \
		terraform-provider-aws=6 terraform-provider-tls=4
	touch $@

# It works on a copy, which has none of a real run's state, backend or variables.
check-aws: build $(AWS_CHECK)/providers/.complete
	@for test in examples/aws/tests/*.tftest.hcl; do \
		grep -q '^mock_provider "aws"' "$$test" || { echo "$$test would use a real AWS account" >&2; exit 1; }; \
	done
	@$(TOOLS) terraform
	@$(call install-into,$(AWS_CHECK)/providers/plugins)
	@printf 'provider_installation {\n  filesystem_mirror { path = "%s" }\n}\n' \
		"$(CURDIR)/$(AWS_CHECK)/providers/plugins" >$(AWS_CHECK)/mirror.tfrc
	@rm -rf $(AWS_CHECK)/example && mkdir $(AWS_CHECK)/example
	@cp -R $(addprefix examples/aws/,main.tf variables.tf outputs.tf specs modules tests) .ci/benchmarks.hcl $(AWS_CHECK)/example
	@$(AWS_TF) fmt -check -recursive -diff
	@$(AWS_TF) init -input=false >/dev/null
	@$(AWS_TF) validate
	@$(AWS_TF) test
