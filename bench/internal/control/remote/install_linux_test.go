package remote

import (
	"context"
	"crypto/sha256"
	"debug/elf"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testfleet"
)

// installed lists the agent's folder.
func installed(t *testing.T, f *testfleet.Fleet, host string) (folder string, files []fs.FileInfo) {
	t.Helper()
	folder = f.Path(host, filepath.Join(f.Home(host), agentFolder))
	entries, err := os.ReadDir(folder)
	must(t, err)
	for _, entry := range entries {
		info, err := entry.Info()
		must(t, err)
		files = append(files, info)
	}
	return folder, files
}

// wantOnly checks that the folder holds just a private, intact copy of agent, and returns its path.
func wantOnly(t *testing.T, f *testfleet.Fleet, host, agent string) string {
	t.Helper()
	folder, files := installed(t, f, host)
	if len(files) != 1 {
		t.Fatalf("%d files on the host, want 1", len(files))
	}
	path := filepath.Join(folder, files[0].Name())
	sum := func(path string) string {
		content, err := os.ReadFile(path)
		must(t, err)
		return fmt.Sprintf("%x", sha256.Sum256(content))
	}
	dir, err := os.Stat(folder)
	must(t, err)
	if want := sum(agent); sum(path) != want || !strings.HasSuffix(path, want[:16]) || files[0].Mode() != 0o700 || dir.Mode().Perm() != 0o700 {
		t.Errorf("%s, mode %v in a folder of %v, is not a private copy of %s", path, files[0].Mode(), dir.Mode(), want)
	}
	return path
}

func TestInstallUploadsOnlyWhatIsMissing(t *testing.T) {
	t.Parallel()
	f, agent := testfleet.Start(t), bigAgent(t)
	uploads := func() int64 {
		r := new(relay)
		must(t, connect(t, r.before(t, configOf(f, testfleet.Target)), quick()).Install(t.Context(), agent))
		return r.sent.Load() / (bigSize / 2)
	}
	first, second := uploads(), uploads()
	must(t, os.Truncate(wantOnly(t, f, testfleet.Target, agent), bigSize))
	if afterDamage := uploads(); first != 1 || second != 0 || afterDamage != 1 {
		t.Errorf("uploads: %d, then %d, and %d after damage; want 1, 0, 1", first, second, afterDamage)
	}
	wantOnly(t, f, testfleet.Target, agent)
}

func TestUploadersAtOnce(t *testing.T) {
	t.Parallel()
	f, agent := testfleet.Start(t), bigAgent(t)
	cfg := configOf(f, testfleet.Target)
	var others errgroup.Group
	rivals := []*Host{connect(t, cfg, quick()), connect(t, cfg, quick())}
	overtaken := &relay{midway: func() bool {
		for _, h := range rivals {
			others.Go(func() error { return h.Install(t.Context(), agent) })
		}
		if err := others.Wait(); err != nil {
			t.Error(err)
		}
		return true
	}}
	must(t, connect(t, overtaken.before(t, cfg), quick()).Install(t.Context(), agent))
	wantOnly(t, f, testfleet.Target, agent)
}

func TestCutUpload(t *testing.T) {
	t.Parallel()
	f, agent := testfleet.Start(t), bigAgent(t)
	cfg := configOf(f, testfleet.Target)
	cut := &relay{midway: func() bool { return false }}
	h := connect(t, cut.before(t, cfg), quick())
	wantError(t, h.Install(t.Context(), agent), errLinkLost)
	_, err := h.Start(t.Context())
	wantError(t, err, nil, "not installed")
	folder, files := installed(t, f, testfleet.Target)
	if len(files) != 1 || files[0].Mode()&0o111 != 0 {
		t.Fatalf("left %v; want one part that cannot run", files)
	}

	stalled, longAgo := filepath.Join(folder, "bench-agent-0123456789abcdef.X.part"), time.Now().Add(-time.Hour)
	must(t, os.WriteFile(stalled, nil, 0o600))
	must(t, os.Chtimes(stalled, longAgo, longAgo))
	must(t, connect(t, cfg, quick()).Install(t.Context(), agent))
	wantOnly(t, f, testfleet.Target, agent)
}

func TestUploadIsVerified(t *testing.T) {
	t.Parallel()
	f, agent := testfleet.Start(t), bigAgent(t)
	// More than SSH and SFTP keep in flight, so that its end is still unread midway.
	must(t, os.Truncate(agent, 4*bigSize))
	rebuilt := &relay{midway: func() bool {
		file, err := os.OpenFile(agent, os.O_WRONLY, 0)
		if err == nil {
			_, err = file.WriteAt([]byte{1}, 4*bigSize-1)
			_ = file.Close()
		}
		return err == nil
	}}
	h := connect(t, rebuilt.before(t, configOf(f, testfleet.Target)), quick())
	wantError(t, h.Install(t.Context(), agent), nil, "wrong checksum")
	if _, files := installed(t, f, testfleet.Target); len(files) != 0 {
		t.Errorf("left %v", files)
	}
}

func TestCancelledUploadKeepsTheLink(t *testing.T) {
	t.Parallel()
	f, agent := testfleet.Start(t), bigAgent(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := &relay{midway: func() bool { cancel(); return true }}
	h := connect(t, r.before(t, configOf(f, testfleet.Target)), quick())
	wantError(t, h.Install(ctx, agent), context.Canceled)
	must(t, h.Install(t.Context(), agent))
	wantOnly(t, f, testfleet.Target, agent)
}

func TestUnfitHome(t *testing.T) {
	t.Parallel()
	f := testfleet.Start(t)
	home := f.Home(testfleet.Target)
	f.LimitDisk(testfleet.Target, home, bigSize/2)
	h := connect(t, configOf(f, testfleet.Target), quick())
	wantError(t, h.Install(t.Context(), bigAgent(t)), errDiskFull, "MiB")
	if _, files := installed(t, f, testfleet.Target); len(files) != 0 || h.Err() != nil {
		t.Errorf("left %v, and the link has error %v", files, h.Err())
	}

	_, err := f.Exec(testfleet.Target, "mount", "-o", "remount,noexec", home)
	must(t, err)
	wantError(t, h.Install(t.Context(), "/bin/sh"), nil, "noexec")
}

func TestWrongBinary(t *testing.T) {
	t.Parallel()
	f := testfleet.Start(t)
	h := connect(t, configOf(f, testfleet.Target), quick())
	patched := func(at int, value byte) string {
		shell, err := os.ReadFile("/bin/sh")
		must(t, err)
		shell[at] = value
		return writeFile(t, shell)
	}
	const machineField = 18
	for path, phrase := range map[string]string{
		writeFile(t, []byte("\xcf\xfa\xed\xfe a program for macOS")): "not a Linux program",
		patched(elf.EI_OSABI, byte(elf.ELFOSABI_FREEBSD)):            "not a Linux program",
		patched(machineField, byte(elf.EM_RISCV)):                    "built for riscv64",
	} {
		wantError(t, h.Install(t.Context(), path), nil, phrase, "linux/"+h.Arch, "make agents")
	}
}
