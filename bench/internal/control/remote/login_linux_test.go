package remote

import (
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testfleet"
)

func strangerKey(t *testing.T) ed25519.PrivateKey {
	t.Helper()
	_, key, err := ed25519.GenerateKey(nil)
	must(t, err)
	return key
}

func pemOf(t *testing.T, key any, passphrase string) []byte {
	t.Helper()
	block, err := ssh.MarshalPrivateKey(key, "")
	if passphrase != "" {
		block, err = ssh.MarshalPrivateKeyWithPassphrase(key, "", []byte(passphrase))
	}
	must(t, err)
	return pem.EncodeToMemory(block)
}

func serveAgent(t *testing.T, keys []any) {
	t.Helper()
	ring := agent.NewKeyring()
	for _, key := range keys {
		must(t, ring.Add(agent.AddedKey{PrivateKey: key}))
	}
	dir, err := os.MkdirTemp("", "agent") // a socket's path must be short
	must(t, err)
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	must(t, err)
	t.Cleanup(func() { _, _ = listener.Close(), os.RemoveAll(dir) })
	t.Setenv("SSH_AUTH_SOCK", listener.Addr().String())
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() { _, _ = agent.ServeAgent(ring, conn), conn.Close() }()
		}
	}()
}

func TestKeys(t *testing.T) {
	f := testfleet.Start(t)
	right, err := ssh.ParseRawPrivateKey(f.KeyPEM)
	must(t, err)
	wrong := pemOf(t, strangerKey(t), "")
	encrypted := writeFile(t, pemOf(t, right, "secret"))
	var crowd []any
	for range 8 {
		crowd = append(crowd, strangerKey(t))
	}
	t.Setenv("HOME", filepath.Dir(f.KeyFile))
	for name, tc := range map[string]struct {
		file   string
		keys   [][]byte
		agent  []any
		is     error
		phrase string
	}{
		"file":                     {file: f.KeyFile},
		"file under ~":             {file: "~/" + filepath.Base(f.KeyFile)},
		"file before a full agent": {file: f.KeyFile, agent: crowd},
		"provider after others":    {file: writeFile(t, wrong), keys: [][]byte{wrong, f.KeyPEM}},
		"provider without file":    {file: "/no/such/key", keys: [][]byte{f.KeyPEM}},
		"agent":                    {agent: []any{crowd[0], right}},
		"encrypted, in the agent":  {file: encrypted, agent: append(crowd[:8:8], right)},
		"encrypted":                {file: encrypted, phrase: "ssh-agent"},
		"encrypted, others in it":  {file: encrypted, agent: crowd[:1], phrase: "ssh-agent"},
		"none":                     {phrase: "no key to log in with"},
		"missing file":             {file: "/no/such/key", phrase: "no such file"},
		"key in place of path":     {file: string(f.KeyPEM), phrase: "instead of a path"},
		"damaged":                  {keys: [][]byte{f.KeyPEM[:200]}, phrase: "key 1 of private_keys"},
		"wrong":                    {keys: [][]byte{wrong}, is: errKeyRefused, phrase: "authorized_keys"},
		"too many":                 {agent: crowd, is: errKeyRefused, phrase: "limit of tries"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Setenv("SSH_AUTH_SOCK", filepath.Join(t.TempDir(), "stale"))
			if tc.agent != nil {
				serveAgent(t, tc.agent)
			}
			cfg := configOf(f, testfleet.Origin2)
			cfg.Login.PrivateKeyFile, cfg.Keys = tc.file, tc.keys
			if tc.phrase == "" {
				connect(t, cfg, quick())
				return
			}
			_, err := dial(t.Context(), cfg, quick())
			wantError(t, err, tc.is, tc.phrase)
		})
	}
}

func TestHostKeys(t *testing.T) {
	f := testfleet.Start(t)
	keys, other := f.HostKeys(testfleet.Origin1), f.HostKeys(testfleet.Origin2)[0]
	for name, tc := range map[string]struct {
		host, pinned string
		known        string // HOST and HASH stand for the address
		is           error
		phrase       string
	}{
		"pinned ed25519":     {pinned: keys[0] + " a comment\n"},
		"pinned ecdsa":       {pinned: keys[1]},
		"pinned rsa":         {pinned: keys[2]},
		"known ed25519":      {known: "HOST " + keys[0]},
		"known rsa":          {known: "HOST " + keys[2]},
		"hashed ecdsa":       {known: "HASH " + keys[1]},
		"pin over known":     {pinned: keys[0], known: "HOST " + other},
		"unknown":            {known: "elsewhere " + keys[0], is: errUnknownHostKey, phrase: "set host_key"},
		"no known_hosts":     {is: errUnknownHostKey, phrase: "does not exist"},
		"changed pin":        {pinned: other, is: errChangedHostKey, phrase: "update host_key"},
		"changed known":      {known: "HASH " + other, is: errChangedHostKey, phrase: "ssh-keygen -R"},
		"kind that it lacks": {host: testfleet.Origin2, pinned: keys[1], is: errChangedHostKey, phrase: "SHA256:"},
		"revoked":            {known: "HOST " + keys[0] + "\n@revoked * " + keys[0], phrase: "revoked"},
		"private key as pin": {pinned: string(f.KeyPEM), phrase: "not a public key"},
	} {
		t.Run(name, func(t *testing.T) {
			if tc.host == "" {
				tc.host = testfleet.Origin1
			}
			r := new(relay)
			cfg := r.before(t, configOf(f, tc.host))
			cfg.Login.HostKey = tc.pinned
			home, host := t.TempDir(), knownhosts.Normalize(cfg.Login.Address)
			t.Setenv("HOME", home)
			if tc.known != "" {
				text := strings.NewReplacer("HOST ", host+" ", "HASH ", knownhosts.HashHostname(host)+" ").Replace(tc.known)
				must(t, os.Mkdir(filepath.Join(home, ".ssh"), 0o700))
				must(t, os.WriteFile(filepath.Join(home, ".ssh", "known_hosts"), []byte(text+"\n"), 0o600))
			}
			if tc.phrase == "" {
				connect(t, cfg, quick())
				return
			}
			_, err := dial(t.Context(), cfg, quick())
			wantError(t, err, tc.is, tc.phrase)
			if n := r.connections.Load(); n > 1 || errors.Is(err, errUnreachable) || (errors.Is(err, errUnknownHostKey) && errors.Is(err, errChangedHostKey)) {
				t.Errorf("%v after %d connections; want one verdict, at once", err, n)
			}
		})
	}
}

func TestBastion(t *testing.T) {
	t.Parallel()
	f := testfleet.Start(t)
	cfg := configOf(f, testfleet.Origin4)
	address, _, _ := net.SplitHostPort(cfg.Login.Address)
	cfg.Login.KnownHostsFile = writeFile(t, []byte(address+" "+cfg.Login.HostKey+"\n"))
	cfg.Login.Address, cfg.Login.HostKey = address, ""
	h := ready(t, cfg, quick())
	if name := output(t, h, "uname -n"); name != "origin-4\n" || h.Address.String() != address || h.Arch != runtime.GOARCH {
		t.Errorf("reached %q, an %s at %v", name, h.Arch, h.Address)
	}

	changed := cfg
	changed.Bastion.HostKey = f.HostKeys(testfleet.Origin4)[0]
	_, err := dial(t.Context(), changed, quick())
	wantError(t, err, errChangedHostKey, "its bastion")

	changed = cfg
	changed.Login.HostKey = cfg.Bastion.HostKey
	_, err = dial(t.Context(), changed, quick())
	wantError(t, err, errChangedHostKey, `"origin-4": the host key`)

	restart := f.StopSSH(testfleet.Bastion)
	addToSSHConfig(t, f, testfleet.Bastion, "AllowTcpForwarding no")
	restart()
	_, err = dial(t.Context(), cfg, quick())
	wantError(t, err, nil, "AllowTcpForwarding")
}

// addToSSHConfig puts a line first, where it wins.
func addToSSHConfig(t *testing.T, f *testfleet.Fleet, host, line string) {
	t.Helper()
	editEtc(t, f, host, "sshd_config", "1i "+line)
}

func editEtc(t *testing.T, f *testfleet.Fleet, host, file, sed string) {
	t.Helper()
	_, err := f.Exec(host, "sh", "-c", `sed "$1" "/etc/$0" >"/run/$0" && mount --bind "/run/$0" "/etc/$0"`, file, sed)
	must(t, err)
}

func TestPrivilege(t *testing.T) {
	t.Parallel()
	f := testfleet.Start(t)
	for user, want := range map[string]string{testfleet.Root: "root \n", testfleet.Sudoer: "root bench\n", testfleet.Guest: "guest \n"} {
		cfg := configOf(f, testfleet.Target)
		cfg.Login.User = user
		h := ready(t, cfg, quick())
		folder := filepath.Join(f.HomeOf(testfleet.Target, user), agentFolder)
		got := output(t, h, `touch "$1/bench-agent-linux-amd64" && echo "$(id -un) $SUDO_USER"`, folder)
		if got != want {
			t.Errorf("%s: the agent is %q; want %q", user, got, want)
		}
		wantError(t, h.Remove(t.Context()), nil, "not empty")
		if left, _ := os.ReadDir(folder); len(left) != 1 {
			t.Errorf("%s: beside the user's file, Remove left %v", user, left)
		}
		must(t, errors.Join(os.Remove(filepath.Join(folder, "bench-agent-linux-amd64")), h.Remove(t.Context()), h.Remove(t.Context())))
		if _, err := os.Stat(folder); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("%s: after Remove: %v", user, err)
		}
	}
}

func TestOddLogins(t *testing.T) {
	t.Parallel()
	f := testfleet.Start(t)
	shell := f.Path(testfleet.Target, "/run/shell")
	setShell := func(body string) { must(t, os.WriteFile(shell, []byte("#!/bin/sh\n"+body+"\n"), 0o755)) }
	editEtc(t, f, testfleet.Target, "passwd", "s|/bin/sh$|/run/shell|")
	cfg := configOf(f, testfleet.Target)

	// It knows no syntax but that which all shells share.
	setShell(`printf 'system=Plan9\n%9000s' welcome; echo warning >&2; [ "$2" = "exec /bin/sh" ] && $2`)
	if got := output(t, ready(t, cfg, quick()), "echo clean"); got != "clean\n" {
		t.Errorf("got %q through a noisy shell", got)
	}

	setShell(`echo 'Please log in as another user'; exit 1`)
	_, err := dial(t.Context(), cfg, quick())
	wantError(t, err, nil, "cannot run /bin/sh", "as another user")

	must(t, os.WriteFile(f.Path(testfleet.Origin2, "/run/bin/uname"), []byte("#!/bin/sh\necho FreeBSD\n"), 0o755))
	_, err = dial(t.Context(), configOf(f, testfleet.Origin2), quick())
	wantError(t, err, nil, "FreeBSD", "need Linux")
}
