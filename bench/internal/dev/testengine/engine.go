//go:build linux

// Package testengine gives a test a real Docker engine of its own, and images
// made from this machine's programs. It works only on Linux, as root. Of bench
// it imports only testparts.
//
// The test runs again in new network, PID and mount namespaces, and starts
// dockerd there. So the engine reaches no registry, touches none of the
// machine's networks, and ends with the test, taking its mounts and files along.
package testengine

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
)

const (
	// cgroupVariable holds the name of the containers' parent cgroup, and marks the inner run.
	cgroupVariable = "BENCH_TEST_ENGINE_CGROUP"
	// root is on a file system that only the inner run sees.
	root = "/run/engine"
	// pluginFolder is made, empty, by the containerd that dockerd starts.
	pluginFolder = "/opt/containerd"
	startTimeout = time.Minute
)

// Run calls body where DOCKER_HOST names a fresh engine, docker and Compose are
// on PATH, and the only network is loopback. Call it first thing in a test, once:
// whatever comes before it happens twice. Subtests of body share the engine.
func Run(t *testing.T, body func(t *testing.T)) {
	t.Helper()
	run(t, "none", body)
}

// RunBridged is Run with a default bridge, which leads nowhere. Through it, a
// container on a network of its own reaches a server of the test's.
func RunBridged(t *testing.T, body func(t *testing.T)) {
	t.Helper()
	run(t, "", body)
}

func run(t *testing.T, bridge string, body func(t *testing.T)) {
	t.Helper()
	testparts.Root(t)
	programs := map[string]string{}
	for _, name := range []string{"dockerd", "docker", "docker-compose"} {
		programs[name] = testparts.Program(t, name)
	}
	parent := os.Getenv(cgroupVariable)
	if parent == "" {
		runAgain(t)
		return
	}
	must(t, isolate())
	must(t, os.MkdirAll(root+"/bin", 0o755))
	for name, path := range programs {
		must(t, os.Symlink(path, filepath.Join(root, "bin", name)))
	}
	t.Setenv("PATH", root+"/bin:"+os.Getenv("PATH"))
	t.Setenv("DOCKER_HOST", "unix://"+root+"/docker.sock")
	t.Setenv("DOCKER_CONFIG", root+"/client")
	for _, name := range []string{"DOCKER_CONTEXT", "DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH"} {
		t.Setenv(name, "")
	}
	startEngine(t, programs["dockerd"], parent, bridge)
	body(t)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// runAgain runs this one test in new namespaces, and takes on its outcome.
func runAgain(t *testing.T) {
	t.Helper()
	self, err := os.Executable()
	must(t, err)
	steps := strings.Split(t.Name(), "/")
	for i, step := range steps {
		steps[i] = "^" + regexp.QuoteMeta(step) + "$"
	}
	// The shell stays as the namespace's first process, which must reap orphans.
	cmd := exec.Command("sh", "-c", `"$@"; exit $?`, "sh", self, "-test.v", "-test.run="+strings.Join(steps, "/"))
	if deadline, ok := t.Deadline(); ok {
		cmd.Args = append(cmd.Args, "-test.timeout="+(time.Until(deadline)*9/10).String())
	}
	parent := "bench-test-" + rand.Text()
	cmd.Env = append(os.Environ(), cgroupVariable+"="+parent, "TMPDIR="+privateTempDir(t))
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:   syscall.CLONE_NEWNET | syscall.CLONE_NEWPID,
		Unshareflags: syscall.CLONE_NEWNS, // which also makes every mount private
		Pdeathsig:    syscall.SIGKILL,
	}
	if _, err := os.Stat(pluginFolder); errors.Is(err, fs.ErrNotExist) {
		defer func() {
			for _, dir := range []string{"bin", "lib", ""} {
				_ = syscall.Rmdir(filepath.Join(pluginFolder, dir)) // another test's engine may have been first
			}
		}()
	}
	// The parent-death signal follows the thread that started the child.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	output, err := cmd.CombinedOutput()
	if err := removeCgroups(parent); err != nil {
		t.Error(err)
	}
	switch {
	case errors.Is(err, syscall.EPERM) && os.Getenv("CI") == "":
		t.Skipf("this test needs namespaces of its own: %v", err)
	case err != nil:
		t.Fatalf("with a private engine: %v\n%s", err, output)
	case bytes.Contains(output, []byte("--- SKIP: "+t.Name()+" ")):
		t.Skipf("with a private engine:\n%s", output)
	case !bytes.Contains(output, []byte("--- PASS: "+t.Name()+" ")):
		t.Fatalf("the test did not run with a private engine:\n%s", output)
	}
	t.Logf("with a private engine:\n%s", output)
}

// privateTempDir hides the inner run's workdirs from the agents of other tests,
// which would clear a dead one's folder and could not reach its containers.
func privateTempDir(t *testing.T) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "engine-") // t.TempDir is closed to other users
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	must(t, os.Chmod(dir, 0o777|os.ModeSticky))
	return dir
}

// removeCgroups removes the empty groups of that name, which the engine leaves in every hierarchy.
func removeCgroups(name string) error {
	var dirs []string
	_ = filepath.WalkDir("/sys/fs/cgroup", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && strings.Contains(path, name) {
			dirs = append(dirs, path)
		}
		return nil // the groups of others come and go
	})
	var errs []error
	for _, dir := range slices.Backward(dirs) {
		errs = append(errs, os.Remove(dir))
	}
	return errors.Join(errs...)
}

// isolate sets up the new namespaces. An empty /run hides the machine's own engine.
func isolate() error {
	if os.Getppid() != 1 {
		return errors.New(cgroupVariable + " is set outside a test's own namespaces")
	}
	if err := unix.Mount("proc", "/proc", "proc", 0, ""); err != nil {
		return os.NewSyscallError("mount /proc", err)
	}
	if err := unix.Mount("tmpfs", "/run", "tmpfs", 0, "mode=755"); err != nil {
		return os.NewSyscallError("mount /run", err)
	}
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return os.NewSyscallError("socket", err)
	}
	defer unix.Close(fd)
	loopback, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	loopback.SetUint16(unix.IFF_UP)
	return os.NewSyscallError("raise loopback", unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, loopback))
}

// startEngine leaves stopping its children to the end of the PID namespace.
func startEngine(t *testing.T, dockerd, parent, bridge string) {
	t.Helper()
	config := map[string]any{
		"hosts": []string{os.Getenv("DOCKER_HOST")}, "data-root": root + "/data", "exec-root": root + "/exec", "pidfile": root + "/pid",
		"bridge": bridge, "iptables": false, "ip6tables": false, "ip-forward": false, "ip-masq": false,
		// A relative parent is below this process's own cgroup.
		"cgroup-parent": parent, "exec-opts": []string{"native.cgroupdriver=cgroupfs"},
	}
	if version, _ := exec.Command(dockerd, "--version").Output(); bytes.Contains(version, []byte("version 20.")) {
		config["deprecated-key-path"] = root + "/key.json" // or it writes to /etc
	}
	data, err := json.Marshal(config)
	must(t, err)
	must(t, os.WriteFile(root+"/daemon.json", data, 0o600))
	log, err := os.Create(root + "/log")
	must(t, err)
	defer log.Close()

	cmd := exec.CommandContext(t.Context(), dockerd, "--config-file", root+"/daemon.json")
	cmd.Env, cmd.Stdout, cmd.Stderr = []string{"PATH=" + os.Getenv("PATH") + ":/usr/sbin:/sbin"}, log, log
	must(t, cmd.Start())
	exited := make(chan error, 1)
	var waiting sync.WaitGroup
	waiting.Go(func() { exited <- cmd.Wait() })
	t.Cleanup(waiting.Wait)
	for deadline := time.After(startTimeout); exec.Command("docker", "version").Run() != nil; {
		select {
		case <-time.After(100 * time.Millisecond):
			continue
		case err = <-exited:
		case <-deadline:
			err = os.ErrDeadlineExceeded
		}
		said, _ := os.ReadFile(log.Name())
		t.Fatalf("dockerd did not start: %v\n%s", err, said)
	}
}

// Docker runs a docker command, and returns its trimmed standard output.
func Docker(t testing.TB, args ...string) string {
	t.Helper()
	return output(t, exec.Command("docker", args...))
}

func output(t testing.TB, cmd *exec.Cmd) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// Leftovers names the engine's containers, networks and volumes. A fresh one has none.
func Leftovers(t testing.TB) []string {
	t.Helper()
	return slices.Concat(
		strings.Fields(Docker(t, "container", "ls", "--all", "--format", "container:{{.Names}}")),
		strings.Fields(Docker(t, "network", "ls", "--filter", "type=custom", "--format", "network:{{.Name}}")),
		strings.Fields(Docker(t, "volume", "ls", "--format", "volume:{{.Name}}")),
	)
}
