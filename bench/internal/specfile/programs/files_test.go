package programs_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const pemKey = "-----BEGIN EC PRIVATE KEY-----\nopen-sesame\n-----END EC PRIVATE KEY-----\n"

// loadBeside reads a target with these blocks in its process and its container, beside files.
// A text of "-> path" makes a link, in which DIR is the spec's folder.
func loadBeside(t *testing.T, blocks string, files map[string]string) (spec.Target, error) {
	t.Helper()
	dir := t.TempDir()
	write := func(name, text string) {
		path := filepath.Join(dir, name)
		err := os.MkdirAll(filepath.Dir(path), 0o755)
		if target, isLink := strings.CutPrefix(text, "-> "); err == nil && isLink {
			err = os.Symlink(strings.Replace(target, "DIR", dir, 1), path)
		} else if err == nil {
			err = os.WriteFile(path, []byte(text), 0o644)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for name, text := range files {
		write(name, text)
	}
	write("t.hcl", fmt.Sprintf("target \"t\" {\nprocess {\ncommand = [\"x\"]\n%[1]s\n}\ncontainer {\nimage = \"x\"\n%[1]s\n}\n}\n", blocks))
	s, err := spec.Load(filepath.Join(dir, "t.hcl"))
	if err != nil {
		return spec.Target{}, err
	}
	return s.Targets["t"], nil
}

func TestCopiesArriveByteForByte(t *testing.T) {
	const foreign = "log-format %{+Q}r ${PORT}\r\n"
	target, err := loadBeside(t, `
file "one" { copy = "./etc/main" }
file "conf/available/site" { content = "listen ${listen.port}" }
file "conf/tls.pem" { content = "" }
folder "conf" {
  copy    = "etc"
  exclude = ["private", "**/*.bak"]
}`, map[string]string{
		"etc/main": foreign, "etc/binary": "\xff\x00", "etc/accent": "e\u0301", "etc/empty": "",
		"etc/available/site": "listen 80", "etc/available/other": "edited", "etc/available/old.bak": "", "etc/.git/HEAD": "",
		"etc/enabled/relative": "-> ../available/site", "etc/enabled/absolute": "-> DIR/etc/available/site",
		"etc/enabled/original": "-> DIR/original/available/other", "original/available/other": "as shipped",
		"etc/module": "-> DIR/share/module", "etc/shared": "-> ../share", "share/module": "load",
		"etc/private/a.pem": pemKey, "etc/tls.pem": pemKey,
	})
	if err != nil {
		t.Fatal(err)
	}
	sent, err := json.Marshal(target)
	var received spec.Target
	if err != nil || json.Unmarshal(sent, &received) != nil || strings.Contains(string(sent), "open-sesame") {
		t.Fatalf("%v, or a key is in %s", err, sent)
	}
	want := map[string]string{
		"one": foreign, "conf/main": foreign, "conf/binary": "\xff\x00", "conf/accent": "e\u0301", "conf/empty": "", "conf/tls.pem": "",
		"conf/available/site": "listen 81", "conf/enabled/relative": "listen 81", "conf/enabled/absolute": "listen 81",
		"conf/available/other": "edited", "conf/enabled/original": "edited", "conf/module": "load", "conf/shared/module": "load",
	}
	scope := programs.Scope{Listen: programs.Endpoint{Host: "127.0.0.1", Port: 81}, Workdir: "/w"}
	launch, err := programs.Program(received.Process).Render(scope)
	if diff := cmp.Diff(want, launch.Files); err != nil || diff != "" {
		t.Errorf("the process: %v\n%s", err, diff)
	}
	stack, err := programs.Program(received.Container).RenderStack(scope)
	if diff := cmp.Diff(want, stack.Files); err != nil || diff != "" {
		t.Errorf("the container: %v\n%s", err, diff)
	}
}

func TestWhatCannotBeCopiedIsNamed(t *testing.T) {
	const folder = `folder "." { copy = "etc" }`
	for _, c := range []struct{ blocks, name, text, want string }{
		{folder, "etc/ssl/site.pem", pemKey, `add "ssl/site.pem" to the folder's exclude list`},
		{folder, "etc/site.p12", "\x30", "looks like a private key"},
		{folder, "etc/link", "-> nowhere", "links to nothing"},
		{folder, "etc/a/loop", "-> ..", "links to a folder above it"},
		{folder, "etc/big", strings.Repeat("x", 1<<20+1), "larger than the limit"},
		{folder, "other", "", "The folder cannot be copied"},
		{folder + "\n" + folder, "etc/a", "", "comes from two folder blocks"},
		{folder + "\nfile \"a\" { content = \"\" }", "etc/a/b", "", "both a file and a folder"},
		{`folder "../up" { copy = "etc" }`, "etc/a", "", "plain path inside workdir"},
		{`folder "a" { copy = workdir }`, "etc/a", "", "without variables"},
		{`file "a" { copy = "site.pem" }`, "site.pem", pemKey, "tls.key_file"},
		{`file "a" { copy = "etc" }`, "etc/a", "", "needs a folder block"},
		{"file \"a\" {\ncopy = \"a\"\ntemplate = \"a\"\n}", "a", "", "exactly one of template, content and copy"},
	} {
		if _, err := loadBeside(t, c.blocks, map[string]string{c.name: c.text}); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s beside %s: got %v, want %q", c.blocks, c.name, err, c.want)
		}
	}
}

func TestAnotherProgramsSequenceIsToldItsEscape(t *testing.T) {
	for line, escape := range map[string]string{
		`log-format "%{+Q}r"`: "%%{", `LogFormat "%{Referer}i"`: "%%{", "bind :${PORT}": "$${", "# ${PORT}": "$${",
		"bind :${PORT:-80}": "$${", `bind :${PORT-"80"}`: "$${", "${}": "$${", "${env.PORT}": "$${",
	} {
		for _, source := range []string{`template = "a.cfg"`, "content = <<END\n" + line + "\nEND"} {
			_, err := loadBeside(t, "file \"a\" {\n"+source+"\n}", map[string]string{"a.cfg": "global\n" + line + "\n"})
			if err == nil || !strings.Contains(err.Error(), "write "+escape) || !strings.Contains(err.Error(), `copy = "path"`) {
				t.Errorf("%s in %s: %v", line, source, err)
			}
		}
	}
	for _, line := range []string{"${listen.prot}", "%{ for o in orgins }%{ endfor }"} {
		if _, err := loadBeside(t, `file "a" { template = "a.cfg" }`, map[string]string{"a.cfg": line}); err == nil || strings.Contains(err.Error(), "meant for the program") {
			t.Errorf("%s is only misspelt: %v", line, err)
		}
	}
}
