package testfleet

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/crypto/ssh"
)

// userIDs are far from any that the machine's own users have.
var userIDs = map[string]int{Root: 0, Sudoer: 64001, Guest: 64002}

const sshdConfig = `ListenAddress %s:22
AuthorizedKeysFile /etc/authorized_keys
SetEnv "PATH=%s"
Subsystem sftp internal-sftp
PidFile none
StrictModes no
UsePAM no
UseDNS no
PasswordAuthentication no
PermitRootLogin prohibit-password
`

const sudoers = `Defaults secure_path="%s", !fqdn, !syslog
root ALL=(ALL:ALL) ALL
%s ALL=(ALL:ALL) NOPASSWD: ALL
`

const sudoPAM = "auth required pam_permit.so\naccount required pam_permit.so\nsession required pam_permit.so\n"

// writeFiles writes the host's homes, and the files that it lays over /etc.
func (h *host) writeFiles(p programs, clientKey string) error {
	etc := map[string]string{
		"hostname":        h.name + "\n",
		"hosts":           "127.0.0.1 localhost " + h.name + "\n",
		"nsswitch.conf":   "passwd: files\ngroup: files\nshadow: files\nhosts: files\n",
		"passwd":          "nobody:*:65534:65534::/:/bin/false\nsshd:*:64000:65534::/run/sshd:/bin/false\nwww-data:*:33:33::/:/bin/false\n",
		"group":           "nogroup:*:65534:\nnobody:*:65534:\nwww-data:*:33:\n",
		"shadow":          "",
		"sudo.conf":       "",
		"sudoers":         fmt.Sprintf(sudoers, p.path(), Sudoer),
		"pam.d/sudo":      sudoPAM,
		"authorized_keys": clientKey + "\n",
		"sshd_config":     fmt.Sprintf(sshdConfig, h.address, p.path()),
	}
	modes := map[string]fs.FileMode{"sudoers": 0o440}
	generators := []func() (keyPair, error){newEd25519}
	if h.allKeyTypes {
		generators = append(generators, newECDSA, newRSA)
	}
	for i, generate := range generators {
		key, err := generate()
		if err != nil {
			return err
		}
		name := fmt.Sprintf("host_key_%d", i)
		etc[name], modes[name] = string(key.pem), 0o600
		etc["sshd_config"] += "HostKey /etc/" + name + "\n"
		h.publicKeys = append(h.publicKeys, key.public)
	}

	var errs []error
	// Modes are set apart from creation, which the umask would narrow.
	mkdir := func(path string, mode fs.FileMode) { errs = append(errs, os.Mkdir(path, mode), os.Chmod(path, mode)) }
	for _, dir := range []string{"", "etc", "etc/pam.d", "home"} {
		mkdir(h.path(dir), 0o755)
	}
	mkdir(h.path("tmp"), 0o777|fs.ModeSticky)
	for user, id := range userIDs {
		mkdir(h.home(user), 0o755)
		errs = append(errs, os.Chown(h.home(user), id, id))
		etc["passwd"] += fmt.Sprintf("%s:*:%d:%[2]d::%s:/bin/sh\n", user, id, h.home(user))
		etc["group"] += fmt.Sprintf("%s:*:%d:\n", user, id)
	}
	for name, text := range etc {
		mode := cmp.Or(modes[name], 0o644)
		errs = append(errs, os.WriteFile(h.path("etc/"+name), []byte(text), mode), os.Chmod(h.path("etc/"+name), mode))
	}
	return errors.Join(errs...)
}

func (h *host) path(name string) string { return filepath.Join(h.dir, name) }

func (h *host) home(user string) string { return h.path("home/" + user) }

type keyPair struct {
	pem    []byte
	public string // a line of authorized_keys
}

func newEd25519() (keyPair, error) {
	_, key, err := ed25519.GenerateKey(rand.Reader)
	return encode(key, err)
}

func newECDSA() (keyPair, error) { return encode(ecdsa.GenerateKey(elliptic.P256(), rand.Reader)) }

func newRSA() (keyPair, error) { return encode(rsa.GenerateKey(rand.Reader, 2048)) }

// encode takes the results of a key generator.
func encode(key crypto.Signer, err error) (keyPair, error) {
	if err != nil {
		return keyPair{}, err
	}
	block, err := ssh.MarshalPrivateKey(key, "")
	if err != nil {
		return keyPair{}, err
	}
	public, err := ssh.NewPublicKey(key.Public())
	if err != nil {
		return keyPair{}, err
	}
	return keyPair{pem.EncodeToMemory(block), strings.TrimSpace(string(ssh.MarshalAuthorizedKey(public)))}, nil
}
