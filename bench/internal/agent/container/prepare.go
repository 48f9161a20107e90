//go:build linux

package container

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// imageRecord is what is needed of `docker image inspect`.
type imageRecord struct {
	ID          string
	RepoDigests []string
	Size        int64
}

// Prepare pulls and builds a program's images, and lists them, the target's
// first. An image that cannot be pulled will do as it is, if it is present. Of
// the scope, only the profile and the limits must be those of the later Start.
// It writes to the scope's workdir, which the caller frees.
func Prepare(ctx context.Context, program spec.Program, scope programs.Scope, noPull bool) ([]result.Image, error) {
	if _, err := serverVersion(ctx); err != nil {
		return nil, err
	}
	p, err := newProject(ctx, program, scope)
	if err != nil {
		return nil, err
	}
	if err := p.build(ctx, noPull); err != nil {
		return nil, err
	}
	var images []result.Image
	for _, name := range p.services() {
		image, err := obtain(ctx, p.service(name), noPull)
		if err != nil {
			return nil, err
		}
		if name == p.target {
			images = slices.Insert(images, 0, image)
		} else {
			image.Service = name
			images = append(images, image)
		}
	}
	return images, nil
}

func obtain(ctx context.Context, service object, noPull bool) (result.Image, error) {
	reference := service.text("image")
	built := strings.HasPrefix(reference, builtName+":")
	var pullErr error
	if !noPull && !built && service.text("pull_policy") != "never" {
		pull := docker.with("pull", "--quiet")
		if platform := service.text("platform"); platform != "" {
			pull = pull.with("--platform", platform)
		}
		_, pullErr = pull.run(ctx, "--", reference)
	}
	record, err := inspect[imageRecord](ctx, "image", reference)
	switch {
	case err != nil && pullErr != nil:
		return result.Image{}, fmt.Errorf("pull %s: %w", reference, pullErr)
	case err != nil && noPull:
		return result.Image{}, missingImage(reference, err)
	}
	return result.Image{Reference: reference, Digest: record.digest(reference), Size: record.Size}, err
}

func missingImage(reference string, err error) error {
	return fmt.Errorf("image %s must be on this host, since pulling is off. Load it there, or remove no_pull from the fleet: %w", reference, err)
}

// digest is the one from the reference's repository: an image can have come from several.
func (r imageRecord) digest(reference string) string {
	repository, pinned, _ := strings.Cut(reference, "@")
	if i := strings.LastIndexAny(repository, ":/"); i >= 0 && repository[i] == ':' {
		repository = repository[:i]
	}
	for _, entry := range r.RepoDigests {
		// The engine leaves out the default registry's name.
		if from, digest, _ := strings.Cut(entry, "@"); strings.HasSuffix("/"+repository, "/"+from) {
			return cmp.Or(pinned, digest)
		}
	}
	return cmp.Or(pinned, r.ID)
}

func (p *project) build(ctx context.Context, noPull bool) error {
	names := slices.DeleteFunc(p.services(), func(name string) bool { return !p.service(name).has("build") })
	if len(names) == 0 {
		return nil
	}
	for _, name := range names {
		build := p.service(name).child("build")
		build.merge("labels", map[string]string{builtLabel: "true"})
		if !noPull {
			continue
		}
		// A build has no switch that stops it from pulling a missing base.
		build.remove("pull")
		for _, base := range baseImages(build) {
			if _, err := inspect[imageRecord](ctx, "image", base); err != nil {
				return missingImage(base, err)
			}
		}
	}
	compose, err := p.save()
	if err != nil {
		return err
	}
	if _, err := compose.with("build").run(ctx, names...); err != nil {
		return fmt.Errorf("build %s: %w", strings.Join(names, ", "), err)
	}
	return nil
}

var (
	fromLine = regexp.MustCompile(`(?im)^[ \t]*FROM[ \t]+(?:--\S+[ \t]+)*(\S+)(?:[ \t]+AS[ \t]+(\S+))?[ \t]*$`)
	argLine  = regexp.MustCompile(`(?im)^[ \t]*ARG[ \t]+(\w+)=["']?([^\s"']*)`)
)

// baseImages lists what a build's FROM lines name, where plain arguments are enough to tell.
func baseImages(build object) []string {
	data, _ := os.ReadFile(filepath.Join(build.text("context"), cmp.Or(build.text("dockerfile"), "Dockerfile"))) // the build reports this
	dockerfile := cmp.Or(build.text("dockerfile_inline"), string(data))
	defaults := map[string]string{}
	for _, arg := range slices.Backward(argLine.FindAllStringSubmatch(dockerfile, -1)) {
		defaults[arg[1]] = arg[2]
	}
	var bases []string
	stages := append(build.keys("additional_contexts"), "scratch")
	for _, from := range fromLine.FindAllStringSubmatch(dockerfile, -1) {
		base := os.Expand(from[1], func(name string) string { return cmp.Or(build.child("args").text(name), defaults[name], "$") })
		if !strings.Contains(base, "$") && !slices.Contains(stages, strings.ToLower(base)) {
			bases = append(bases, base)
		}
		stages = append(stages, strings.ToLower(from[2]))
	}
	return bases
}
