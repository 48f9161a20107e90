//go:build linux

package container

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testengine"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// closedRegistry is a port on the test's own loopback, where nothing listens.
const closedRegistry = "127.0.0.1:1/"

func testPulling(t *testing.T) {
	const reference = closedRegistry + "app:1"
	program := block(t, fmt.Sprintf("image = %q", reference), nil)
	_, err := Prepare(t.Context(), program, newScope(t), true)
	wantError(t, err, reference, "pulling is off")
	_, err = Prepare(t.Context(), program, newScope(t), false)
	wantError(t, err, "pull "+reference, "refused")
	_, err = Start(t.Context(), program, newScope(t), spec.Limits{}, nil, nil)
	wantError(t, err, "No such image")

	testengine.Docker(t, "tag", "base", reference)
	want := result.Image{Reference: reference}
	_, err = fmt.Sscan(testengine.Docker(t, "inspect", "--format", "{{.Id}} {{.Size}}", "base"), &want.Digest, &want.Size)
	check(t, err)
	images, err := Prepare(t.Context(), program, newScope(t), false)
	check(t, err)
	equal(t, images, []result.Image{want})
}

func testBuild(t *testing.T) {
	build := func(args string) string {
		return "build {\ncontext = \"app\"\ndockerfile = \"ci/Recipe\"\nargs = " + args + "\n}"
	}
	context := files{
		"app/ci/Recipe": `ARG BASE=base
FROM ${BASE} AS parts
FROM scratch
COPY --from=parts / /
COPY . /app/
ARG GREETING
ENV GREETING=$GREETING LD_LIBRARY_PATH=/lib
CMD ["/app/run.sh"]`,
		"app/run.sh":        "#!/bin/sh\necho \"$GREETING\"; echo /app/*; echo end; exec sleep 600",
		"app/secret":        "",
		"app/.dockerignore": "secret\nci",
	}
	program := block(t, build(`{ GREETING = "$USER has ${limits.cpus}" }`), context)
	images := prepare(t, program)
	if len(images) != 1 || !strings.HasPrefix(images[0].Digest, "sha256:") || images[0].Size == 0 {
		t.Errorf("images %+v", images)
	}
	s := start(t, program, newScope(t))
	equal(t, printed(t, s), []string{"$USER has 0.5", "/app/ci /app/run.sh"})
	check(t, s.Stop())

	_, err := Prepare(t.Context(), block(t, build(`{ BASE = "`+closedRegistry+`absent" }`), context), newScope(t), true)
	wantError(t, err, "absent must be on this host")
	_, err = Prepare(t.Context(), block(t, build("{}"), files{"app/ci/Recipe": "FROM scratch\nCOPY no-such-file /"}), newScope(t), true)
	wantError(t, err, "build target", "no-such-file")

	check(t, Purge(t.Context()))
	equal(t, testengine.Docker(t, "images", "--quiet", builtName), "")
	testengine.Docker(t, "inspect", "base")
}

func TestDigest(t *testing.T) {
	record := imageRecord{ID: "id", RepoDigests: []string{"example.com:5000/app@mirror", "app@official"}}
	for reference, want := range map[string]string{
		"app": "official", "app:1": "official", "library/app:1": "official",
		"example.com:5000/app": "mirror", "app@pinned": "pinned", "myapp": "id",
	} {
		equal(t, record.digest(reference), want)
	}
}
