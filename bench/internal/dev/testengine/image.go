//go:build linux

package testengine

import (
	"archive/tar"
	"bytes"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

// Image describes an image that holds sh, cat, sleep and more of this machine's programs, in /bin.
type Image struct {
	// Reference is its name, such as "nginx:stable" to stand in for the built-in target's.
	Reference string
	// Programs holds names to look up, or absolute paths.
	Programs []string
	// Links maps further names in /bin to the programs that they stand for.
	Links map[string]string
	// User is who it runs as; empty is root.
	User string
}

var (
	// A wrapper script in .tools/bin says where a program's libraries are.
	wrappedProgram   = regexp.MustCompile(`(?m)^exec '([^']+)'`)
	wrappedLibraries = regexp.MustCompile(`(?m)^export '(LD_LIBRARY_PATH=[^']+)'`)
	// ldd names a library before its path, and gives only the path of the loader.
	linked = regexp.MustCompile(`(?m)^\s*(?:(\S+) => )?(/.*) \(0x`)
)

// Import makes an image in the engine of Run.
func Import(t testing.TB, image Image) {
	t.Helper()
	files := map[string][]byte{
		"etc/passwd": []byte("root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/sh\n"),
		"etc/group":  []byte("root:x:0:\nnogroup:x:65534:\nnobody:x:65534:\n"),
	}
	for _, name := range append([]string{"sh", "cat", "sleep"}, image.Programs...) {
		addProgram(t, files, name)
	}
	var archive bytes.Buffer
	w := tar.NewWriter(&archive)
	must(t, w.WriteHeader(&tar.Header{Name: "tmp/", Typeflag: tar.TypeDir, Mode: 0o1777}))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		must(t, w.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(files[name]))}))
		_, err := w.Write(files[name])
		must(t, err)
	}
	for name, program := range image.Links {
		must(t, w.WriteHeader(&tar.Header{Name: "bin/" + name, Typeflag: tar.TypeSymlink, Linkname: program}))
	}
	must(t, w.Close())

	args := []string{"import", "--change", "ENV PATH=/bin LD_LIBRARY_PATH=/lib"}
	if image.User != "" {
		args = append(args, "--change", "USER "+image.User)
	}
	cmd := exec.Command("docker", append(args, "-", image.Reference)...)
	cmd.Stdin = &archive
	output(t, cmd)
}

// Derive makes an image from another's files and some of a Dockerfile's instructions, such as ENV or ENTRYPOINT.
func Derive(t testing.TB, base, reference string, instructions ...string) {
	t.Helper()
	args := []string{"commit", "--change", "CMD []"}
	for _, instruction := range instructions {
		args = append(args, "--change", instruction)
	}
	container := Docker(t, "create", "--network", "none", base, "sh")
	Docker(t, append(args, container, reference)...)
	Docker(t, "rm", container)
}

func addProgram(t testing.TB, files map[string][]byte, name string) {
	t.Helper()
	read := func(path string) []byte {
		data, err := os.ReadFile(path)
		must(t, err)
		return data
	}
	path, env := name, os.Environ()
	if !filepath.IsAbs(name) {
		path = testparts.Program(t, name)
	}
	if script := read(path); bytes.HasPrefix(script, []byte("#!")) {
		program := wrappedProgram.FindSubmatch(script)
		if program == nil {
			t.Fatalf("%s is a script, not a program", path)
		}
		path = string(program[1])
		if libraries := wrappedLibraries.FindSubmatch(script); libraries != nil {
			env = append(env, string(libraries[1]))
		}
	}
	path, err := filepath.EvalSymlinks(path)
	must(t, err)
	files["bin/"+filepath.Base(name)] = read(path)

	ldd := exec.Command("ldd", path)
	ldd.Env = env
	libraries, _ := ldd.Output() // it fails for a static program
	for _, match := range linked.FindAllStringSubmatch(string(libraries), -1) {
		place := "lib/" + match[1]
		if match[1] == "" {
			place = strings.TrimPrefix(match[2], "/")
		}
		files[place] = read(match[2])
	}
}
