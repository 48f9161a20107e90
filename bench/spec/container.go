package spec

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
)

var (
	containerForm = form[stack]{"container", parseStack}

	containerSettings = []string{"image", "entrypoint", "command", "env", "user", "working_dir", "hosts", "seccomp", "allow_syscalls"}
	containerSchema   = schema{
		optional: append([]string{"port"}, containerSettings...),
		single:   []string{"build", "compose", "version"},
		named:    []string{"file", "mount", "service"},
	}
	sideSchema = schema{
		optional: append([]string{"after"}, containerSettings...),
		single:   []string{"build", "health"},
		named:    []string{"mount"},
	}
	buildSchema   = schema{required: []string{"context"}, optional: []string{"dockerfile", "args"}}
	composeSchema = schema{required: []string{"file", "service"}, optional: []string{"include"}}
	mountSchema   = schema{optional: []string{"path", "source", "volume", "engine", "read_only"}}
	healthSchema  = schema{required: []string{"command"}, optional: []string{"interval", "timeout"}}

	// dockerName is fit to be a host name, and part of a container's or volume's name.
	dockerName  = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,39}$`)
	syscallName = regexp.MustCompile(`^[a-z_][a-z0-9_]*$`)
)

const dockerNameRule = "must be up to 40 lower-case letters, digits, hyphens and underscores"

// settings is a block's unevaluated attributes.
type settings hcl.Attributes

func (s settings) expr(name string) hcl.Expression {
	if attr := s[name]; attr != nil {
		return attr.Expr
	}
	return nil
}

// A stack is a parsed container block.
type stack struct {
	launch  process
	target  service
	sides   map[string]service
	compose *Compose
	// all holds the expressions of every nested block.
	all []hcl.Expression
}

// A service is the parsed settings of one container.
type service struct {
	settings
	// known holds what was read with the spec: the build context, the seccomp profile and the order.
	known     Container
	buildArgs hcl.Expression
	mounts    map[string]settings
	health    settings // nil without a check
}

// A stackParser gathers the problems and expressions of a container block.
type stackParser struct {
	carried luggage
	budget  *budget
	diags   hcl.Diagnostics
	all     []hcl.Expression
}

func (p *stackParser) refuse(where hcl.Range, format string, args ...any) {
	p.diags = append(p.diags, errorAt(where, format, args...))
}

func (p *stackParser) open(b *hcl.Block, s schema) *hcl.BodyContent {
	content, diags := s.content(b)
	p.diags = append(p.diags, diags...)
	for name, attr := range content.Attributes {
		// The others are literals, which have a message of their own.
		if !slices.Contains([]string{"seccomp", "allow_syscalls", "after", "context", "dockerfile", "file", "service", "include"}, name) {
			p.all = append(p.all, attr.Expr)
		}
	}
	return content
}

// word reads a literal string. It is empty if that is absent or wrong.
func (p *stackParser) word(content *hcl.BodyContent, name, want string) string {
	expr := expression(content, name)
	text, diags := literal(p.budget, name, expr, want+" in quotes", asString)
	if p.diags = append(p.diags, diags...); expr != nil && text == "" && !diags.HasErrors() {
		p.refuse(expr.Range(), "%s must not be empty", name)
	}
	return text
}

func (p *stackParser) words(content *hcl.BodyContent, name, want string) []string {
	texts, diags := literal(p.budget, name, expression(content, name), "a list of "+want+" in quotes", asStrings)
	p.diags = append(p.diags, diags...)
	return texts
}

func parseStack(b *hcl.Block, carried luggage, budget *budget) (stack, hcl.Diagnostics) {
	p := &stackParser{carried: carried, budget: budget}
	content := p.open(b, containerSchema)
	launch, diags := parseLaunch(content, carried, budget)
	s := stack{launch: launch, target: p.service(content)}
	composes, sides := content.Blocks.OfType("compose"), content.Blocks.OfType("service")
	if imageSources(content) != 1 {
		p.refuse(b.DefRange, "A container block needs exactly one of image, build and compose")
	}
	if len(composes) > 0 {
		s.compose = p.compose(composes[0], launch)
		if len(sides) > 0 {
			p.refuse(sides[0].DefRange, "With compose, side services belong in the compose file")
		}
	}
	s.sides = p.sides(sides)
	s.all = p.all
	return s, append(p.diags, diags...)
}

func imageSources(content *hcl.BodyContent) int {
	n := min(len(content.Blocks.OfType("build")), 1) + min(len(content.Blocks.OfType("compose")), 1)
	if content.Attributes["image"] != nil {
		n++
	}
	return n
}

func (p *stackParser) service(content *hcl.BodyContent) service {
	s := service{settings: settings(content.Attributes), mounts: map[string]settings{}}
	s.known.After = p.words(content, "after", "service names")
	if s.expr("seccomp") != nil && s.expr("allow_syscalls") != nil {
		p.refuse(s.expr("allow_syscalls").Range(), "allow_syscalls adds to Docker's profile, which seccomp replaces: give one of them")
	} else if name := p.word(content, "seccomp", "a path"); name != "" {
		var err error
		if s.known.Seccomp, err = readSeccomp(p.carried, name); err != nil {
			p.refuse(s.expr("seccomp").Range(), "seccomp %v", err)
		}
	}
	s.known.AllowSyscalls = p.words(content, "allow_syscalls", "system calls")
	for _, name := range s.known.AllowSyscalls {
		if !syscallName.MatchString(name) {
			p.refuse(s.expr("allow_syscalls").Range(), "allow_syscalls cannot hold %q, which is not the name of a system call", name)
		}
	}
	for _, b := range content.Blocks.OfType("build") {
		s.known.Build, s.buildArgs = p.build(b)
	}
	for _, b := range content.Blocks.OfType("health") {
		s.health = settings(p.open(b, healthSchema).Attributes)
	}
	for _, b := range content.Blocks.OfType("mount") {
		at, mount := b.Labels[0], settings(p.open(b, mountSchema).Attributes)
		switch _, taken := s.mounts[at]; {
		case mount["path"] == nil && !isMountPoint(at):
			p.refuse(b.LabelRanges[0], `A mount is named by its absolute path in the container, such as "/data", not %q, unless it sets path`, at)
		case taken:
			p.refuse(b.LabelRanges[0], "%q is mounted twice", at)
		case mount["source"] != nil && mount["volume"] != nil:
			p.refuse(b.DefRange, "A mount has a source or a volume, not both")
		case mount["engine"] != nil && (mount["source"] != nil || mount["volume"] != nil):
			p.refuse(b.DefRange, "A mount of the engine's socket has neither a source nor a volume")
		}
		s.mounts[at] = mount
	}
	return s
}

func isMountPoint(at string) bool { return path.IsAbs(at) && path.Clean(at) == at && at != "/" }

func readSeccomp(carried luggage, name string) (string, error) {
	if name == "unconfined" {
		return "", errors.New("must name a profile: a container never runs unconfined. Name the calls that it needs in allow_syscalls")
	}
	text, filename, err := carried.text(name)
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
		return "", fmt.Errorf("must refuse some call, which %s does not: a container never runs unconfined", filename)
	}
	return text, nil
}

func (p *stackParser) build(b *hcl.Block) (*Build, hcl.Expression) {
	content := p.open(b, buildSchema)
	context := p.word(content, "context", "a path")
	build := &Build{Dockerfile: path.Clean(cmp.Or(p.word(content, "dockerfile", "a path"), "Dockerfile"))}
	if !isPlainPath(build.Dockerfile) {
		p.refuse(expression(content, "dockerfile").Range(), "dockerfile must be a path inside the context")
	} else if context != "" {
		var err error
		if build.Context, err = p.carried.folder(path.Clean(context), buildContext(build.Dockerfile)); err != nil {
			p.refuse(expression(content, "context").Range(), "context cannot be read: %v", err)
		} else if _, ok := build.Context[build.Dockerfile]; !ok {
			p.refuse(b.DefRange, "The program holds no %s", build.Dockerfile)
		}
	}
	return build, expression(content, "args")
}

func (p *stackParser) compose(b *hcl.Block, launch process) *Compose {
	content := p.open(b, composeSchema)
	name, roots := p.word(content, "file", "a path"), p.words(content, "include", "paths")
	compose := &Compose{File: path.Base(name), Service: p.word(content, "service", "a name")}
	for i, root := range roots {
		if roots[i] = path.Clean(root); !fs.ValidPath(roots[i]) {
			p.refuse(expression(content, "include").Range(), "include must stay inside the compose file's folder, which %q does not", root)
			return compose
		}
	}
	if name == "" {
		return compose
	}
	var err error
	if compose.Files, err = p.carried.folder(path.Dir(name), filesAt(append(roots, compose.File)...)); err != nil {
		p.refuse(b.DefRange, "compose cannot be read: %v", err)
	} else if _, ok := compose.Files[compose.File]; !ok {
		p.refuse(b.DefRange, "The program holds no %s", compose.File)
	}
	for _, file := range slices.Sorted(maps.Keys(launch.files)) {
		if _, ok := compose.Files[file]; ok {
			p.refuse(b.DefRange, "%q comes both with the compose file and from a file block", file)
		}
	}
	return compose
}

func (p *stackParser) sides(blocks hcl.Blocks) map[string]service {
	sides := map[string]service{}
	for _, b := range blocks {
		name, content := b.Labels[0], p.open(b, sideSchema)
		switch _, taken := sides[name]; {
		case !dockerName.MatchString(name):
			p.refuse(b.LabelRanges[0], "A service's name %s", dockerNameRule)
		case taken || name == TargetService:
			p.refuse(b.LabelRanges[0], "The service name %q is taken", name)
		case imageSources(content) != 1:
			p.refuse(b.DefRange, "A service block needs exactly one of image and build")
		}
		sides[name] = p.service(content)
	}
	names := slices.Sorted(maps.Keys(sides))
	for _, name := range names {
		side := sides[name]
		for _, earlier := range side.known.After {
			if _, ok := sides[earlier]; !ok {
				p.refuse(side.expr("after").Range(), "after names no service %q. %s", earlier, choices(earlier, names))
			}
		}
	}
	if i := slices.IndexFunc(names, func(name string) bool { return awaitsItself(sides, name) }); i >= 0 {
		p.refuse(sides[names[i]].expr("after").Range(), "after makes %q wait for itself", names[i])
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
