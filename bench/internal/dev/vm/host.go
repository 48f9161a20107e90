package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

const (
	// stateDir holds the image, and the checkout's disk and the console's log of the last boot.
	stateDir = ".tools/vm"
	// builtDir is where `make test-vm` puts the programs that it builds for the guest.
	builtDir = stateDir + "/bin"
)

func runHost(ctx context.Context, out io.Writer, chosen []job) error {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		return errors.New("this test needs Linux on amd64, since the guest runs this machine's Terraform")
	}
	lock := flock.New(filepath.Join(stateDir, "lock"))
	if locked, err := lock.TryLock(); err != nil {
		return fmt.Errorf("%w; start this with `make test-vm`", err)
	} else if !locked {
		return errors.New("another `make test-vm` is running in this checkout; wait until it ends")
	}
	defer lock.Close()
	system, err := cachedImage(ctx, out, stateDir)
	if err != nil {
		return err
	}
	disk, console := filepath.Join(stateDir, "checkout.img"), filepath.Join(stateDir, "console.log")
	if err := packCheckout(ctx, disk, chosen); err != nil {
		return fmt.Errorf("copy the checkout to the guest's disk: %w", err)
	}
	fmt.Fprintln(out, "vm: booting; the guest's console goes to", console)
	var output strings.Builder
	qemu := command(ctx, "qemu-system-x86_64", qemuArgs(system, disk, console)...)
	qemu.Stdout, qemu.Stderr = io.MultiWriter(out, &output), os.Stderr
	if err := qemu.Run(); err != nil {
		return fmt.Errorf("qemu: %w", err)
	}
	if output.Len() == 0 {
		return fmt.Errorf("the guest stopped before it began a job; %s says why", console)
	}
	return summarize(out, output.String(), chosen)
}

func qemuArgs(system image, disk, console string) []string {
	return []string{
		"-nodefaults", "-display", "none", "-no-reboot", "-nic", "none", "-smp", "2", "-m", "4G",
		// The guest's clock counts its instructions, so a busy host makes the test longer and causes no timeouts.
		"-accel", "tcg", "-cpu", "max", "-icount", "shift=1",
		"-kernel", system.file("vmlinuz"),
		"-append", "root=/dev/nvme0n1 rootwait rw console=ttyS0 panic=-1 mitigations=off cryptomgr.notests",
		// NVMe is built into the kernel, which therefore needs no initial RAM disk.
		"-drive", "id=root,if=none,format=raw,snapshot=on,file=" + system.file("root.img"), "-device", "nvme,serial=root,drive=root",
		// This one is of another kind, since the kernel numbers two NVMe disks in either order.
		"-drive", "if=virtio,format=raw,cache=unsafe,file=" + disk,
		"-serial", "file:" + console, "-serial", "stdio",
	}
}

// summarize fails every job that the guest did not report as passed, so a guest that dies passes nothing.
func summarize(out io.Writer, output string, chosen []job) error {
	lines := seq.Map(strings.Split(output, "\n"), strings.TrimSpace)
	var failed []string
	for _, j := range chosen {
		if !slices.Contains(lines, j.passedLine()) {
			failed = append(failed, j.name)
		}
	}
	fmt.Fprintf(out, "\nvm: %d passed, %d failed\n", len(chosen)-len(failed), len(failed))
	if len(failed) > 0 {
		return fmt.Errorf("to repeat the jobs that did not pass, run: make test-vm ARGS='%s'", strings.Join(failed, " "))
	}
	return nil
}

// packCheckout writes a disk with the working tree, the built programs, Terraform and the list of jobs.
func packCheckout(ctx context.Context, disk string, chosen []job) error {
	dir, err := os.MkdirTemp(stateDir, "checkout-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	list := exec.CommandContext(ctx, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
	list.Stderr = os.Stderr
	listed, err := list.Output()
	if err != nil {
		return fmt.Errorf("git ls-files: %w", err)
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(string(listed), "\x00"), "\x00") {
		// git also lists files that have been deleted.
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			if err := copyFile(name, filepath.Join(dir, name), info.Mode()); err != nil {
				return err
			}
		}
	}
	err = errors.Join(
		os.CopyFS(filepath.Join(dir, "bin"), os.DirFS(builtDir)),
		// Set-up has fetched this one. The one on PATH may be a version manager's script.
		copyFile(".tools/bin/terraform-actions", filepath.Join(dir, ".tools/bin/terraform"), 0o755),
		os.WriteFile(filepath.Join(dir, jobsFile), []byte(strings.Join(seq.Map(chosen, job.String), "\n")), 0o644),
	)
	if err != nil {
		return err
	}
	return makeDisk(ctx, dir, disk)
}

func copyFile(from, to string, mode fs.FileMode) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	return os.WriteFile(to, data, mode)
}

// command makes a command that gets time to clean up when ctx ends.
func command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, time.Minute
	return cmd
}

// runQuietly shows a command's output only if it fails.
func runQuietly(cmd *exec.Cmd) error {
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", cmd.Args[0], err, output)
	}
	return nil
}
