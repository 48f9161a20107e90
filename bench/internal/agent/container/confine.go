//go:build linux

package container

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/cgroup"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// maxDescriptors is where servers that size their tables by the limit still start.
const maxDescriptors = 1 << 20

// label marks everything that Compose will make, so that it can be found without the model.
func (p *project) label(by owner) {
	labels := map[string]string{ownerLabel: by.String(), stackLabel: p.name}
	p.model.child("networks").child("default")
	for _, resource := range p.resources() {
		resource.merge("labels", labels)
	}
	for _, name := range p.services() {
		p.service(name).merge("labels", labels)
	}
}

// confine gives the target its limits and cores, and the side services theirs.
func (p *project) confine(limits spec.Limits, cpus, sideCPUs []int) {
	target, descriptors := p.service(p.target), OpenFileLimit()
	awaited := false
	for _, name := range p.services() {
		service := p.service(name)
		// Prepare has made the images.
		service.remove("build", "pull_policy")
		if name != p.target {
			service.setText("cpuset", cgroup.CPUList(sideCPUs))
		}
		if ulimits := service.child("ulimits"); name == p.target || !ulimits.has("nofile") {
			ulimits["nofile"] = object{"soft": descriptors, "hard": descriptors}
		}
		// A driver that `docker logs` can read, and that cannot fill the disk.
		service["logging"] = object{"driver": "json-file", "options": object{"max-size": "4m", "max-file": "2"}}
		awaited = awaited || slices.Contains(service.keys("depends_on"), p.target)
	}

	target.remove("deploy", "scale", "restart", "cpus", "cpu_count", "cpu_percent", "cpu_quota", "cpuset",
		"mem_limit", "memswap_limit", "mem_reservation", "oom_kill_disable")
	target["container_name"] = p.name
	target.setText("cpuset", cgroup.CPUList(cpus))
	quota, period := cgroup.Bandwidth(limits)
	target["cpu_period"] = period
	if limits.CPUs > 0 {
		target["cpu_quota"] = quota
	}
	if limits.Memory > 0 {
		// The second is memory and swap together.
		target["mem_limit"], target["memswap_limit"] = limits.Memory, limits.Memory
	}
	if !awaited {
		// A health check would run on the target's quota.
		target["healthcheck"] = object{"disable": true}
	}
}

// connect puts the target on the host's network, or publishes its port.
func (p *project) connect(scope programs.Scope) {
	target, listen, transport := p.service(p.target), scope.Listen, "tcp"
	if scope.Profile.Protocol == catalog.HTTP3 {
		transport = "udp"
	}
	target.remove("ports")
	if p.Port != 0 {
		if target.text("network_mode") == "host" {
			target.remove("network_mode")
		}
		target.add("ports", object{"target": p.Port, "published": strconv.Itoa(listen.Port), "host_ip": listen.Host, "protocol": transport})
		return
	}
	target.remove("networks", "links")
	target["network_mode"] = "host"
	for name := range p.Sides {
		p.service(name)["network_mode"] = "host"
	}
}

// share lets the target use the key and the access log as whichever user it runs.
func (p *project) share(scope programs.Scope) error {
	if scope.TLS != nil {
		// Copies in the private folder are open to the container, and to nobody else on the host.
		for _, path := range []string{scope.TLS.Cert, scope.TLS.Key, scope.TLS.PEM} {
			text, err := os.ReadFile(path)
			if err != nil {
				return err
			}
			copied := p.private("tls", filepath.Base(path))
			if err := writeFile(copied, string(text)); err != nil {
				return err
			}
			p.mount(p.service(p.target), programs.Mount{Path: path, Source: copied, ReadOnly: true})
		}
	}
	if scope.AccessLog == "" {
		return nil
	}
	return os.Chmod(scope.AccessLog, 0o666)
}

// openFolders makes the folders in the workdir that are mounted for writing, open to any user of a container.
func (p *project) openFolders() error {
	for _, c := range append(slices.Collect(maps.Values(p.Sides)), p.Target) {
		for _, mount := range c.Mounts {
			name := strings.TrimPrefix(mount.Source, p.workdir+"/")
			if mount.ReadOnly || !filepath.IsLocal(name) || filepath.Clean(name) == "." {
				continue
			}
			dir := filepath.Join(p.workdir, name)
			if err := makeFolder(dir); err != nil {
				return err
			}
			if info, err := os.Stat(dir); err == nil && info.IsDir() {
				if err := os.Chmod(dir, 0o777); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// OpenFileLimit is the most open files that a container can be given: the
// engine's own hard limit, which its API does not tell. Without an engine in
// sight, this process's stands in.
func OpenFileLimit() uint64 {
	var found []uint64
	procs, _ := procfs.AllProcs()
	for _, proc := range procs {
		if name, _ := proc.Comm(); name != "dockerd" {
			continue
		}
		// procfs gives only the soft half of a limit.
		text, _ := os.ReadFile("/proc/" + strconv.Itoa(proc.PID) + "/limits")
		_, rest, _ := strings.Cut(string(text), "Max open files")
		var soft, hard uint64
		if _, err := fmt.Sscan(rest, &soft, &hard); err == nil {
			found = append(found, hard)
		}
	}
	var own syscall.Rlimit
	if len(found) == 0 && syscall.Getrlimit(syscall.RLIMIT_NOFILE, &own) == nil {
		found = append(found, own.Max)
	}
	return slices.Min(append(found, maxDescriptors))
}
