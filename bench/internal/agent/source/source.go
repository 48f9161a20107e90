//go:build linux

// Package source fetches and builds a target's source block into a cache on
// this machine. It works only on Linux. Of bench it imports spec, programs, result, host, process, scrub and tree.
//
// An entry is built where it stays, since programs remember their paths. It
// counts as finished only once a marker is written, after all else is on disk.
package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store/scrub"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// ErrNoRelease means that a source has releases, but none for this machine.
var ErrNoRelease = errors.New("it has no release for " + runtime.GOARCH)

// Outcome is how obtaining a source went. It holds no credentials.
type Outcome struct {
	// Source is as much as is known, even after a failure.
	Source result.Source
	// Dir holds the source, built.
	Dir string
	// Output is the end of what a failed command printed.
	Output string
}

// Fetcher obtains the sources of one run, and resolves each ref once for all of them.
type Fetcher struct {
	// Cache is the folder that keeps builds.
	Cache   string
	commits map[[2]string]string
}

// Obtain fetches and builds a source, unless the cache has it.
func (f *Fetcher) Obtain(ctx context.Context, s spec.Source) (Outcome, error) {
	release := cmp.Or(s.Releases[runtime.GOARCH], s.Releases[programs.AnyArch])
	if len(s.Releases) > 0 && release.URL == "" {
		return Outcome{}, ErrNoRelease
	}
	address := cmp.Or(s.Git, release.URL)
	o := Outcome{Source: result.Source{URL: publicURL(address), Ref: s.Ref, SHA256: strings.ToLower(release.SHA256)}}
	err := f.obtain(ctx, s, address, &o)
	if err == nil {
		return o, nil
	}
	if failed, found := errors.AsType[commandError](err); found {
		o.Output = withoutCredentials(failed.output, address)
	}
	return o, errors.New(withoutCredentials(err.Error(), address))
}

func (f *Fetcher) obtain(ctx context.Context, s spec.Source, address string, o *Outcome) (err error) {
	key := recipe{Arch: runtime.GOARCH, Files: s.Files, Build: s.Build, Env: s.Env}
	if s.Git != "" {
		if o.Source.Commit, err = f.commit(ctx, s.Git, s.Ref); err != nil {
			return fmt.Errorf("resolve %q: %w", s.Ref, err)
		}
		key.Content = o.Source.Commit
	} else if address != "" {
		key.Content = o.Source.SHA256 + "/" + fileName(address)
	}
	o.Dir, err = cache(f.Cache).provide(ctx, key, func(root *os.Root) (err error) {
		if s.Git != "" {
			err = checkOut(ctx, s.Git, o.Source.Commit, root.Name())
		} else if address != "" {
			err = download(ctx, address, o.Source.SHA256, root)
		}
		if err != nil {
			return fmt.Errorf("fetch %s: %w", o.Source.URL, err)
		}
		for _, name := range slices.Sorted(maps.Keys(s.Files)) {
			if err := writeFile(root, name, strings.NewReader(s.Files[name]), 0o644); err != nil {
				return fmt.Errorf("add its files: %w", err)
			}
		}
		if len(s.Build) == 0 {
			return nil
		}
		if _, err := run(ctx, process.Config{Command: s.Build, Env: s.Env, Dir: root.Name()}); err != nil {
			return fmt.Errorf("build it: %w", err)
		}
		return nil
	})
	return err
}

func (f *Fetcher) commit(ctx context.Context, repository, ref string) (string, error) {
	key := [2]string{publicURL(repository), ref}
	if commit, known := f.commits[key]; known {
		return commit, nil
	}
	commit, err := resolve(ctx, repository, ref)
	if err != nil {
		return "", err
	}
	if f.commits == nil {
		f.commits = map[[2]string]string{}
	}
	f.commits[key] = commit
	return commit, nil
}

// commandError is the end of a command that did not succeed.
type commandError struct {
	error
	output string
}

// run keeps the output of a failure in its error. Git and compilers need the user's variables for proxies, credentials and caches.
func run(ctx context.Context, cfg process.Config) (string, error) {
	cfg.Inherit = true
	output, err := process.Run(ctx, cfg)
	if err != nil {
		return "", commandError{err, output}
	}
	return output, nil
}

// shortestSecret keeps a user such as "git" from being hidden wherever the word occurs.
const shortestSecret = 8

var (
	// urlParts is laxer than net/url, since git takes passwords that are not escaped.
	// Its groups are the scheme, the credentials, the host and path, and the query.
	urlParts = regexp.MustCompile(`^(.*?://)(?:([^/?]*|[^/:]*:\d*[^\d/][^?]*)@)?([^?#]*)\??(.*)$`)
	// userInfo finds the credentials of any URL, such as a submodule's.
	userInfo = regexp.MustCompile(`://[^/\s]*@`)
)

// publicURL drops a URL's user, password and query. A path stays as it is.
func publicURL(address string) string { return urlParts.ReplaceAllString(address, "$1$3") }

// withoutCredentials takes out of text what publicURL takes out of address.
func withoutCredentials(text, address string) string {
	if parts := urlParts.FindStringSubmatch(address); parts != nil {
		text = strings.ReplaceAll(text, address, publicURL(address))
		user, password, _ := strings.Cut(parts[2], ":")
		secrets := []string{password, user}
		for parameter := range strings.SplitSeq(parts[4], "&") {
			secrets = append(secrets, parameter[strings.Index(parameter, "=")+1:])
		}
		for _, secret := range secrets {
			decoded, _ := url.PathUnescape(secret) // empty if it cannot be
			for _, form := range []string{secret, decoded} {
				if len(form) >= shortestSecret {
					text = strings.ReplaceAll(text, form, scrub.Hidden)
				}
			}
		}
	}
	return userInfo.ReplaceAllString(text, "://")
}
