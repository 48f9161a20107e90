package main

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

var (
	//go:embed testdata/main.go
	proxySource string
	//go:embed testdata/slow.go
	slowSource string
)

const bisections, commits = 3, 64

// bisect searches a history in which a commit that is drawn at random costs 10% of the throughput.
func bisect(ctx context.Context, s *spec.Spec, dir string) error {
	o := bench.BisectOptions{Target: s.Targets["built"], Good: fmt.Sprint("main~", commits), Bad: "main", Profile: s.Profiles["quick"], Dir: filepath.Join(dir, "results")}
	o.Target.Source.Git, o.Profile.Origins.Count = filepath.Join(dir, "repository"), 1
	place := 1 + rand.N(commits)
	culprit, err := makeHistory(ctx, o.Target.Source.Git, place)
	if err != nil {
		return err
	}
	began := time.Now()
	report, err := bench.Bisect(ctx, o)
	if err != nil {
		return err
	}
	b := report.Bisections[0]
	fmt.Printf("bisect    commit %2d right=%-5t %d steps %3.0f s, %3.0f s in all: %s\n", place, b.FirstBad != nil && *b.FirstBad == culprit, len(b.Steps), b.Seconds, time.Since(began).Seconds(), b.Description)
	return nil
}

// makeHistory returns the ID of the commit at which the proxy gets slower. Every commit builds another binary.
func makeHistory(ctx context.Context, dir string, place int) (culprit string, err error) {
	git := func(args ...string) string {
		out, gitErr := exec.CommandContext(ctx, "git", append([]string{"-C", dir, "-c", "user.name=a", "-c", "user.email=a@example.com"}, args...)...).Output()
		err = errors.Join(err, gitErr)
		return strings.TrimSpace(string(out))
	}
	err = os.MkdirAll(dir, 0o755)
	git("init", "--initial-branch=main")
	files := map[string]string{"go.mod": "module proxy\n\ngo 1.22\n", "main.go": proxySource, "inspect.go": "package main\n\nfunc inspect() {}\n"}
	for i := 0; i <= commits && err == nil; i++ {
		files["change.go"] = fmt.Sprintf("package main\n\nconst change = %q\n", strings.Repeat("change", i))
		if i == place {
			files["inspect.go"] = slowSource
		}
		for name, text := range files {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
		}
		git("add", ".")
		git("commit", "--message", fmt.Sprint("Change ", i))
		if i == place {
			culprit = git("rev-parse", "HEAD")
		}
	}
	return culprit, err
}
