package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

const (
	// configVariable names a file to read in place of ssh's own, as ssh -F does, or is "none".
	configVariable = "BENCH_SSH_CONFIG"
	ignoreConfig   = "set " + configVariable + "=none to log in without ssh's configuration"
	// localTokens are those of ssh_config(5) that describe this machine. Only the last may hold a slash.
	localTokens = "%C/%i/%L/%l/%u/%d"
)

// sshConfig is the settings that OpenSSH would use for one host.
type sshConfig struct {
	// settings holds the values of each keyword, which is in lower case.
	settings map[string][]string
	// tokens holds what ssh puts in place of %h and the like.
	tokens map[string]string
}

// WithPort returns a login's address with the port that Dial would use.
func WithPort(ctx context.Context, login spec.Login) (string, error) {
	host, port := SplitAddress(login.Address)
	if port != "" {
		return login.Address, nil
	}
	config, err := readConfig(ctx, login, true)
	return net.JoinHostPort(host, config.get("port")), err
}

// SplitAddress takes an address whose port is optional.
func SplitAddress(address string) (host, port string) {
	if host, port, err := net.SplitHostPort(address); err == nil {
		return host, port
	}
	return strings.Trim(address, "[]"), ""
}

// readConfig returns the settings for a login, whose own user and port win.
// If routed is set, the way to the host is settled, and ProxyJump and ProxyCommand are left out.
func readConfig(ctx context.Context, login spec.Login, routed bool) (sshConfig, error) {
	host, port := SplitAddress(login.Address)
	file := os.Getenv(configVariable)
	if file == "none" {
		return plainConfig(login)
	}
	// ssh -G connects to nothing. It leaves the tokens in key paths as they are, but expands those in ControlPath.
	args := []string{"-G", "-T", "-o", "ControlPath=" + localTokens}
	for _, option := range [][2]string{{"-F", expandHome(file)}, {"-l", login.User}, {"-p", port}} {
		if option[1] != "" {
			args = append(args, option[:]...)
		}
	}
	if routed {
		args = append(args, "-o", "ProxyCommand=none")
	}
	var stderr tail
	cmd := exec.CommandContext(ctx, "ssh", append(args, "--", host)...)
	cmd.Stderr, cmd.WaitDelay = &stderr, time.Second
	out, err := cmd.Output()
	if err == nil || errors.Is(err, exec.ErrWaitDelay) { // a Match exec may leave a process behind
		return parseConfig(host, out), nil
	}
	err = stderr.attach(cmp.Or(context.Cause(ctx), err))
	// ssh does not start for a user ID that has no name, as is common in containers.
	if !errors.Is(err, exec.ErrNotFound) && !strings.Contains(err.Error(), "No user exists for uid") {
		return sshConfig{}, fmt.Errorf("ssh -G could not read its configuration. Mend that, or %s: %w", ignoreConfig, err)
	}
	if _, missing := os.Stat(expandHome("~/.ssh/config")); missing == nil || file != "" {
		return sshConfig{}, fmt.Errorf("reading %s takes OpenSSH's ssh command. Install it, or %s: %w", cmp.Or(file, "~/.ssh/config"), ignoreConfig, err)
	}
	config, err := plainConfig(login)
	config.settings["identityfile"] = []string{"~/.ssh/id_rsa", "~/.ssh/id_ecdsa", "~/.ssh/id_ed25519"}
	return config, err
}

// plainConfig holds only what a login itself says.
func plainConfig(login spec.Login) (sshConfig, error) {
	host, port := SplitAddress(login.Address)
	config := sshConfig{settings: map[string][]string{"hostname": {host}, "port": {cmp.Or(port, "22")}, "user": {login.User}}}
	if login.User == "" {
		local, err := user.Current()
		if err != nil {
			return config, fmt.Errorf("set user, since the local one has no name: %w", err)
		}
		config.settings["user"][0] = local.Username[strings.LastIndex(local.Username, `\`)+1:] // Windows prefixes the domain
	}
	return config, nil
}

func parseConfig(host string, output []byte) sshConfig {
	c := sshConfig{settings: map[string][]string{}}
	for line := range bytes.Lines(output) {
		keyword, value, _ := strings.Cut(strings.TrimRight(string(line), "\r\n"), " ")
		if value != "none" || keyword == "identityagent" {
			c.settings[keyword] = append(c.settings[keyword], value)
		}
	}
	c.tokens = map[string]string{
		"%%": "%", "%n": host, "%h": c.get("hostname"), "%p": c.get("port"), "%r": c.get("user"),
		"%j": c.get("proxyjump"), "%k": cmp.Or(c.get("hostkeyalias"), host),
	}
	names := strings.Split(localTokens, "/")
	for i, value := range strings.SplitN(c.get("controlpath"), "/", len(names)) {
		c.tokens[names[i]] = value
	}
	return c
}

func (c sshConfig) get(keyword string) string { return cmp.Or(c.settings[keyword]...) }

func (c sshConfig) isOn(keyword string) bool {
	return slices.Contains([]string{"yes", "true"}, c.get(keyword))
}

// refuse is for settings that bench cannot follow, and that it would be wrong to pass over.
func (c sshConfig) refuse(keywords ...string) error {
	for _, keyword := range keywords {
		if value := c.get(strings.ToLower(keyword)); value != "" && value != "no" {
			return fmt.Errorf("ssh's configuration sets %s for it, which bench does not support. Remove that for this host, or %s", keyword, ignoreConfig)
		}
	}
	return nil
}

// allowed returns those of the algorithms that a setting lists.
func (c sshConfig) allowed(keyword string, algorithms []string) []string {
	listed := strings.Split(cmp.Or(c.get(keyword), strings.Join(algorithms, ",")), ",")
	return slices.DeleteFunc(slices.Clone(algorithms), func(name string) bool { return !slices.Contains(listed, name) })
}

var (
	token           = regexp.MustCompile(`%.`)
	tokenOrVariable = regexp.MustCompile(`%.|\$\{\w+\}`)
)

func (c sshConfig) expand(pattern *regexp.Regexp, text string) string {
	return pattern.ReplaceAllStringFunc(text, func(match string) string {
		if match[0] == '$' {
			return os.Getenv(strings.Trim(match, "${}"))
		}
		return c.tokens[match]
	})
}

// path expands a path as ssh does, for which ~ is the home folder in the user database, whatever HOME is.
func (c sshConfig) path(text string) string {
	if rest, inHome := strings.CutPrefix(text, "~/"); inHome && c.tokens["%d"] != "" {
		text = "%d/" + rest
	}
	return expandHome(c.expand(tokenOrVariable, text))
}

func (c sshConfig) paths(keyword string) (paths []string) {
	for _, text := range c.settings[keyword] {
		paths = append(paths, c.path(text))
	}
	return paths
}

// knownHostsFiles returns those that exist. ssh -G joins their paths with spaces, which a path may hold too.
func (c sshConfig) knownHostsFiles() (files []string) {
	words := strings.Fields(c.get("userknownhostsfile") + " " + c.get("globalknownhostsfile"))
	for from := 0; from < len(words); from++ {
		for to := len(words); to > from; to-- {
			file := strings.Join(words[from:to], " ")
			if strings.HasPrefix(file, "~") { // before version 8.4, ssh left that as it was
				file = c.path(file)
			}
			if info, err := os.Stat(file); err == nil && info.Mode().IsRegular() {
				files, from = append(files, filepath.Clean(file)), to-1
				break
			}
		}
	}
	return files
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
