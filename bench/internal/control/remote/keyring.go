package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// A keyring is the keys to log in with, likeliest first: a server allows only a few tries.
type keyring struct {
	signers []ssh.Signer
	// fileErr says why the key file is not among them. It matters only if the others fail.
	fileErr error
}

// newKeyring gathers keys. Those of ssh-agent can sign until ctx ends.
func newKeyring(ctx context.Context, file string, pems [][]byte) (keyring, error) {
	var k keyring
	held := agentSigners(ctx)
	if file != "" {
		signer, err := fileSigner(file, held)
		k.fileErr = err
		if err == nil {
			k.add(signer)
		}
	}
	for i, pem := range pems {
		signer, err := parseKey(fmt.Sprintf("key %d of private_keys", i+1), pem, held)
		if err != nil {
			return keyring{}, err
		}
		k.add(signer)
	}
	for _, signer := range held {
		k.add(signer)
	}
	if len(k.signers) == 0 {
		return keyring{}, cmp.Or(k.fileErr, errors.New("there is no key to log in with: set private_key_file or the provider's private_keys, or add one to ssh-agent"))
	}
	return k, nil
}

func (k *keyring) add(signer ssh.Signer) {
	if signerFor(signer.PublicKey(), k.signers) == nil {
		k.signers = append(k.signers, signer)
	}
}

func signerFor(key ssh.PublicKey, signers []ssh.Signer) ssh.Signer {
	if i := slices.IndexFunc(signers, func(s ssh.Signer) bool { return sameKey(s.PublicKey(), key) }); i >= 0 {
		return signers[i]
	}
	return nil
}

func sameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }

func fileSigner(file string, held []ssh.Signer) (ssh.Signer, error) {
	if strings.Contains(file, "PRIVATE KEY") || strings.Contains(file, "\n") {
		return nil, errors.New("private_key_file holds a key instead of a path: give the key in the provider's private_keys")
	}
	pem, err := os.ReadFile(expandHome(file))
	if err != nil {
		return nil, fmt.Errorf("read private_key_file: %w", err)
	}
	return parseKey("private_key_file "+file, pem, held)
}

// parseKey reads a private key. For an encrypted one, it takes ssh-agent's copy.
func parseKey(what string, pem []byte, held []ssh.Signer) (ssh.Signer, error) {
	signer, err := ssh.ParsePrivateKey(pem)
	if locked, ok := errors.AsType[*ssh.PassphraseMissingError](err); ok {
		if locked.PublicKey != nil {
			if signer := signerFor(locked.PublicKey, held); signer != nil {
				return signer, nil
			}
		}
		return nil, fmt.Errorf("%s is encrypted: load it into ssh-agent with ssh-add", what)
	}
	if err != nil {
		// The parser's own message may quote its input.
		return nil, fmt.Errorf("%s is not a private key in OpenSSH or PEM format", what)
	}
	return signer, nil
}

// agentSigners returns ssh-agent's keys, or none: a stale SSH_AUTH_SOCK must not stop a key file from working.
func agentSigners(ctx context.Context) []ssh.Signer {
	conn, err := dialAgent(ctx)
	if err != nil {
		return nil
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	// Without Close the client takes turns to write and read, as a Windows pipe demands.
	signers, _ := agent.NewClient(struct{ io.ReadWriter }{conn}).Signers()
	return signers
}

func dialAgent(ctx context.Context) (io.ReadWriteCloser, error) {
	const pipes = `\\.\pipe\`
	path := os.Getenv("SSH_AUTH_SOCK")
	if runtime.GOOS == "windows" && (path == "" || strings.HasPrefix(path, pipes)) {
		return os.OpenFile(cmp.Or(path, pipes+"openssh-ssh-agent"), os.O_RDWR, 0)
	}
	return new(net.Dialer).DialContext(ctx, "unix", path)
}
