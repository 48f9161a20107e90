package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// A hop is one login on the way to a host.
type hop struct {
	// what names it in errors, unless it is the host itself.
	what    string
	config  sshConfig
	address string
	keys    keyring
	trust   trust
	// algorithms are those that both the library and ssh's configuration allow.
	algorithms ssh.Config
}

func (h *hop) load(ctx context.Context, login spec.Login, config sshConfig, keys [][]byte) (err error) {
	h.config, h.address = config, net.JoinHostPort(config.get("hostname"), config.get("port"))
	h.algorithms.SetDefaults()
	for keyword, list := range map[string]*[]string{"Ciphers": &h.algorithms.Ciphers, "KexAlgorithms": &h.algorithms.KeyExchanges, "MACs": &h.algorithms.MACs} {
		if *list = config.allowed(strings.ToLower(keyword), *list); len(*list) == 0 {
			return fmt.Errorf("bench supports none of the %s that ssh's configuration allows for it. Allow more, or %s", keyword, ignoreConfig)
		}
	}
	if h.trust, err = newTrust(login, config); err != nil {
		return err
	}
	h.keys, err = newKeyring(ctx, login.PrivateKeyFile, keys, config)
	return err
}

func (h *hop) blame(err error) error {
	if h.what != "" {
		return fmt.Errorf("%s: %w", h.what, err)
	}
	return err
}

// connect opens the connection to the first hop of a route.
func (h *hop) connect(ctx context.Context, timeout time.Duration) (net.Conn, error) {
	if err := h.config.refuse("BindAddress", "BindInterface", "ProxyUseFdpass"); err != nil {
		return nil, err
	}
	if command := h.config.get("proxycommand"); command != "" {
		return startProxyCommand(h.config.expand(token, command), h.config.get("hostname"))
	}
	network := map[string]string{"inet": "tcp4", "inet6": "tcp6"}[h.config.get("addressfamily")]
	socket, err := (&net.Dialer{Timeout: timeout}).DialContext(ctx, cmp.Or(network, "tcp"), h.address)
	if err != nil {
		return nil, notYet{fmt.Errorf("connect: %w", withoutAddress(err))}
	}
	return socket, nil
}

// logIn does the handshake on conn. The library sets it no deadline, and a
// tunnel supports none, so a late one is ended by closing the socket.
func (h *hop) logIn(ctx context.Context, conn net.Conn, socket io.Closer, timeout time.Duration) (*ssh.Client, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	stop := context.AfterFunc(ctx, func() { _ = socket.Close() })
	c, channels, requests, err := ssh.NewClientConn(conn, h.address, &ssh.ClientConfig{
		Config: h.algorithms,
		User:   h.config.get("user"),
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
		return fmt.Errorf("bench and its SSH server have no algorithm in common: %w", err)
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
		return notYet{fmt.Errorf("%w for user %q before the server's limit of tries: name the right one in private_key_file", errKeyRefused, h.config.get("user"))}
	}
	return notYet{fmt.Errorf("%w for user %q (%d tried), and bench logs in only with keys. Check user and private_key_file, and that user's authorized_keys%s",
		errKeyRefused, h.config.get("user"), len(h.keys.signers), h.keys.notes())}
}
