package remote

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testfleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testparts"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// useHome puts an ssh on PATH that is the real one, with a home of the test's and without
// the machine's /etc/ssh. Setting HOME would not do, since ssh asks the user database.
func useHome(t *testing.T, files map[string]string) (home string) {
	t.Helper()
	home, bin := filepath.Join(t.TempDir(), "a home"), t.TempDir()
	must(t, os.MkdirAll(filepath.Join(home, ".ssh"), 0o700))
	for name, text := range files {
		must(t, os.WriteFile(filepath.Join(home, ".ssh", name), []byte(text+"\n"), 0o600))
	}
	passwd := writeFile(t, []byte("root:x:0:0::"+home+":/bin/sh\n"))
	const script = `"$0" --bind "$1" /etc/passwd; [ ! -d /etc/ssh ] || "$0" -t tmpfs tmpfs /etc/ssh; shift; exec "$@"`
	command := quote(testparts.Program(t, "unshare"), "--mount", "sh", "-ec", script, testparts.Program(t, "mount"), passwd, testparts.Program(t, "ssh"))
	must(t, os.WriteFile(filepath.Join(bin, "ssh"), []byte("#!/bin/sh\nexec "+command+` "$@"`+"\n"), 0o755))
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	t.Setenv("HOME", home)
	t.Setenv("SHELL", "/bin/sh")
	t.Setenv(configVariable, "")
	return home
}

// certify makes a host accept a new authority, and returns a key that gets in only with the certificate.
func certify(t *testing.T, f *testfleet.Fleet, host string) (key, certificate string) {
	t.Helper()
	authority, err := ssh.NewSignerFromKey(strangerKey(t))
	must(t, err)
	private := strangerKey(t)
	public, err := ssh.NewPublicKey(private.Public())
	must(t, err)
	c := &ssh.Certificate{Key: public, CertType: ssh.UserCert, ValidPrincipals: []string{testfleet.Root}, ValidBefore: ssh.CertTimeInfinity}
	must(t, c.SignCert(rand.Reader, authority))
	editEtc(t, f, host, "authorized_keys", "1i cert-authority "+string(ssh.MarshalAuthorizedKey(authority.PublicKey())))
	return string(pemOf(t, private, "")), string(ssh.MarshalAuthorizedKey(c))
}

func TestSSHConfig(t *testing.T) {
	f := testfleet.Start(t)
	ip := func(host string) string { return strings.TrimSuffix(f.Login(host).Address, ":22") }
	var known string
	for _, host := range []string{testfleet.Bastion, testfleet.Origin2, testfleet.Origin3, testfleet.Origin4} {
		known += ip(host) + " " + f.HostKeys(host)[0] + "\n"
	}
	key, hostKey, otherHostKey := string(f.KeyPEM), f.HostKeys(testfleet.Origin2)[0], f.HostKeys(testfleet.Origin3)[0]
	private, err := ssh.ParseRawPrivateKey(f.KeyPEM)
	must(t, err)
	signer, err := ssh.NewSignerFromKey(private)
	must(t, err)
	certified, certificate := certify(t, f, testfleet.Origin2)
	var crowd []any
	for range 8 {
		crowd = append(crowd, strangerKey(t))
	}
	_, relayPort, _ := net.SplitHostPort(new(relay).before(t, configOf(f, testfleet.Origin2)).Login.Address)
	hidden := "HostName " + ip(testfleet.Origin4) + "\n"
	rest := fmt.Sprintf("\nHost box\nHostName %s\nHost jump\nHostName %s\nUser guest\nHost outer\nHostName %s", ip(testfleet.Origin2), ip(testfleet.Bastion), ip(testfleet.Origin3))

	type files = map[string]string
	for name, tc := range map[string]struct {
		config string // for the alias box, which is otherwise origin-2
		files  files  // in ~/.ssh. The key is id_ed25519 and all hosts are known, unless those files are given
		agent  []any
		given  Config // what the spec says. Where it says nothing, ssh itself must get the same answer
		want   string // who and where the login is, if not "root origin-2"
		fails  string
	}{
		"an alias and a default key": {},
		"User":                       {config: "User guest", want: "guest origin-2"},
		"Port and HostKeyAlias":      {config: "HostName 127.0.0.1\nHostKeyAlias named\nPort " + relayPort, files: files{"known_hosts": "named " + hostKey}},
		"Include and Match":          {config: "Include more", files: files{"more": "Match originalhost box\nUser guest"}, want: "guest origin-2"},
		"IdentityFile":               {config: `IdentityFile "${HOME}/.ssh/%r at %n"`, files: files{"id_ed25519": "", "root at box": key}},
		"IdentitiesOnly":             {config: "IdentitiesOnly yes", agent: crowd},
		"a public IdentityFile": {
			config: "IdentityFile ~/.ssh/k.pub", files: files{"k.pub": string(ssh.MarshalAuthorizedKey(signer.PublicKey()))}, agent: append(crowd[:8:8], private),
		},
		"no IdentityAgent":       {config: "IdentityAgent none", agent: crowd},
		"a default certificate":  {files: files{"id_ed25519": certified, "id_ed25519-cert.pub": certificate}},
		"CertificateFile":        {config: "CertificateFile %d/.ssh/pass", files: files{"id_ed25519": certified, "pass": certificate}},
		"UserKnownHostsFile":     {config: `UserKnownHostsFile /no/such "~/.ssh/lab hosts"`, files: files{"known_hosts": "", "lab hosts": known}},
		"ProxyJump":              {config: hidden + "ProxyJump jump", want: "root origin-4"},
		"two jumps":              {config: hidden + "ProxyJump outer,ssh://guest@" + ip(testfleet.Bastion) + ":22", want: "root origin-4"},
		"ProxyCommand":           {config: hidden + "ProxyCommand ssh -W %h:%p jump", want: "root origin-4"},
		"Ciphers":                {config: "Ciphers aes256-ctr"},
		"the spec's user":        {config: "User nobody", given: Config{Login: spec.Login{User: "guest"}}, want: "guest origin-2"},
		"the spec's port":        {config: "Port 1", given: Config{Login: spec.Login{Address: "box:22"}}},
		"the spec's key":         {config: "IdentitiesOnly yes", files: files{"id_ed25519": ""}, given: Config{Keys: [][]byte{f.KeyPEM}}},
		"the spec's certificate": {files: files{"id_ed25519": "", "k": certified, "k-cert.pub": certificate}, given: Config{Login: spec.Login{PrivateKeyFile: "~/.ssh/k"}}},
		"the spec's bastion":     {config: hidden + "ProxyCommand false", given: Config{Bastion: spec.Login{Address: "jump"}}, want: "root origin-4"},
		"direct":                 {config: "ProxyJump 127.0.0.1:1", given: Config{Direct: true}},
		"the spec's host key":    {given: Config{Login: spec.Login{HostKey: otherHostKey}}, fails: "update host_key"},
		"the spec's known hosts": {given: Config{Login: spec.Login{KnownHostsFile: "/no/such"}}, fails: "is unknown"},
		"known, but not to ssh":  {config: "UserKnownHostsFile /dev/null\nStrictHostKeyChecking no"},
		"an unknown key":         {config: "StrictHostKeyChecking no", files: files{"known_hosts": ""}, fails: "says in StrictHostKeyChecking"},
		"a changed key":          {config: "StrictHostKeyChecking no\nUserKnownHostsFile ~/.ssh/lab", files: files{"lab": "* " + otherHostKey}, fails: "has changed"},
		"an unknown jump host":   {config: "ProxyJump jump", files: files{"known_hosts": ip(testfleet.Origin2) + " " + hostKey}, fails: "(ProxyJump): the host key is unknown"},
		"no certificate":         {files: files{"id_ed25519": certified}, fails: "no key was accepted"},
		"an encrypted key":       {files: files{"id_ed25519": string(pemOf(t, private, "secret"))}, fails: "id_ed25519 is encrypted"},
		"a loop":                 {config: "ProxyJump jump\nHost jump\nProxyJump box", fails: "Look for a loop"},
		"a missing command":      {config: "ProxyCommand /no/such/%h", fails: "ProxyCommand failed: exit status 127"},
		"a mistake":              {config: "Hots box", fails: "Bad configuration option"},
		"RevokedHostKeys":        {config: "RevokedHostKeys /no/such", fails: "sets RevokedHostKeys"},
		"BindAddress":            {config: "BindAddress 127.0.0.1", fails: "sets BindAddress"},
		"no cipher":              {config: "Ciphers aes192-cbc", fails: "none of the Ciphers"},
	} {
		t.Run(name, func(t *testing.T) {
			all := files{"config": "Host box\n" + tc.config + rest, "id_ed25519": key, "known_hosts": known}
			maps.Copy(all, tc.files)
			useHome(t, all)
			if tc.agent != nil {
				serveAgent(t, tc.agent)
			}
			cfg := tc.given
			cfg.Name, cfg.Login.Address = "a", cmp.Or(cfg.Login.Address, "box")
			if tc.fails != "" {
				_, err := dial(t.Context(), cfg, quick())
				wantError(t, err, nil, tc.fails)
				return
			}
			const script = `echo "$(id -un) $(uname -n)"`
			want := cmp.Or(tc.want, "root origin-2") + "\n"
			if got, err := connect(t, cfg, quick()).run(t.Context(), script); got != want {
				t.Errorf("bench got %q (%v), want %q", got, err, want)
			}
			if reflect.ValueOf(tc.given).IsZero() {
				// The jump hosts' ssh is this one's child, and shares its mounts.
				if got, err := exec.CommandContext(t.Context(), "ssh", "-o", "BatchMode=yes", "box", script).Output(); string(got) != want {
					t.Errorf("ssh got %q (%v), want %q", got, err, want)
				}
			}
		})
	}

	t.Run("without ssh", func(t *testing.T) {
		home := useHome(t, files{"id_ed25519": key, "known_hosts": known})
		t.Setenv("PATH", t.TempDir())
		cfg := Config{Name: "a", Login: spec.Login{Address: ip(testfleet.Origin2)}}
		connect(t, cfg, quick())
		must(t, os.WriteFile(filepath.Join(home, ".ssh", "config"), nil, 0o600))
		_, err := dial(t.Context(), cfg, quick())
		wantError(t, err, nil, "takes OpenSSH's ssh command")
		t.Setenv(configVariable, "none")
		_, err = dial(t.Context(), cfg, quick())
		wantError(t, err, nil, "no key to log in with")
	})
}

func TestWithPort(t *testing.T) {
	t.Setenv("PATH", filepath.Dir(testparts.Program(t, "ssh")))
	t.Setenv(configVariable, writeFile(t, []byte("Host box\nPort 2222\n")))
	for address, want := range map[string]string{"box": "box:2222", "box:22": "box:22", "other": "other:22", "::1": "[::1]:22", "[::1]": "[::1]:22"} {
		if got, err := WithPort(t.Context(), spec.Login{Address: address}); got != want || err != nil {
			t.Errorf("%s: got %s (%v), want %s", address, got, err, want)
		}
	}
}
