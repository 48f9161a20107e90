package spec

import (
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"
)

// AnyArch is the key of a release that suits every architecture.
const AnyArch = "any"

// Source is where a target's program comes from: a git ref or a release, with
// files added and a build run if it has those. The zero Source fetches nothing.
type Source struct {
	// Git is a repository, and Ref a tag, branch, full ref or commit in it.
	Git, Ref string
	// Releases is keyed by "amd64", "arm64" or AnyArch.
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
	sourceSchema  = schema{optional: []string{"git", "ref", "files", "build", "env"}, named: []string{"release"}}
	releaseSchema = schema{required: []string{"url", "sha256"}}

	sha256Digits = regexp.MustCompile(`^[\da-fA-F]{64}$`)
	// unfitRef matches what git would take for an option, a pattern or an expression.
	unfitRef  = regexp.MustCompile(`^[-+]|\.\.|@\{|[\s\pC~^:?*\[\\]`)
	localPath = regexp.MustCompile(`^(\.\.?|~)(/|$)`)
)

const emptySource = "needs git and ref, a release block, or files"

func decodeSource(target block) Source {
	b := target.nested("source", sourceSchema)
	carried := &packing{from: b.file, sources: b.sources, budget: b.budget, where: b.ranges["source"]}
	s := Source{
		Git:   attribute(b, "git", "", b.file.asRepository),
		Ref:   attribute(b, "ref", "", asString),
		Files: attribute(b, "files", nil, asMap(carried.asText)),
		Build: attribute(b, "build", nil, asCommand),
		Env:   attribute(b, "env", nil, asEnv),
	}
	for _, declared := range b.content.Blocks.OfType("release") {
		arch := declared.Labels[0]
		release := b.open(b.prefix+labelled("release", arch), declared, releaseSchema)
		if _, taken := s.Releases[arch]; taken {
			b.refuse(labelled("release", arch), "is given twice")
		} else if s.Releases == nil {
			s.Releases = map[string]Release{}
		}
		s.Releases[arch] = Release{attribute(release, "url", "", asString), attribute(release, "sha256", "", asString)}
	}
	if b.muted["source.git"] || b.muted["source.files"] {
		b.muted["source"] = true
	} else if target.first("source") != nil && s.IsZero() {
		target.refuse("source", emptySource)
	}
	return s
}

// asRepository resolves a path that is plainly relative, and leaves the rest to git.
func (f file) asRepository(value cty.Value) (string, error) {
	name, err := asString(value)
	if err == nil && localPath.MatchString(name) {
		return f.asAbsolutePath(value)
	}
	return name, err
}

// problems never quotes a URL, which may hold a password.
func (s Source) problems() problems {
	var ps problems
	switch {
	case s.IsZero():
		return nil
	case s.Git == "" && len(s.Releases)+len(s.Files) == 0:
		ps.addf("source", emptySource)
	case s.Git != "" && len(s.Releases) > 0:
		ps.addf("source", "has git or releases, not both")
	case s.Git == "" && s.Ref != "":
		ps.addf("source.ref", "needs git")
	case s.Git != "" && s.Ref == "":
		ps.addf("source.ref", `is missing. Name a branch, tag or commit, such as "main"`)
	case unfitRef.MatchString(s.Ref):
		ps.addf("source.ref", "must be a branch, tag or commit, not %q", s.Ref)
	}
	if strings.HasPrefix(s.Git, "-") || strings.ContainsFunc(s.Git, isControl) {
		ps.addf("source.git", "must be a repository's URL or path")
	}
	for _, arch := range slices.Sorted(maps.Keys(s.Releases)) {
		release, field := s.Releases[arch], "source."+labelled("release", arch)
		oneOf(&ps, field, arch, "amd64", "arm64", AnyArch)
		if u, err := url.Parse(release.URL); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
			ps.addf(field+".url", "must be an http or https URL")
		}
		ps.sha256(field+".sha256", release.SHA256)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Files)) {
		if !isPlainPath(name) {
			ps.addf("source.files", `must name plain paths inside source.dir, such as "src/main.rs", not %q`, name)
		}
	}
	if len(s.Build) > 0 && s.Build[0] == "" {
		ps.addf("source.build", "must start with the program to run")
	}
	if len(s.Build) == 0 && len(s.Env) > 0 {
		ps.addf("source.env", "is for the build, and there is none")
	}
	return ps
}
