package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"path"
	"strings"
	"sync/atomic"
	"time"
)

// agentFolder is where the agent is kept, in the home of the user who logs in.
const agentFolder = ".bench-agent"

// Host is a machine that is logged in to. It is safe for concurrent use.
type Host struct {
	// Arch is the machine's architecture, as GOARCH names it.
	Arch string
	// Address is where SSH arrived, as the host sees it.
	Address netip.Addr
	// Route is the names or addresses that were connected to, with the host's own last.
	Route []string

	name      string
	link      *link
	exitGrace time.Duration
	folder    string
	sudo      bool
	agent     atomic.Pointer[string] // its path, once installed
}

const probeScript = `
echo "system=$(uname -s)"
echo "machine=$(uname -m)"
echo "home=$HOME"
echo "connection=$SSH_CONNECTION"
if [ "$(id -u)" != 0 ] && sudo -n -- /bin/sh -c : </dev/null >/dev/null 2>&1; then
	echo root=sudo
fi`

func (h *Host) probe(ctx context.Context, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	out, err := h.run(ctx, probeScript)
	switch {
	case err == nil:
		return h.learn(out)
	case ctx.Err() != nil:
		return notYet{errors.New("the login's shell did not answer")}
	case h.link.err() != nil:
		return notYet{err}
	}
	return fmt.Errorf("the login cannot run /bin/sh, and agents need Linux and a shell: %w", err)
}

// learn takes in the output of probeScript.
func (h *Host) learn(out string) error {
	facts := map[string]string{}
	for line := range strings.SplitSeq(out, "\n") {
		key, value, _ := strings.Cut(line, "=")
		facts[key] = value
	}
	if facts["system"] != "Linux" {
		return fmt.Errorf("it runs %q, and agents need Linux", facts["system"])
	}
	h.Arch = archOfUname(facts["machine"])
	if h.Arch == "" {
		return fmt.Errorf("its architecture %q is not supported: use a 64-bit machine, such as amd64 or arm64", facts["machine"])
	}
	if !path.IsAbs(facts["home"]) {
		return errors.New("the user has no home folder to keep the agent in: give it one, or log in as another user")
	}
	h.folder = path.Join(facts["home"], agentFolder)
	connection := strings.Fields(facts["connection"]) // client, its port, server, its port
	if len(connection) == 4 {
		address, _ := netip.ParseAddr(connection[2])
		h.Address = address.Unmap()
	}
	if !h.Address.IsValid() {
		return errors.New("its SSH server does not give its own address in SSH_CONNECTION")
	}
	h.sudo = facts["root"] == "sudo"
	return nil
}

// Start runs the installed agent, with its standard input and output as the
// link. The context does not outlive the call.
//
// Close ends the input and waits for the agent, which it kills after ten
// seconds. OpenSSH allows ten at once by default.
func (h *Host) Start(ctx context.Context, args ...string) (io.ReadWriteCloser, error) {
	agent := h.agent.Load()
	if agent == nil {
		return nil, named(h.name, errors.New("the agent is not installed"))
	}
	p, err := h.spawn(ctx, "exec "+h.asRoot(append([]string{*agent}, args...)...))
	if err != nil {
		return nil, named(h.name, fmt.Errorf("start the agent: %w", err))
	}
	return &agentLink{process: p, host: h}, nil
}

// asRoot returns a command line that has all the privilege that the login can get.
func (h *Host) asRoot(argv ...string) string {
	if h.sudo {
		return "sudo -n -- " + quote(argv...)
	}
	return quote(argv...)
}

// removeScript takes agents and their uploads from the folder $0, and then the folder, unless the user made it a link.
var removeScript = `
rm -f -- "$0"/` + agentPattern + ` "$0"/` + partPattern + ` || exit
[ -L "$0" ] || [ ! -e "$0" ] || rmdir -- "$0"`

// Remove deletes the installed agents and their folder. Anything else in it stays, and is an error.
func (h *Host) Remove(ctx context.Context) error {
	h.agent.Store(nil)
	if _, err := h.run(ctx, h.asRoot("/bin/sh", "-c", removeScript, h.folder)); err != nil {
		return named(h.name, fmt.Errorf("remove ~/%s: %w", agentFolder, err))
	}
	return nil
}

// Err is nil while the link lives. It wraps errLinkLost once the link has
// broken or gone silent, and is another error after Close.
func (h *Host) Err() error { return named(h.name, h.link.err()) }

// Close drops the link. Agents that still run see the end of their input.
func (h *Host) Close() error {
	h.link.close()
	return nil
}
