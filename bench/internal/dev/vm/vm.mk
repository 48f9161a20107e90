# The test in a virtual machine, which is too slow for CI. docs/testing.md describes it.

.PHONY: test-vm

# ARGS names some of the jobs, and ARGS=-h lists the options. Nothing is compiled in the guest.
test-vm:
	@$(TOOLS) terraform-actions qemu-system-x86_64 mmdebstrap mke2fs
	CGO_ENABLED=0 go build -ldflags='-s -w' -o .tools/vm/bin/ \
		./bench/cmd/bench ./provider/cmd/terraform-provider-bench ./bench/internal/dev/tools ./bench/internal/dev/vm
	CGO_ENABLED=0 go test -c -vet=off -ldflags='-s -w' -o .tools/vm/bin/ ./bench ./bench/internal/agent/process ./bench/internal/agent/cgroup
	@.tools/vm/bin/vm $(ARGS)
