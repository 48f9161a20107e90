//go:build linux

package container

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/profiles/seccomp"
	"github.com/opencontainers/runtime-spec/specs-go"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	// privateFolder, in the workdir, holds what the engine reads and other users must not.
	privateFolder = ".bench"
	builtName     = "bench-built"
)

// A project is a rendered stack, with its files on disk and its Compose model.
type project struct {
	programs.Stack
	name    string
	workdir string
	compose tool
	model   object
	// target is the name of the measured service.
	target string
}

func newProject(ctx context.Context, program spec.Program, scope programs.Scope) (*project, error) {
	stack, err := programs.Program(program).RenderStack(scope)
	if err != nil {
		return nil, err
	}
	compose, _, err := findCompose(ctx)
	if err != nil {
		return nil, err
	}
	p := &project{Stack: stack, name: fmt.Sprintf("bench-%016x", rand.Uint64()), workdir: scope.Workdir, model: object{}, target: programs.TargetService}
	p.compose = compose.with("--ansi", "never", "--project-name", p.name, "--project-directory", p.workdir)
	if err := os.MkdirAll(p.private(), 0o700); err != nil {
		return nil, err
	}
	if err := writeFiles(p.workdir, stack.Files); err != nil {
		return nil, err
	}
	for name, mode := range stack.Modes {
		if err := os.Chmod(filepath.Join(p.workdir, name), mode); err != nil {
			return nil, err
		}
	}
	if stack.Compose != nil {
		if err := p.adopt(ctx); err != nil {
			return nil, err
		}
	}
	for name, side := range stack.Sides {
		if err := p.declare(ctx, name, side); err != nil {
			return nil, err
		}
	}
	target := stack.Target
	target.After = slices.Sorted(maps.Keys(stack.Sides))
	return p, p.declare(ctx, p.target, target)
}

func (p *project) private(names ...string) string {
	return filepath.Join(p.workdir, privateFolder, filepath.Join(names...))
}

func (p *project) services() []string { return p.model.keys("services") }

func (p *project) service(name string) object { return p.model.child("services").child(name) }

// save writes the model, and returns Compose set to read it.
func (p *project) save() (tool, error) {
	data, err := json.MarshalIndent(p.model, "", "  ")
	if err != nil {
		return tool{}, err
	}
	path := p.private("compose.json")
	return p.compose.with("--file", path), os.WriteFile(path, data, 0o600)
}

// declare puts a container's settings in the model, over any from a compose file.
func (p *project) declare(ctx context.Context, name string, c programs.Container) error {
	service := p.service(name)
	service.setText("image", c.Image)
	service.setText("user", c.User)
	service.setText("working_dir", c.WorkingDir)
	service.setTexts("entrypoint", c.Entrypoint)
	service.setTexts("command", c.Command)
	service.merge("environment", c.Env)
	p.mount(service, programs.Mount{Path: p.workdir, Source: p.workdir})
	for _, mount := range c.Mounts {
		if mount.Engine {
			var err error
			if mount.Source, err = engineSocket(ctx); err != nil {
				return err
			}
		}
		p.mount(service, mount)
	}
	addHosts(ctx, service, c.Hosts)
	if h := c.Health; h != nil {
		check := service.child("healthcheck")
		check.setTexts("test", append([]string{"CMD"}, h.Command...))
		check["interval"], check["timeout"], check["retries"] = h.Interval.String(), h.Timeout.String(), max(int(h.Timeout/h.Interval), 1)
	}
	for _, earlier := range c.After {
		condition := "service_started"
		if p.Sides[earlier].Health != nil {
			condition = "service_healthy"
		}
		service.child("depends_on").child(earlier)["condition"] = condition
	}
	if profile, err := seccompProfile(c); err != nil {
		return err
	} else if profile != "" {
		path := p.private("seccomp", name+".json")
		if err := writeFile(path, profile); err != nil {
			return err
		}
		service["security_opt"] = append(slices.DeleteFunc(service.list("security_opt"), isSeccomp), escape("seccomp="+path))
	}
	if c.Build == nil {
		return nil
	}
	context, build := p.private("build", name), service.child("build")
	build.setText("context", context)
	build.setText("dockerfile", c.Build.Dockerfile)
	build.merge("args", c.Build.Args)
	service.setText("image", builtTag(c.Build.Context, c.Build.Dockerfile, c.Build.Args))
	return writeFiles(context, c.Build.Context)
}

func isSeccomp(option any) bool { return strings.HasPrefix(fmt.Sprint(option), "seccomp") }

// mount replaces whatever the service has at that path.
func (p *project) mount(service object, m programs.Mount) {
	entry := object{"type": "volume", "read_only": m.ReadOnly}
	entry.setText("target", m.Path)
	switch {
	case m.Volume != "":
		entry.setText("source", m.Volume)
		p.model.child("volumes").child(m.Volume)
	case m.Source != "":
		entry["type"] = "bind"
		if !filepath.IsAbs(m.Source) {
			m.Source = filepath.Join(p.workdir, m.Source)
		}
		entry.setText("source", m.Source)
	}
	others := slices.DeleteFunc(service.list("volumes"), func(item any) bool {
		other, _ := item.(map[string]any)
		return object(other).text("target") == m.Path
	})
	service["volumes"] = append(others, map[string]any(entry))
}

// builtTag names an image after what it is built from, so that Start finds what Prepare made.
func builtTag(inputs ...any) string {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q", inputs) // maps print in the order of their keys
	return fmt.Sprintf("%s:%.12x", builtName, hash.Sum(nil))
}

func writeFiles(dir string, texts map[string]string) error {
	for name, text := range texts {
		if err := writeFile(filepath.Join(dir, name), text); err != nil {
			return err
		}
	}
	return nil
}

// writeFile makes a file that any user of a container can read, whatever the
// umask. Unless the spec gives a mode, a script is known by its first line.
func writeFile(path, text string) error {
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	mode := os.FileMode(0o644)
	if strings.HasPrefix(text, "#!") {
		mode = 0o755
	}
	if err := os.WriteFile(path, []byte(text), mode); err != nil {
		return err
	}
	return os.Chmod(path, mode)
}

func makeFolder(dir string) error {
	if _, err := os.Stat(dir); !os.IsNotExist(err) {
		return err
	}
	if err := makeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	return os.Chmod(dir, 0o755)
}

// seccompProfile is empty if the engine's own profile serves. An engine
// neither shows that profile nor adds to it, so additions start from Docker's published one.
func seccompProfile(c programs.Container) (string, error) {
	if len(c.AllowSyscalls) == 0 {
		return c.Seccomp, nil
	}
	profile := seccomp.DefaultProfile()
	profile.Syscalls = append(profile.Syscalls, &seccomp.Syscall{
		LinuxSyscall: specs.LinuxSyscall{Names: c.AllowSyscalls, Action: specs.ActAllow},
	})
	text, err := json.Marshal(profile)
	return string(text), err
}
