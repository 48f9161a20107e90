package spec

import (
	"maps"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/eval"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/files"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/problem"
	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
)

// Source is where a target's program comes from: a git ref or a release, with
// files added and a build run if it has those. The zero Source fetches nothing.
type Source struct {
	// Git is a repository, and Ref whatever git resolves to a commit in it, or "." for its working tree.
	Git, Ref string
	// Releases is keyed by "amd64", "arm64", or "any" for one that suits every architecture.
	Releases map[string]Release
	// Files maps a slash-separated name in the source's folder to its text.
	Files map[string]string
	// Build is a program and its arguments, and Env is added to its environment.
	Build []string
	Env   map[string]string
}

// Release is a download: a tar.gz, a zip or a bare file.
type Release struct {
	URL string
	// SHA256 is in hex.
	SHA256 string
}

// IsZero reports whether there is no source.
func (s Source) IsZero() bool {
	return s.Git == "" && s.Ref == "" && len(s.Releases)+len(s.Files)+len(s.Build)+len(s.Env) == 0
}

var (
	sourceSchema  = specfile.Schema{Optional: []string{"git", "ref", "files", "build", "env"}, Named: []string{"release"}}
	releaseSchema = specfile.Schema{Required: []string{"url", "sha256"}}

	sha256Digits = regexp.MustCompile(`^[\da-fA-F]{64}$`)
	// unfitRef matches what git would take for an option, an exclusion, a range or a pattern. A search of messages may hold the last two.
	unfitRef  = regexp.MustCompile(`^[-+^]|\pC|^[^:{]*(\.\.|[\s?*\[\\])`)
	localPath = regexp.MustCompile(`^(\.\.?|~)(/|$)`)
)

const emptySource = "needs git and ref, a release block, or files"

func decodeSource(target specfile.Block) Source {
	b := target.Nested("source", sourceSchema)
	// A path that is plainly relative is resolved, and the rest is left to git.
	asRepository := func(value cty.Value) (string, error) {
		name, err := eval.AsString(value)
		if err == nil && localPath.MatchString(name) {
			return b.AsPath(value)
		}
		return name, err
	}
	s := Source{
		Git:   specfile.Get(b, "git", "", asRepository),
		Ref:   specfile.Get(b, "ref", "", eval.AsString),
		Files: specfile.Get(b, "files", nil, eval.AsMap(b.Collector(b.Where).AsText)),
		Build: specfile.Get(b, "build", nil, programs.AsCommand),
		Env:   specfile.Get(b, "env", nil, programs.AsEnv),
	}
	if filepath.IsAbs(s.Git) && s.Ref == "" {
		s.Ref = "."
	}
	for _, declared := range b.Blocks("release") {
		arch := declared.Labels[0]
		release := b.Open(specfile.Labelled("release", arch), declared, releaseSchema)
		if _, taken := s.Releases[arch]; taken {
			b.Refusef(specfile.Labelled("release", arch), "is given twice")
		} else if s.Releases == nil {
			s.Releases = map[string]Release{}
		}
		s.Releases[arch] = Release{specfile.Get(release, "url", "", eval.AsString), specfile.Get(release, "sha256", "", eval.AsString)}
	}
	if b.Muted("git", "files") {
		target.Mute("source")
	} else if target.Has("source") && s.IsZero() {
		target.Refusef("source", emptySource)
	}
	return s
}

func checkSHA256(ps *problem.List, field, digest string) {
	if !sha256Digits.MatchString(digest) {
		ps.Addf(field, "must be the 64 hex digits that sha256sum prints")
	}
}

// problems never quotes a URL, which may hold a password.
func (s Source) problems() problem.List {
	var ps problem.List
	switch {
	case s.IsZero():
		return nil
	case s.Git == "" && len(s.Releases)+len(s.Files) == 0:
		ps.Addf("source", emptySource)
		ps.WithoutFilef("needs git and ref, releases, or files")
	case s.Git != "" && len(s.Releases) > 0:
		ps.Addf("source", "can have git or releases, not both")
	case s.Git == "" && s.Ref != "":
		ps.Addf("source.ref", "needs git, the repository that has this ref")
	case s.Git != "" && s.Ref == "":
		ps.Addf("source.ref", `is missing. Name a branch, tag or commit, such as "main"`)
	case unfitRef.MatchString(s.Ref):
		ps.Addf("source.ref", "must be a branch, tag or commit, not %q", s.Ref)
	case s.Ref == "." && !filepath.IsAbs(s.Git) && !localPath.MatchString(s.Git):
		ps.Addf("source.ref", `is ".", the working tree, which only a repository on this machine has. Set git to its path, such as "."`)
	}
	if strings.HasPrefix(s.Git, "-") || strings.ContainsFunc(s.Git, problem.IsControl) {
		ps.Addf("source.git", "must be a repository's URL or path")
	}
	for _, arch := range slices.Sorted(maps.Keys(s.Releases)) {
		release, field := s.Releases[arch], "source."+specfile.Labelled("release", arch)
		problem.OneOf(&ps, field, arch, "amd64", "arm64", programs.AnyArch)
		if u, err := url.Parse(release.URL); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
			ps.Addf(field+".url", "must be an http or https URL")
		}
		checkSHA256(&ps, field+".sha256", release.SHA256)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Files)) {
		if !files.IsPlainPath(name) {
			ps.Addf("source.files", `must name plain paths inside source.dir, such as "src/main.rs", not %q`, name)
		}
	}
	if len(s.Build) > 0 && s.Build[0] == "" {
		ps.Addf("source.build", "must start with the program to run")
	}
	if len(s.Build) == 0 && len(s.Env) > 0 {
		ps.Addf("source.env", "is only for the build command. Set build, or remove env")
	}
	return ps
}
