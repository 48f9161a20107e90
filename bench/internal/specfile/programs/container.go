package programs

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/hashicorp/hcl/v2"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/files"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
)

var (
	containerBlock = blockType[stack]{"container", (*parser).stack}

	containerSettings = []string{"image", "entrypoint", "command", "env", "user", "working_dir", "hosts", "seccomp", "allow_syscalls"}
	containerSchema   = specfile.Schema{
		Optional: append([]string{"port", "open_files"}, containerSettings...),
		Single:   []string{"build", "compose", "version", "reload"},
		Named:    []string{"file", "folder", "mount", "service"},
	}
	sideSchema = specfile.Schema{
		Optional: append([]string{"after"}, containerSettings...),
		Single:   []string{"build", "health"},
		Named:    []string{"mount"},
	}
	buildSchema   = specfile.Schema{Required: []string{"context"}, Optional: []string{"dockerfile", "args"}}
	composeSchema = specfile.Schema{Required: []string{"file", "service"}, Optional: []string{"include"}}
	mountSchema   = specfile.Schema{Optional: []string{"path", "source", "volume", "engine", "read_only"}}
	healthSchema  = specfile.Schema{Required: []string{"command"}, Optional: []string{"interval", "timeout"}}

	// dockerName is fit to be a host name, and part of a container's or volume's name.
	dockerName  = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}$`)
	syscallName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
)

const dockerNameRule = "must be up to 40 lower-case letters, digits, hyphens and underscores"

// A stack is a parsed container block.
type stack struct {
	launch  process
	target  service
	sides   map[string]service
	compose *Compose
}

// A service is the parsed settings of one container.
type service struct {
	specfile.Body
	// known holds what was read with the spec: the build context, the seccomp profile and the order.
	known         Container
	build, health specfile.Body
	mounts        map[string]specfile.Body
}

// word reads a literal string. It is empty if that is absent or wrong.
func (p *parser) word(b specfile.Body, name, want string) string {
	text, ok := literal(p, b, name, want, eval.AsString)
	if ok && text == "" {
		p.Errorf(b.Expr(name).Range(), "%s must not be empty", name)
	}
	return text
}

func (p *parser) stack(b *hcl.Block) stack {
	body := p.open(b, containerSchema)
	s := stack{launch: p.process(body), target: p.service(body)}
	if problem.Count(body.Has("image"), body.Has("build"), body.Has("compose")) != 1 {
		p.Errorf(b.DefRange, "A container block needs exactly one of image, build and compose")
	}
	if body.Has("compose") {
		s.compose = p.compose(body.First("compose"), s.launch)
		if body.Has("service") {
			p.Errorf(body.First("service").DefRange, "With compose, side services belong in the compose file")
		}
	}
	s.sides = p.sides(body.Blocks("service"))
	return s
}

func (p *parser) service(body specfile.Body) service {
	s := service{Body: body, mounts: map[string]specfile.Body{}}
	s.known.After, _ = literal(p, body, "after", "a list of service names", eval.AsStrings)
	if s.Has("seccomp") && s.Has("allow_syscalls") {
		p.Errorf(s.Expr("allow_syscalls").Range(), "allow_syscalls adds to Docker's profile, which seccomp replaces: give one of them")
	} else if name := p.word(body, "seccomp", "a path"); name != "" {
		var err error
		if s.known.Seccomp, err = readSeccomp(p.bundle, name); err != nil {
			p.Errorf(s.Expr("seccomp").Range(), "seccomp %v", err)
		}
	}
	s.known.AllowSyscalls, _ = literal(p, body, "allow_syscalls", "a list of system calls", eval.AsStrings)
	for _, name := range s.known.AllowSyscalls {
		if !syscallName.MatchString(name) {
			p.Errorf(s.Expr("allow_syscalls").Range(), "allow_syscalls cannot contain %q, which is not the name of a system call", name)
		}
	}
	for _, b := range body.Blocks("build") {
		s.build = p.open(b, buildSchema)
		s.known.Build = p.build(s.build)
	}
	s.health = p.open(body.First("health"), healthSchema)
	for _, b := range body.Blocks("mount") {
		at, mount := b.Labels[0], p.open(b, mountSchema)
		switch _, taken := s.mounts[at]; {
		case !mount.Has("path") && !isMountPoint(at):
			p.Errorf(b.LabelRanges[0], `A mount is named by its absolute path in the container, such as "/data", not %q, unless it sets path`, at)
		case taken:
			p.Errorf(b.LabelRanges[0], "%q is mounted twice", at)
		case mount.Has("source") && mount.Has("volume"):
			p.Errorf(b.DefRange, "A mount can have a source or a volume, not both")
		case mount.Has("engine") && (mount.Has("source") || mount.Has("volume")):
			p.Errorf(b.DefRange, "A mount of the engine's socket cannot have a source or a volume")
		}
		s.mounts[at] = mount
	}
	return s
}

func isMountPoint(at string) bool { return path.IsAbs(at) && path.Clean(at) == at && at != "/" }

func readSeccomp(bundle files.Bundle, name string) (string, error) {
	if name == "unconfined" {
		return "", errors.New("must name a profile: a container never runs unconfined. Name the calls that it needs in allow_syscalls")
	}
	text, filename, err := bundle.Text(name)
	if err != nil {
		return "", fmt.Errorf("cannot be read: %w", err)
	}
	var profile struct {
		DefaultAction string
		Syscalls      []struct{ Action string }
	}
	if err := json.Unmarshal([]byte(text), &profile); err != nil {
		return "", fmt.Errorf("must be a profile in JSON: %s: %w", filename, err)
	}
	if profile.DefaultAction == "" {
		return "", fmt.Errorf("needs a defaultAction in %s", filename)
	}
	actions := []string{profile.DefaultAction}
	for _, rule := range profile.Syscalls {
		actions = append(actions, rule.Action)
	}
	if !slices.ContainsFunc(actions, func(a string) bool { return a != "SCMP_ACT_ALLOW" && a != "SCMP_ACT_LOG" }) {
		return "", fmt.Errorf("must refuse some system call, but %s allows all of them. bench never runs a container unconfined", filename)
	}
	return text, nil
}

func (p *parser) build(body specfile.Body) *Build {
	context := p.word(body, "context", "a path")
	build := &Build{Dockerfile: path.Clean(cmp.Or(p.word(body, "dockerfile", "a path"), "Dockerfile"))}
	if !files.IsPlainPath(build.Dockerfile) {
		p.Errorf(body.Expr("dockerfile").Range(), "dockerfile must be a path inside the context")
	} else if context != "" {
		var err error
		if build.Context, err = p.bundle.Folder(path.Clean(context), files.BuildContext(build.Dockerfile)); err != nil {
			p.Errorf(body.Expr("context").Range(), "context cannot be read: %v", err)
		} else if _, ok := build.Context[build.Dockerfile]; !ok {
			p.Errorf(body.Where, "The build context has no file %s", build.Dockerfile)
		}
	}
	return build
}

func (p *parser) compose(b *hcl.Block, launch process) *Compose {
	body := p.open(b, composeSchema)
	name := p.word(body, "file", "a path")
	roots, _ := literal(p, body, "include", "a list of paths", eval.AsStrings)
	compose := &Compose{File: path.Base(name), Service: p.word(body, "service", "a name")}
	for i, root := range roots {
		roots[i] = path.Clean(root)
		if !fs.ValidPath(roots[i]) {
			p.Errorf(body.Expr("include").Range(), "include must stay inside the compose file's folder, which %q does not", root)
			return compose
		}
	}
	if name == "" {
		return compose
	}
	var err error
	if compose.Files, err = p.bundle.Folder(path.Dir(name), files.Below(append(roots, compose.File)...)); err != nil {
		p.Errorf(b.DefRange, "compose cannot be read: %v", err)
	} else if _, ok := compose.Files[compose.File]; !ok {
		p.Errorf(b.DefRange, "container.templates has no compose file %s", compose.File)
	}
	for _, file := range slices.Sorted(maps.Keys(launch.files)) {
		if _, ok := compose.Files[file]; ok {
			p.Errorf(b.DefRange, "%q comes both with the compose file and from a file block. Keep one of them", file)
		}
	}
	return compose
}

func (p *parser) sides(blocks hcl.Blocks) map[string]service {
	sides := map[string]service{}
	for _, b := range blocks {
		name, body := b.Labels[0], p.open(b, sideSchema)
		switch _, taken := sides[name]; {
		case !dockerName.MatchString(name):
			p.Errorf(b.LabelRanges[0], "A service's name %s", dockerNameRule)
		case taken || name == TargetService:
			p.Errorf(b.LabelRanges[0], "The service name %q is taken", name)
		case body.Has("image") == body.Has("build"):
			p.Errorf(b.DefRange, "A service block needs exactly one of image and build")
		}
		sides[name] = p.service(body)
	}
	names := slices.Sorted(maps.Keys(sides))
	for _, name := range names {
		side := sides[name]
		for _, earlier := range side.known.After {
			if _, ok := sides[earlier]; !ok {
				p.Errorf(side.Expr("after").Range(), "after names no service %q. %s", earlier, problem.Choices(earlier, names))
			}
		}
	}
	if i := slices.IndexFunc(names, func(name string) bool { return awaitsItself(sides, name) }); i >= 0 {
		p.Errorf(sides[names[i]].Expr("after").Range(), "after makes %q wait for itself", names[i])
	}
	return sides
}

func awaitsItself(sides map[string]service, name string) bool {
	seen := map[string]bool{}
	for queue := slices.Clone(sides[name].known.After); len(queue) > 0; queue = queue[1:] {
		if next := queue[0]; !seen[next] {
			seen[next] = true
			queue = append(queue, sides[next].known.After...)
		}
	}
	return seen[name]
}
