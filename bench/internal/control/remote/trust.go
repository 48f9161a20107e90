package remote

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"slices"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// trust is what a host must prove itself with.
type trust struct {
	verify ssh.HostKeyCallback
	// algorithms begins with those of the known keys, or a host that has several would present the wrong one.
	algorithms []string
}

// distrusted carries a verdict on a host key through the handshake.
type distrusted struct{ error }

func newTrust(login spec.Login, address string) (trust, error) {
	if login.HostKey != "" {
		return pinned(login.HostKey)
	}
	return known(cmp.Or(login.KnownHostsFile, "~/.ssh/known_hosts"), address)
}

func pinned(line string) (trust, error) {
	want, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
	if err != nil {
		return trust{}, errors.New(`host_key is not a public key such as "ssh-ed25519 AAAA..."`)
	}
	first := []string{want.Type()}
	if want.Type() == ssh.KeyAlgoRSA {
		first = []string{ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256}
	}
	verify := func(_ string, _ net.Addr, got ssh.PublicKey) error {
		if sameKey(got, want) {
			return nil
		}
		return distrusted{fmt.Errorf("%w: it is %s, but host_key is %s. If the machine was rebuilt, update host_key; otherwise another machine is answering",
			errChangedHostKey, describe(got), describe(want))}
	}
	return trust{verify, thenTheRest(first)}, nil
}

func known(file, address string) (trust, error) {
	db, err := knownhosts.NewDB(expandHome(file))
	if errors.Is(err, fs.ErrNotExist) {
		db, err = knownhosts.NewDB()
		file += " (which does not exist)"
	}
	if err != nil {
		return trust{}, fmt.Errorf("read the known hosts: %w", err)
	}
	verify := func(host string, peer net.Addr, got ssh.PublicKey) error {
		err := db.HostKeyCallback()(host, peer, got)
		switch {
		case err == nil:
			return nil
		case knownhosts.IsHostUnknown(err):
			err = fmt.Errorf("%w: %s is not in %s. Check it against the machine's own, then set host_key, or log in once with ssh",
				errUnknownHostKey, describe(got), file)
		case knownhosts.IsHostKeyChanged(err):
			err = fmt.Errorf("%w: it is %s, but %s has another. If the machine was rebuilt, drop the old key with ssh-keygen -R and add the new one; otherwise another machine is answering",
				errChangedHostKey, describe(got), file)
		default: // revoked, or a bad certificate
			err = fmt.Errorf("%s rejects the host key %s: %w", file, describe(got), err)
		}
		return distrusted{err}
	}
	return trust{verify, thenTheRest(db.HostKeyAlgorithms(address))}, nil
}

// thenTheRest lets a host that lacks the known kinds of key present another,
// so that the error is about its key and not about algorithms.
func thenTheRest(algorithms []string) []string {
	for _, other := range []string{
		ssh.KeyAlgoED25519, ssh.KeyAlgoECDSA256, ssh.KeyAlgoECDSA384, ssh.KeyAlgoECDSA521, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256,
	} {
		if !slices.Contains(algorithms, other) {
			algorithms = append(algorithms, other)
		}
	}
	return algorithms
}

func describe(key ssh.PublicKey) string { return key.Type() + " " + ssh.FingerprintSHA256(key) }
