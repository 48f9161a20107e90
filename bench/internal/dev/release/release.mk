# What a release ships. The GNUmakefile includes this file.

REFERENCE := .tools/reference

.PHONY: dist check-dist docs check-docs $(REFERENCE)/provider

# goreleaser sums the manifest, but copies it only when it uploads.
dist:
	@$(TOOLS) goreleaser
	VERSION=$(VERSION) .tools/bin/goreleaser release --snapshot --clean
	cp provider/terraform-registry-manifest.json dist/terraform-provider-bench_$(VERSION)_manifest.json

check-dist: dist
	@$(TOOLS) terraform tofu
	go test -tags dist -count 1 ./bench/internal/dev/release

# tfplugindocs finds a schema only under the provider's bare name.
$(REFERENCE)/provider: build
	@$(TOOLS) terraform-actions tfplugindocs
	@rm -rf $(REFERENCE) && $(call install-into,$(REFERENCE)/plugins)
	@cp -R bench/internal/cli/starter/main.tf provider/examples $(REFERENCE)
	@cd $(REFERENCE) && ../bin/terraform-actions init -input=false -plugin-dir=plugins >/dev/null && \
		../bin/terraform-actions providers schema -json >named.json && \
		sed 's|"terraform.local/rampbench/bench"|"bench"|' named.json >schema.json && \
		../bin/tfplugindocs generate --provider-name bench --providers-schema schema.json --rendered-website-dir provider >/dev/null

docs: $(REFERENCE)/provider
	rm -rf docs/provider && cp -R $< docs/provider

check-docs: $(REFERENCE)/provider
	@diff -ru docs/provider $< || { echo "the provider's reference is out of date: run make docs" >&2; exit 1; }
