package spec_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const strictProfile = `{"defaultAction": "SCMP_ACT_ERRNO"}`

// containerWith is a target "t" whose container block has settings from line 3 on.
func containerWith(settings string) string {
	return "target \"t\" {\ncontainer {\n" + settings + "\n}\n}"
}

// loadAndRender loads a target, and renders it once its files are gone.
func loadAndRender(t *testing.T, texts files) (spec.Program, programs.Stack) {
	t.Helper()
	dir := writeFiles(t, t.TempDir(), texts)
	target := load(t, dir).Targets["t"]
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	if err := target.Validate(); err != nil {
		t.Fatal(err)
	}
	stack, err := programs.Program(target.Container).RenderStack(fullScope())
	if err != nil {
		t.Fatal(err)
	}
	return target.Container, stack
}

func TestEveryContainerSetting(t *testing.T) {
	program, stack := loadAndRender(t, files{
		"a.hcl": containerWith(`
			build {
			  context    = "./app/"
			  dockerfile = "ci/Recipe"
			  args       = { CPUS = limits.cpus }
			}
			entrypoint  = []
			command     = ["serve", listen.address]
			env         = { A = "$b" }
			user        = 1000
			working_dir = workdir
			seccomp     = "strict.json"
			port        = tls == null ? 80 : 443
			mount "/etc/a" {
			  source    = "a"
			  read_only = true
			}
			mount "/data" { volume = "data" }
			file "a" { content = origins[0].address }
			version {
			  command = ["app", "-v"]
			  pattern = "v(.+)"
			}
			service "db" {
			  image = "db:1"
			  health {
			    command = ["ping"]
			    timeout = "2m"
			  }
			}
			service "cache" {
			  image = "cache"
			  after = ["db"]
			}`),
		"strict.json":       strictProfile,
		"app/ci/Recipe":     "FROM scratch",
		"app/src/main.rs":   "${not a template}",
		"app/.dockerignore": "*.env\nci\ntarget\n!kept.env",
		"app/kept.env":      "",
		"app/secret.env":    "",
		"app/target/app":    "\x00",
		"app/.git/index":    "\x00",
	})
	equal(t, stack, programs.Stack{
		Target: programs.Container{
			Build: &programs.Build{Dockerfile: "ci/Recipe", Args: map[string]string{"CPUS": "0.1"}, Context: files{
				"ci/Recipe": "FROM scratch", "src/main.rs": "${not a template}", "kept.env": "", ".dockerignore": "*.env\nci\ntarget\n!kept.env",
			}},
			Entrypoint: []string{}, Command: []string{"serve", "[::1]:80"}, Env: map[string]string{"A": "$b"},
			User: "1000", WorkingDir: "/w d", Seccomp: strictProfile,
			Mounts: []programs.Mount{{Path: "/data", Volume: "data"}, {Path: "/etc/a", Source: "a", ReadOnly: true}},
		},
		Sides: map[string]programs.Container{
			"db":    {Image: "db:1", Health: &programs.Health{Command: []string{"ping"}, Interval: time.Second, Timeout: 2 * time.Minute}},
			"cache": {Image: "cache", After: []string{"db"}},
		},
		Port: 443, Files: files{"a": "127.0.0.1:81"}, VersionCommand: []string{"app", "-v"}, VersionPattern: "v(.+)",
	})
	equal(t, slices.Sorted(maps.Keys(program.Templates)), []string{"app//.dockerignore", "app//ci/Recipe", "app//kept.env", "app//src/main.rs", "strict.json"})
}

func TestComposeFileFromJSON(t *testing.T) {
	_, stack := loadAndRender(t, files{
		"a.hcl.json":  `{"target": {"t": {"container": {"compose": {"file": "compose.yml", "service": "web", "include": ["conf/"]}}}}}`,
		"compose.yml": "image: ${IMAGE}",
		"conf/a":      "a",
		".env":        "not included",
	})
	equal(t, stack, programs.Stack{Compose: &programs.Compose{File: "compose.yml", Service: "web", Files: files{"compose.yml": "image: ${IMAGE}", "conf/a": "a"}}})
}

func TestOneContainerMistakeGivesOneMessage(t *testing.T) {
	image := func(settings string) string { return containerWith(settings + "\nimage = \"i\"") }
	side := func(name, settings string) string {
		return fmt.Sprintf("service %q {\n%s\nimage = \"i\"\n}\n", name, settings)
	}
	build := func(settings string) string { return containerWith("build {\n" + settings + "\n}") }
	compose := func(settings string) string { return "compose {\n" + settings + "\nservice = \"s\"\n}\n" }
	beside := files{
		"c.yml": "services:", "open.json": `{"defaultAction": "SCMP_ACT_ALLOW"}`,
		"app/Dockerfile": "", "binary/Dockerfile": "", "binary/app": "\x00",
	}
	wantOneMessageEach(t, beside, []mistake{
		{text: containerWith(""), line: "2", want: "exactly one of image, build and compose"},
		{text: image(`build { context = "app" }`), line: "2", want: "exactly one of"},
		{text: "target \"t\" {\nkind = \"direct\"\ncontainer { image = \"i\" }\n}", line: "3", want: "not allowed in a direct target"},
		{text: containerWith(`image = "-v"`), line: "3", want: "must be a reference"},
		{text: containerWith(`image = "i:${listen.port}"`), line: "3", want: "only profile, limits and vars"},
		{text: image(`comand = []`), line: "3", want: `Did you mean "command"?`},
		{text: image(`command = "x -y"`), line: "3", want: "must be a list"},
		{text: image(`entrypoint = [listen.prt]`), line: "3", want: `Did you mean "port"?`},
		{text: image(`port = 70000`), line: "3", want: "from 1 to 65535"},
		{text: image(`working_dir = "a"`), line: "3", want: "absolute path"},
		{text: image(`seccomp = "unconfined"`), line: "3", want: "never runs unconfined"},
		{text: image(`allow_syscalls = ["io uring"]`), line: "3", want: "not the name of a system call"},
		{text: image("allow_syscalls = [\"bpf\"]\nseccomp = \"open.json\""), line: "3", want: "give one of them"},
		{text: image(`seccomp = "open.json"`), line: "3", want: "must refuse some system call"},
		{text: image(`seccomp = "c.yml"`), line: "3", want: "in JSON"},
		{text: image(`seccomp = workdir`), line: "3", want: "without variables"},
		{text: image(`mount "data" {}`), line: "3", want: "absolute path in the container"},
		{text: image("mount \"/a\" {}\nmount \"/a\" {}"), line: "4", want: "mounted twice"},
		{text: image(`mount "/a" { source = "../a" }`), line: "3", want: "inside workdir"},
		{text: image("mount \"/a\" {\nsource = \"a\"\nvolume = \"a\"\n}"), line: "3", want: "not both"},
		{text: image(`service "a" {}`), line: "3", want: "exactly one of image and build"},
		{text: image(side("A b", "")), line: "3", want: "lower-case"},
		{text: image(side("target", "")), line: "3", want: "is taken"},
		{text: image(side("cache", `after = ["dv"]`) + side("db", "")), line: "4", want: `Did you mean "db"?`},
		{text: image(side("a", `after = ["b"]`) + side("b", `after = ["a"]`)), line: "4", want: "wait for itself"},
		{text: image(side("a", `health {}`)), line: "4", want: `needs a value for "command"`},
		{text: image(side("a", "health {\ninterval = \"0s\"\ncommand = [\"x\"]\n}")), line: "5", want: "from 10ms"},
		{text: build(`context = "absent"`), line: "4", want: "cannot be read"},
		{text: build(`context = "binary"`), line: "4", want: "not UTF-8"},
		{text: build("dockerfile = \"../D\"\ncontext = \"app\""), line: "4", want: "inside the context"},
		{text: build("args = { A = workdir }\ncontext = \"app\""), line: "4", want: "args cannot use workdir"},
		{text: containerWith(compose(`file = "absent.yml"`)), line: "3", want: "cannot be read"},
		{text: containerWith(compose("include = [\"../x\"]\nfile = \"c.yml\"")), line: "4", want: "must stay inside"},
		{text: containerWith(compose(`file = "c.yml"`) + `file "c.yml" { content = "" }`), line: "3", want: "comes both"},
		{text: containerWith(side("a", "") + compose(`file = "c.yml"`)), line: "3", want: "belong in the compose file"},
	})
}

func TestContextLimits(t *testing.T) {
	texts := files{"a.hcl": containerWith(`build { context = "app" }`), "app/Dockerfile": ""}
	for i := range 5 {
		texts[fmt.Sprint("app/", i)] = strings.Repeat("x", 1<<20)
	}
	dir := writeFiles(t, t.TempDir(), texts)
	_, err := spec.LoadQuickly(dir)
	wantError(t, err, "a.hcl:3", "1000 files and 4.0 MiB")

	if err := os.Symlink("../a.hcl", filepath.Join(dir, "app", "link")); err != nil {
		t.Skip(err)
	}
	_, err = spec.LoadQuickly(dir)
	wantError(t, err, "link is a link")
}

func TestValidateContainer(t *testing.T) {
	target := load(t).Targets["nginx"]
	target.Container.Templates = nil
	wantError(t, target.Validate(), `target "nginx": container.source, line`, "holds no template")

	target.Container.Source = `container {
	  build { context = "app" }
	}`
	wantError(t, target.Validate(), "has no file Dockerfile")

	_, err := programs.Program(target.Process).RenderStack(fullScope())
	wantError(t, err, "of the form container { ... }")
}
