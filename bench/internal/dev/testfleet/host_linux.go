package testfleet

import (
	"bufio"
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

//go:embed boot.sh
var bootScript string

// patience bounds each wait for the kernel or a server, on a machine that may be starved.
const patience = 30 * time.Second

type host struct {
	place
	dir        string
	namespace  string
	address    netip.Addr
	publicKeys []string

	// first runs boot.sh, and holds the host's mount namespace.
	first    *exec.Cmd
	requests io.Writer
	answers  *bufio.Scanner
}

func (h *host) boot(ctx context.Context, p programs) error {
	log, err := os.Create(h.path("log"))
	if err != nil {
		return err
	}
	defer log.Close()
	// Unlike `ip netns exec`, nsenter keeps /sys, and with it the cgroups.
	cmd := exec.Command(p.nsenter, "--net="+filepath.Join(netnsDir, h.namespace), "/bin/sh", "-c", bootScript)
	cmd.Env = []string{
		"PATH=" + p.path(), "NAME=" + h.name, "DIR=" + h.dir, "CHECKOUT=" + p.checkout,
		"LAYER=" + p.layer, "MOUNT=" + p.mount, "SSHD=" + p.sshd, "SUDO=" + p.sudo,
	}
	// Go makes the new namespace's mounts private. The session keeps Ctrl-C from
	// ending a host before its user has cleaned up.
	cmd.SysProcAttr = &syscall.SysProcAttr{Unshareflags: syscall.CLONE_NEWNS | syscall.CLONE_NEWUTS, Setsid: true}
	cmd.Stderr = log
	requests, inErr := cmd.StdinPipe()
	answers, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return fmt.Errorf("boot %s: %w", h.name, err)
	}
	h.first, h.requests, h.answers = cmd, requests, bufio.NewScanner(answers)
	return h.startSSH(ctx)
}

func (h *host) startSSH(ctx context.Context) error {
	if err := h.tell("start"); err != nil {
		return err
	}
	if err := until(ctx, h.listening); err != nil {
		return h.withLog(fmt.Errorf("wait for sshd: %w", err))
	}
	return nil
}

// tell gives boot.sh a command, and waits until it is done.
func (h *host) tell(word string) error {
	if _, err := fmt.Fprintln(h.requests, word); err != nil || !h.answers.Scan() {
		return h.withLog(errors.New("it is down"))
	}
	return nil
}

// listening asks the kernel, since a hidden or silenced host cannot be dialled.
func (h *host) listening() bool {
	const port22Listens = ":0016 00000000:0000 0A"
	sockets, _ := os.ReadFile(fmt.Sprintf("/proc/%d/net/tcp", h.first.Process.Pid))
	return bytes.Contains(sockets, []byte(port22Listens))
}

func (h *host) withLog(err error) error {
	log, _ := os.ReadFile(h.path("log"))
	return fmt.Errorf("host %s: %w: %s", h.name, err, bytes.TrimSpace(log[max(0, len(log)-2000):]))
}

// halt ends the first process. What else runs on the host is left to killAll.
func (h *host) halt() {
	if h.first != nil && h.first.ProcessState == nil {
		_, _ = h.first.Process.Kill(), h.first.Wait()
	}
}

// members returns the living processes of a network namespace.
func members(namespace string) []procfs.Proc {
	want, err := os.Stat(filepath.Join(netnsDir, namespace))
	if err != nil {
		return nil
	}
	all, _ := procfs.AllProcs()
	return slices.DeleteFunc(all, func(p procfs.Proc) bool {
		got, err := os.Stat(fmt.Sprintf("/proc/%d/ns/net", p.PID))
		return err != nil || !os.SameFile(got, want)
	})
}

func killAll(namespace string) error {
	err := until(context.Background(), func() bool {
		procs := members(namespace)
		// All are stopped first, so that none gets to react to the death of another.
		for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
			for _, p := range procs {
				_ = syscall.Kill(p.PID, signal) // it may have ended
			}
		}
		return len(procs) == 0
	})
	if err != nil {
		return fmt.Errorf("end the processes of %s: %w", namespace, err)
	}
	return nil
}

func until(ctx context.Context, done func() bool) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for !done() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(10 * time.Millisecond):
		}
	}
	return nil
}
