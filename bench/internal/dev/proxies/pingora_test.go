package proxies_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func TestPingoraProgramAgreesWithItsSpec(t *testing.T) {
	launch, stack := render(t, "pingora", job{profile: "grpc", tls: "1.3", log: true, resume: true})
	equal(t, "the container's environment", stack.Target.Env, launch.Env)
	equal(t, "the origins", strings.Split(launch.Env["ORIGINS"], ","), origins)

	program, read := stack.Target.Build.Context, map[string]bool{}
	for _, match := range regexp.MustCompile(`(?:setting|env::var|env::var_os)\("(\w+)"\)`).FindAllStringSubmatch(program["src/main.rs"], -1) {
		read[match[1]] = true
	}
	equal(t, "the variables that it reads", slices.Sorted(maps.Keys(read)), slices.Sorted(maps.Keys(launch.Env)))

	// The program gives its own version as Pingora's.
	own := regexp.MustCompile(`(?m)^version = "(.+)"`).FindStringSubmatch(program["Cargo.toml"])[1]
	equal(t, "crates pinned to "+own, strings.Count(program["Cargo.toml"], `version = "=`+own+`"`), 2)
}

func TestPingoraImageIsBuiltFromFixedReleases(t *testing.T) {
	_, stack := render(t, "pingora", jobs[0])
	for _, pin := range []string{`FROM rust:\d+\.\d+\.\d+-`, `--publish-time \d{4}-`, `cargo install --locked`} {
		if !regexp.MustCompile(pin).MatchString(stack.Target.Build.Context["Dockerfile"]) {
			t.Errorf("the Dockerfile lacks %s", pin)
		}
	}
}
