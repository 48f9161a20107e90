package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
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
	// unused says the same of what ssh's configuration names.
	unused []string
}

// newKeyring gathers the keys that bench was given, and then those that ssh would try, in its order.
// Those of ssh-agent can sign until ctx ends.
func newKeyring(ctx context.Context, file string, pems [][]byte, config sshConfig) (keyring, error) {
	var k keyring
	held := agentSigners(ctx, config)
	if strings.Contains(file, "PRIVATE KEY") || strings.Contains(file, "\n") {
		k.fileErr = errors.New("private_key_file holds a key instead of a path: give the key in the provider's private_keys")
	} else if file != "" {
		var signers []ssh.Signer
		signers, k.fileErr = readKey("private_key_file", expandHome(file), held)
		k.add(signers...)
	}
	for i, pem := range pems {
		signer, err := parseKey(fmt.Sprintf("key %d of private_keys", i+1), pem, held)
		if err != nil {
			return keyring{}, err
		}
		k.add(signer)
	}
	k.addConfigured(config, held)
	if len(k.signers) == 0 {
		return keyring{}, cmp.Or(k.fileErr,
			errors.New("there is no key to log in with: set private_key_file or the provider's private_keys, or add one to ssh-agent"+k.notes()))
	}
	return k, nil
}

func (k *keyring) addConfigured(config sshConfig, held []ssh.Signer) {
	var identities []ssh.Signer
	for _, path := range config.paths("identityfile") {
		signers, err := readKey("IdentityFile", path, held)
		// ssh lists its default keys whether or not they exist.
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			k.unused = append(k.unused, err.Error())
		}
		identities = append(identities, signers...)
	}
	for _, path := range config.paths("certificatefile") {
		if signer := signerOfPublicFile(path, slices.Concat(k.signers, identities, held)); signer != nil {
			k.add(signer)
		} else {
			k.unused = append(k.unused, "CertificateFile "+path+" cannot be read, or is for none of the keys")
		}
	}
	for _, signer := range held {
		if signerFor(signer.PublicKey(), identities) != nil {
			k.add(signer)
		}
	}
	if !config.isOn("identitiesonly") {
		k.add(held...)
	}
	k.add(identities...)
	if config.get("pkcs11provider") != "" {
		k.unused = append(k.unused, "bench does not use PKCS11Provider: load its keys into ssh-agent with ssh-add -s")
	}
}

// notes returns sentences to add to an error.
func (k *keyring) notes() string { return strings.Join(append([]string{""}, k.unused...), ". ") }

func (k *keyring) add(signers ...ssh.Signer) {
	for _, signer := range signers {
		if signerFor(signer.PublicKey(), k.signers) == nil {
			k.signers = append(k.signers, signer)
		}
	}
}

func signerFor(key ssh.PublicKey, signers []ssh.Signer) ssh.Signer {
	if i := slices.IndexFunc(signers, func(s ssh.Signer) bool { return sameKey(s.PublicKey(), key) }); i >= 0 {
		return signers[i]
	}
	return nil
}

func sameKey(a, b ssh.PublicKey) bool { return bytes.Equal(a.Marshal(), b.Marshal()) }

// readKey returns a file's key, and then the certificate that lies beside it, if one does.
func readKey(setting, path string, held []ssh.Signer) ([]ssh.Signer, error) {
	var signer ssh.Signer
	pem, err := os.ReadFile(path)
	if err == nil {
		signer, err = parseKey(setting+" "+path, pem, held)
	} else {
		err = fmt.Errorf("read %s: %w", setting, err)
	}
	// Of a hardware key, or one in a password manager, only the public half can be read.
	for _, public := range []string{path, path + ".pub"} {
		if signer == nil {
			signer = signerOfPublicFile(public, held)
		}
	}
	if signer == nil {
		return nil, err
	}
	signers := []ssh.Signer{signer}
	if certified := signerOfPublicFile(path+"-cert.pub", signers); certified != nil {
		signers = append(signers, certified)
	}
	return signers, nil
}

// signerOfPublicFile returns what signs for the public key or the certificate in a file, or nil.
func signerOfPublicFile(path string, signers []ssh.Signer) ssh.Signer {
	text, _ := os.ReadFile(path) // nothing does not parse
	key, _, _, _, err := ssh.ParseAuthorizedKey(text)
	if err != nil {
		return nil
	}
	if certificate, ok := key.(*ssh.Certificate); ok {
		if signer := signerFor(certificate.Key, signers); signer != nil {
			certified, _ := ssh.NewCertSigner(certificate, signer) // it fails only for another key
			return certified
		}
	}
	return signerFor(key, signers)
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
		return nil, fmt.Errorf("%s is not a private key in OpenSSH or PEM format. A hardware key must be loaded into ssh-agent", what)
	}
	return signer, nil
}

// agentSigners returns ssh-agent's keys, or none: a stale SSH_AUTH_SOCK must not stop a key file from working.
func agentSigners(ctx context.Context, config sshConfig) []ssh.Signer {
	path := config.get("identityagent")
	switch variable, isVariable := strings.CutPrefix(path, "$"); {
	case path == "none":
		return nil
	case path == "" || path == "SSH_AUTH_SOCK":
		path = os.Getenv("SSH_AUTH_SOCK")
	case isVariable:
		path = os.Getenv(variable)
	}
	conn, err := dialAgent(ctx, path)
	if err != nil {
		return nil
	}
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	// Without Close the client takes turns to write and read, as a Windows pipe demands.
	signers, _ := agent.NewClient(struct{ io.ReadWriter }{conn}).Signers()
	return signers
}

func dialAgent(ctx context.Context, path string) (io.ReadWriteCloser, error) {
	const pipes = `\\.\pipe\`
	if runtime.GOOS == "windows" && (path == "" || strings.HasPrefix(path, pipes)) {
		return os.OpenFile(cmp.Or(path, pipes+"openssh-ssh-agent"), os.O_RDWR, 0)
	}
	return new(net.Dialer).DialContext(ctx, "unix", path)
}
