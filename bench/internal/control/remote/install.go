package remote

import (
	"bufio"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"debug/elf"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/pkg/sftp"
)

const (
	agentPrefix = "bench-agent-"
	// agentDigits is how much of an agent's checksum its name holds.
	agentDigits = 16
)

// The shell's patterns for the names that Install gives, and no others.
var (
	agentPattern = agentPrefix + strings.Repeat("[0-9a-f]", agentDigits)
	partPattern  = agentPattern + ".*.part"
)

// settleScript makes $agent an intact copy if it can, from $part if that has
// arrived whole, and prints the outcome. Only then may other uploads of the same
// agent go: their senders will find the copy. Uploads of other builds go once they stall.
const settleScript = `
command -v sha256sum >/dev/null || { echo "sha256sum is not installed: install coreutils on the host" >&2; exit 1; }
intact() { [ -f "$1" ] && [ "$(sha256sum <"$1")" = "$sum  -" ]; }
umask 077
mkdir -p "$folder" && chmod 700 "$folder" || exit
find "$folder/" -maxdepth 1 -name "$parts" -mmin +10 -exec rm -f {} + 2>/dev/null
intact "$part" && chmod 700 "$part" && mv -f "$part" "$agent"
rm -f "$part"
intact "$agent" || { echo absent; exit; }
rm -f "$agent".*.part
chmod 700 "$agent" || exit
[ -x "$agent" ] || { echo "programs cannot run from the user's home: it is mounted noexec. Log in as a user whose home allows that" >&2; exit 1; }
echo present`

// Install puts the agent at a local path on the host, unless an intact copy is there. Start runs it from then on.
func (h *Host) Install(ctx context.Context, local string) error {
	if err := h.install(ctx, local); err != nil {
		return named(h.name, fmt.Errorf("install the agent: %w", err))
	}
	return nil
}

func (h *Host) install(ctx context.Context, local string) error {
	file, err := os.Open(local)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := checkExecutable(file, h.Arch); err != nil {
		return fmt.Errorf("%s: %w", local, err)
	}
	hash := sha256.New()
	size, err := io.Copy(hash, file)
	if err != nil {
		return err
	}
	sum := hex.EncodeToString(hash.Sum(nil))
	agent := path.Join(h.folder, agentPrefix+sum[:agentDigits])
	part := agent + "." + rand.Text() + ".part"
	script := fmt.Sprintf("folder=%s agent=%s part=%s parts=%s sum=%s%s", quote(h.folder), quote(agent), quote(part), quote(partPattern), sum, settleScript)
	settle := func() (present bool, err error) {
		out, err := h.run(ctx, script)
		present = strings.TrimSpace(out) == "present"
		if present {
			h.agent.Store(&agent)
		}
		return present, err
	}

	if present, err := settle(); present || err != nil {
		return err
	}
	uploadErr := await(ctx, func() error { return h.upload(ctx, io.NewSectionReader(file, 0, size), part) })
	// Even after a failure: it clears the part, and another uploader may have succeeded.
	present, err := settle()
	switch {
	case present:
		return nil
	case uploadErr != nil:
		return uploadErr
	case err != nil:
		return err
	}
	return errors.New("the copy on the host has the wrong checksum. The file may have been rebuilt, or the host's folder removed, during the upload. Try again")
}

// architectures holds each GOARCH with its names in uname and in an ELF header. All are 64-bit.
var architectures = []struct {
	goarch, uname string
	machine       elf.Machine
	order         elf.Data
}{
	{"amd64", "x86_64", elf.EM_X86_64, elf.ELFDATA2LSB},
	{"arm64", "aarch64", elf.EM_AARCH64, elf.ELFDATA2LSB},
	{"loong64", "loongarch64", elf.EM_LOONGARCH, elf.ELFDATA2LSB},
	{"ppc64le", "ppc64le", elf.EM_PPC64, elf.ELFDATA2LSB},
	{"riscv64", "riscv64", elf.EM_RISCV, elf.ELFDATA2LSB},
	{"s390x", "s390x", elf.EM_S390, elf.ELFDATA2MSB},
}

func archOfUname(machine string) string {
	for _, a := range architectures {
		if a.uname == machine {
			return a.goarch
		}
	}
	return ""
}

// checkExecutable tells whether file is a program for Linux on goarch.
func checkExecutable(file io.ReaderAt, goarch string) error {
	const fix = "`make agents` builds one"
	f, err := elf.NewFile(file)
	if err != nil || (f.OSABI != elf.ELFOSABI_NONE && f.OSABI != elf.ELFOSABI_LINUX) || (f.Type != elf.ET_EXEC && f.Type != elf.ET_DYN) {
		return fmt.Errorf("it is not a Linux program, and the host needs one for linux/%s; %s", goarch, fix)
	}
	builtFor := f.Machine.String()
	for _, a := range architectures {
		if f.Class == elf.ELFCLASS64 && a.machine == f.Machine && a.order == f.Data {
			builtFor = a.goarch
		}
	}
	if builtFor != goarch {
		return fmt.Errorf("it is built for %s, and the host needs one for linux/%s; %s", builtFor, goarch, fix)
	}
	return nil
}

// upload writes a new file that is not executable. If it fails, the file may have holes.
func (h *Host) upload(ctx context.Context, content *io.SectionReader, name string) error {
	session, err := h.link.newSession()
	if err != nil {
		return err
	}
	defer session.Close()
	defer context.AfterFunc(ctx, func() { _ = session.Close() })()
	in, inErr := session.StdinPipe()
	out, outErr := session.StdoutPipe()
	if err := errors.Join(inErr, outErr, session.RequestSubsystem("sftp")); err != nil {
		return h.link.explain(fmt.Errorf("the SSH server offers no SFTP (Subsystem in sshd_config): %w", err))
	}
	client, err := sftp.NewClientPipe(&afterNoise{Reader: bufio.NewReader(out)}, in, sftp.UseConcurrentWrites(true))
	if err != nil {
		return h.link.explain(fmt.Errorf("start SFTP: %w", err))
	}
	defer client.Close()

	file, err := client.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL)
	if err == nil {
		_, err = file.ReadFromWithConcurrency(content, 0)
		err = errors.Join(err, file.Close())
	}
	if err == nil {
		return nil
	}
	// OpenSSH reports a full disk as a bare "Failure".
	if disk, statErr := client.StatVFS(h.folder); statErr == nil && disk.Bavail*disk.Frsize < uint64(content.Size()) {
		return fmt.Errorf("%w: free %s in the user's home", errDiskFull, humanize.IBytes(uint64(content.Size())))
	}
	return h.link.explain(fmt.Errorf("upload: %w", err))
}

// afterNoise drops what a profile script prints before an SFTP server starts.
// Text has no zero byte, and the first packet's length begins with one.
type afterNoise struct {
	*bufio.Reader
	started bool
}

func (r *afterNoise) Read(p []byte) (int, error) {
	if !r.started {
		if _, err := r.ReadBytes(0); err != nil {
			return 0, err
		}
		r.started = true
		_ = r.UnreadByte() // one was just read
	}
	return r.Reader.Read(p)
}
