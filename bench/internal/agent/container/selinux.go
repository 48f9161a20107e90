//go:build linux

package container

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store/tree"
)

const (
	labelAttribute = "security.selinux"
	// sharedType, at level s0, is what Docker's z option gives a file: every container may use it.
	sharedType = "container_file_t"
	// withoutSELinux is a security option. It lifts neither seccomp nor any limit.
	withoutSELinux = "label=disable"
)

// ErrLabel marks a failure of the host's SELinux, which is no fault of the target.
var ErrLabel = errors.New("SELinux keeps containers out of the workdir, and bench could not relabel it. Run the agent as root, or set TMPDIR to a folder on a local disk")

// allowMounts lets the containers use their bind mounts under SELinux, and relabels nothing but the workdir.
// The engine is not asked to do it: it follows links and enters mounts, and Compose passes z on only for some kinds of mount.
func (p *project) allowMounts(ctx context.Context) error {
	own := labelOf(p.workdir)
	for _, name := range p.services() {
		service := p.service(name)
		sources := p.bindSources(service)
		chosen := slices.ContainsFunc(service.list("security_opt"), func(option any) bool { return strings.HasPrefix(fmt.Sprint(option), "label") })
		if own != nil && !chosen && slices.ContainsFunc(sources, p.closedToContainers) {
			service.add("security_opt", withoutSELinux)
		}
	}
	if own == nil {
		return nil
	}
	shared := []byte(strings.Join([]string{own[0], own[1], sharedType, "s0"}, ":"))
	// Files that are made later take the label of their folder.
	err := tree.Walk(p.workdir, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		return unix.Lsetxattr(path, labelAttribute, shared, 0)
	})
	if err == nil {
		return nil
	}
	// A file system may have one label for all its files, and an engine need not use SELinux where the host does.
	if options, _ := docker.query(ctx, "info", "--format", "{{.SecurityOptions}}"); isShared(own) || !strings.Contains(options, "selinux") {
		return nil
	}
	return fmt.Errorf("%w: %w", ErrLabel, err)
}

// dropRelabelling takes z and Z off a compose file's mounts. They would relabel the user's own folders, and Z would lock a real deployment out of them.
func (p *project) dropRelabelling() {
	for _, name := range p.services() {
		for _, mount := range p.service(name).objects("volumes") {
			if mount.has("bind") {
				mount.child("bind").remove("selinux")
			}
		}
	}
}

// bindSources lists the host's paths that a service mounts.
func (p *project) bindSources(service object) (paths []string) {
	for _, mount := range service.objects("volumes") {
		if mount.text("type") == "bind" {
			paths = append(paths, mount.text("source"))
		}
	}
	for _, kind := range []string{"secrets", "configs"} {
		for _, use := range service.objects(kind) {
			if file := p.model.child(kind).child(use.text("source")).text("file"); file != "" {
				paths = append(paths, file)
			}
		}
	}
	return paths
}

func (p *project) closedToContainers(path string) bool {
	inner, err := filepath.Rel(p.workdir, path)
	return (err != nil || !filepath.IsLocal(inner)) && !isShared(labelOf(path))
}

// labelOf returns a file's user, role, type and level, or nil if it has no label.
func labelOf(path string) []string {
	text := make([]byte, 4096)
	n, err := unix.Getxattr(path, labelAttribute, text)
	if err != nil {
		return nil
	}
	if parts := strings.SplitN(strings.TrimRight(string(text[:n]), "\x00"), ":", 4); len(parts) == 4 {
		return parts
	}
	return nil
}

func isShared(label []string) bool { return label != nil && label[2] == sharedType && label[3] == "s0" }
