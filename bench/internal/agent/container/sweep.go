//go:build linux

package container

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

const (
	ownerLabel = "bench.owner"
	stackLabel = "bench.stack"
	builtLabel = "bench.built"
)

// kinds says how to list and remove what a stack has, in the order of removal.
var kinds = []struct {
	name, identifier string
	list, remove     tool
}{
	{"containers", "{{.ID}}", docker.with("container", "ls", "--all"), docker.with("container", "rm", "--force", "--volumes")},
	{"networks", "{{.ID}}", docker.with("network", "ls"), docker.with("network", "rm")},
	{"volumes", "{{.Name}}", docker.with("volume", "ls"), docker.with("volume", "rm")},
}

// Sweep removes the containers, networks and volumes of dead callers. Without
// an engine that this user can reach, there is nothing to do.
func Sweep(ctx context.Context) error {
	if _, err := serverVersion(ctx); err != nil {
		return ctx.Err()
	}
	return sweep(ctx)
}

// Purge is Sweep, and also removes the images that Prepare built and no container uses.
func Purge(ctx context.Context) error {
	if _, err := serverVersion(ctx); err != nil {
		return ctx.Err()
	}
	swept := sweep(ctx)
	if _, err := docker.run(ctx, "image", "prune", "--all", "--force", "--filter", "label="+builtLabel); err != nil {
		return errors.Join(swept, fmt.Errorf("remove built images: %w", err))
	}
	return swept
}

func sweep(ctx context.Context) error {
	me, err := self()
	if err != nil {
		return err
	}
	return removeLabelled(ctx, ownerLabel, func(label string) bool {
		other, err := parseOwner(label)
		return err == nil && me.outlived(other)
	})
}

// removeLabelled removes whatever has the label, with a value that is chosen.
func removeLabelled(ctx context.Context, label string, chosen func(value string) bool) error {
	var errs []error
	for _, kind := range kinds {
		find := func() ([]string, error) {
			format := fmt.Sprintf("%s {{.Label %q}}", kind.identifier, label)
			out, err := kind.list.query(ctx, "--filter", "label="+label, "--format", format)
			var found []string
			for line := range strings.Lines(out) {
				if id, value, _ := strings.Cut(strings.TrimSpace(line), " "); chosen(value) {
					found = append(found, id)
				}
			}
			return found, err
		}
		found, err := find()
		if len(found) > 0 {
			if _, err = kind.remove.run(ctx, found...); err != nil {
				// Another sweep may have been quicker.
				if left, again := find(); again == nil && len(left) == 0 {
					continue
				}
			}
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("remove %s: %w", kind.name, err))
		}
	}
	return errors.Join(errs...)
}
