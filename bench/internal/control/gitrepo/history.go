package gitrepo

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/source"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

const (
	mostCommits    = 20_000
	longestSubject = 200
	mostReverts    = 100
)

// History returns the commits that lead from one ref to another, as the start of a bisection. A ref that is unknown gives a RefError without a target.
func History(ctx context.Context, address, good, bad string) (store.Bisection, error) {
	r, ends := repository{}, []string{good, bad}
	var find func(ref string) (string, error)
	var err error
	if IsLocal(address) {
		r, err = open(ctx, address)
		find = func(ref string) (string, error) { return r.resolve(ctx, ref) }
	} else if r.dir, err = os.MkdirTemp("", "bench-history-"); err == nil {
		defer os.RemoveAll(r.dir)
		find = func(ref string) (string, error) { return r.fetchHistory(ctx, address, ref) }
	}
	if err != nil {
		return store.Bisection{}, err
	}
	for i, ref := range ends {
		if ends[i], err = find(ref); err != nil {
			return store.Bisection{}, RefError{Ref: ref, Err: err}
		}
	}
	b := store.Bisection{Good: ends[0], Bad: ends[1]}
	if err = r.checkOrder(ctx, b.Good, b.Bad); err == nil {
		b.Commits, err = r.commits(ctx, b.Good, b.Bad)
	}
	return b, err
}

// fetchHistory copies a ref's commits into the repository, and returns its ID.
func (r repository) fetchHistory(ctx context.Context, address, ref string) (string, error) {
	commit, err := source.Resolve(ctx, gitIn, address, ref)
	if err == nil {
		commit, err = source.FetchHistory(ctx, gitIn, address, r.dir, commit, "")
	}
	return commit, markUnreachable(ctx, err, address)
}

func (r repository) checkOrder(ctx context.Context, good, bad string) error {
	shared, _ := r.git(ctx, "merge-base", good, bad) // it fails if there is none
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case good == bad:
		return fmt.Errorf("the good and the bad ref are both commit %.10s: take an earlier commit as the good one", good)
	case shared == good:
		return nil
	case shared == bad:
		return errors.New("the good commit comes after the bad one: swap them")
	case shared != "":
		return fmt.Errorf("the bad commit does not descend from the good one: take %.10s as the good one, which is the last that both have", shared)
	case r.is(ctx, "--is-shallow-repository"):
		return errors.New("the repository is a shallow clone without the commits in between: run git fetch --unshallow, or clone with the whole history (fetch-depth: 0 on GitHub)")
	}
	return errors.New("the good and the bad commit have no history in common: take an ancestor of the bad commit as the good one")
}

// commits reaches back to where the merged branches began, which may be before the good commit.
func (r repository) commits(ctx context.Context, good, bad string) (commits []store.Commit, _ error) {
	list := func(args ...string) (string, error) {
		return r.git(ctx, append(append([]string{"rev-list", "--max-count=" + strconv.Itoa(mostCommits+1)}, args...), "--")...)
	}
	listing, err := list("--boundary", bad, "^"+good)
	if err != nil {
		return nil, err
	}
	forks := []string{"merge-base", "--octopus", good}
	for line := range strings.FieldsSeq(listing) {
		if id, isBoundary := strings.CutPrefix(line, "-"); isBoundary {
			forks = append(forks, id)
		}
	}
	oldest, err := r.git(ctx, forks...)
	if err != nil {
		oldest = good // they have several roots
	}
	if listing, err = list("--topo-order", "--encoding=UTF-8", "--format=%x00%H %P%x00%s%x00%b%x00", bad, "--not", oldest+"^@"); err != nil {
		return nil, err
	}
	// Git puts a line of its own before each commit's three fields.
	for fields := range slices.Chunk(strings.Split(listing, "\x00"), 4) {
		if len(fields) == 4 {
			commits = append(commits, commitOf(strings.Fields(fields[1]), fields[2], fields[3]))
		}
	}
	if len(commits) > mostCommits {
		return nil, fmt.Errorf("more than %d commits lie between the two, with their branches: take a later good commit", mostCommits)
	}
	return commits, nil
}

// revertedID matches what git revert writes, and what people write by hand.
var revertedID = regexp.MustCompile(`(?i:\brevert\w*\s+(?:of\s+)?(?:commit\s+)?)([0-9a-f]{7,64})\b`)

// commitOf takes a commit's ID, followed by those of its parents.
func commitOf(ids []string, subject, body string) store.Commit {
	c := store.Commit{ID: ids[0], Parents: ids[1:], Subject: fmt.Sprintf("%.*s", longestSubject, strings.ToValidUTF8(subject, "\uFFFD"))}
	for _, match := range revertedID.FindAllStringSubmatch(subject+"\n"+body, mostReverts) {
		c.Reverts = append(c.Reverts, match[1])
	}
	return c
}
