package remote

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"slices"
	"strings"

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

func newTrust(login spec.Login, config sshConfig) (trust, error) {
	if login.HostKey != "" {
		return pinned(login.HostKey)
	}
	name := net.JoinHostPort(config.get("hostname"), config.get("port"))
	if alias := config.get("hostkeyalias"); alias != "" {
		name = net.JoinHostPort(alias, "22") // which is listed without a port
	}
	if login.KnownHostsFile != "" {
		return known(config, name, login.KnownHostsFile)
	}
	if err := config.refuse("RevokedHostKeys"); err != nil {
		return trust{}, err
	}
	// The usual file also serves a host that the configured ones lack, as where UserKnownHostsFile is /dev/null.
	const usual = "~/.ssh/known_hosts"
	files := config.knownHostsFiles()
	if db, err := knownhosts.NewDB(files...); err == nil && len(db.HostKeys(name)) == 0 && !slices.Contains(files, expandHome(usual)) {
		files = append(files, usual)
	}
	return known(config, name, files...)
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

// known trusts the keys that the files list under name, which has a port.
func known(config sshConfig, name string, files ...string) (trust, error) {
	var paths []string
	for i, file := range files {
		if _, err := os.Stat(expandHome(file)); errors.Is(err, fs.ErrNotExist) {
			files[i] += " (which does not exist)"
		} else {
			paths = append(paths, expandHome(file))
		}
	}
	db, err := knownhosts.NewDB(paths...)
	if err != nil {
		return trust{}, fmt.Errorf("read the known hosts: %w", err)
	}
	file := strings.Join(files, " or ")
	verify := func(_ string, peer net.Addr, got ssh.PublicKey) error {
		err := db.HostKeyCallback()(name, peer, got)
		switch {
		case err == nil:
			return nil
		case knownhosts.IsHostUnknown(err):
			err = fmt.Errorf("%w: %s is not in %s. Check it against the machine's own, then set host_key, or log in once with ssh%s",
				errUnknownHostKey, describe(got), file, unusedTrust(config))
		case knownhosts.IsHostKeyChanged(err):
			err = fmt.Errorf("%w: it is %s, but %s has another. If the machine was rebuilt, drop the old key with ssh-keygen -R and add the new one; otherwise another machine is answering",
				errChangedHostKey, describe(got), file)
		default: // revoked, or a bad certificate
			err = fmt.Errorf("%s rejects the host key %s: %w", file, describe(got), err)
		}
		return distrusted{err}
	}
	algorithms := config.allowed("hostkeyalgorithms", thenTheRest(db.HostKeyAlgorithms(name)))
	if len(algorithms) == 0 {
		return trust{}, errors.New("HostKeyAlgorithms in ssh's configuration allows no kind of host key that bench can check for it. Set host_key")
	}
	return trust{verify, algorithms}, nil
}

// unusedTrust returns a sentence on the settings by which ssh may accept a key that bench does not, if there are any.
func unusedTrust(config sshConfig) string {
	var unused []string
	if slices.Contains([]string{"no", "false", "accept-new"}, config.get("stricthostkeychecking")) {
		unused = append(unused, "StrictHostKeyChecking")
	}
	for _, keyword := range []string{"KnownHostsCommand", "VerifyHostKeyDNS", "NoHostAuthenticationForLocalhost"} {
		if !slices.Contains([]string{"", "no", "false"}, config.get(strings.ToLower(keyword))) {
			unused = append(unused, keyword)
		}
	}
	if unused == nil {
		return ""
	}
	return ". bench accepts only keys that are listed, whatever ssh's configuration says in " + strings.Join(unused, " and ")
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
