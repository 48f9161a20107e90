package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// A hop is one login on the way to a host.
type hop struct {
	bastion bool
	address string
	user    string
	keys    keyring
	trust   trust
}

// newRoute returns the bastion's hop, if there is one, and then the host's.
func newRoute(ctx context.Context, cfg Config) ([]*hop, error) {
	logins := []spec.Login{cfg.Login}
	if cfg.Bastion.Address != "" {
		logins = []spec.Login{cfg.Bastion, cfg.Login}
	}
	route := make([]*hop, len(logins))
	for i, login := range logins {
		route[i] = &hop{bastion: i < len(logins)-1}
		if err := route[i].load(ctx, login, cfg.Keys); err != nil {
			return nil, route[i].blame(err)
		}
	}
	return route, nil
}

func (h *hop) load(ctx context.Context, login spec.Login, keys [][]byte) (err error) {
	h.address, h.user = login.Address, login.User
	if h.address == "" {
		return errors.New("it has no address")
	}
	if _, _, err := net.SplitHostPort(h.address); err != nil {
		h.address = net.JoinHostPort(strings.Trim(h.address, "[]"), "22")
	}
	if h.user == "" {
		local, err := user.Current()
		if err != nil {
			return fmt.Errorf("set user, since the local one has no name: %w", err)
		}
		h.user = local.Username[strings.LastIndex(local.Username, `\`)+1:] // Windows prefixes the domain
	}
	if h.trust, err = newTrust(login, h.address); err != nil {
		return err
	}
	h.keys, err = newKeyring(ctx, login.PrivateKeyFile, keys)
	return err
}

func (h *hop) blame(err error) error {
	if h.bastion {
		return fmt.Errorf("its bastion: %w", err)
	}
	return err
}

// logIn does the handshake on conn. The library sets it no deadline, and a
// tunnel supports none, so a late one is ended by closing the socket.
func (h *hop) logIn(ctx context.Context, conn net.Conn, socket io.Closer, timeout time.Duration) (*ssh.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	c, channels, requests, err := ssh.NewClientConn(conn, h.address, &ssh.ClientConfig{
		User: h.user,
		// One method for all keys: the library tries only the first of each kind.
		Auth:              []ssh.AuthMethod{ssh.PublicKeys(h.keys.signers...)},
		HostKeyCallback:   h.trust.verify,
		HostKeyAlgorithms: h.trust.algorithms,
	})
	if !stop() {
		return nil, notYet{errors.New("the SSH handshake timed out")}
	}
	if err != nil {
		return nil, h.explain(err)
	}
	return ssh.NewClient(c, channels, requests), nil
}

func (h *hop) explain(err error) error {
	if distrust, ok := errors.AsType[distrusted](err); ok {
		return distrust.error
	}
	if errors.As(err, new(*ssh.AlgorithmNegotiationError)) {
		return err
	}
	// The library has no types for these two.
	text := strings.ToLower(err.Error())
	tooMany := strings.Contains(text, "too many authentication failures")
	switch {
	case !tooMany && !strings.Contains(text, "unable to authenticate"):
		return notYet{fmt.Errorf("the SSH handshake was cut: %w", withoutAddress(err))}
	case h.keys.fileErr != nil:
		return h.keys.fileErr
	case tooMany:
		return notYet{fmt.Errorf("%w for user %q before the server's limit of tries: name the right one in private_key_file", errKeyRefused, h.user)}
	}
	return notYet{fmt.Errorf("%w for user %q (%d tried): check user and private_key_file, and that user's authorized_keys", errKeyRefused, h.user, len(h.keys.signers))}
}

// expandHome resolves a leading ~, which no shell has seen in a spec.
func expandHome(path string) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(path), "~/"); ok {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}
