package remote

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"strings"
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
command -v sha256sum >/dev/null || { echo "sha256sum is not installed" >&2; exit 1; }
intact() { [ -f "$1" ] && [ "$(sha256sum <"$1")" = "$sum  -" ]; }
umask 077
mkdir -p "$folder" && chmod 700 "$folder" || exit
find "$folder/" -maxdepth 1 -name "$parts" -mmin +10 -exec rm -f {} + 2>/dev/null
intact "$part" && chmod 700 "$part" && mv -f "$part" "$agent"
rm -f "$part"
intact "$agent" || { echo absent; exit; }
rm -f "$agent".*.part
chmod 700 "$agent" || exit
[ -x "$agent" ] || { echo "programs cannot run from the user's home: it is mounted noexec" >&2; exit 1; }
echo present`

// Install puts the agent on the host, unless an intact copy is there. Start runs it from then on.
func (h *Host) Install(ctx context.Context, localAgentPath string) error {
	if err := h.install(ctx, localAgentPath); err != nil {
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
	return errors.New("the copy on the host has the wrong checksum; was the file rebuilt, or the host's folder removed, during the upload?")
}
