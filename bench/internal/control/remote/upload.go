package remote

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"
	"github.com/pkg/sftp"
)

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
		return fmt.Errorf("%w: free %s in the user's home", ErrDiskFull, humanize.IBytes(uint64(content.Size())))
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
