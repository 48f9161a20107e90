package gitrepo

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/source"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testgit"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

func TestACommitSaysWhatItReverts(t *testing.T) {
	r := testgit.New(t)
	for _, text := range []string{"fast", "slow"} {
		r.Write(map[string]string{"speed": text})
		r.Git("add", ".")
		r.Git("commit", "-m", text)
	}
	slow := r.Git("rev-parse", "HEAD")
	r.Git("revert", "--no-edit", "HEAD")
	r.Git("commit", "--allow-empty", "-m", "Revert "+slow[:7]+" by hand\n\nIt mentions commit abcdef1, and\nreverts\ncommit 1234567abc.")
	b, err := History(t.Context(), r.Dir, slow+"^", "main")
	if err != nil {
		t.Fatal(err)
	}
	for i, want := range [][]string{{slow[:7], "1234567abc"}, {slow}, nil, nil} {
		if got := b.Commits[i].Reverts; !slices.Equal(got, want) {
			t.Errorf("%q reverts %v, want %v", b.Commits[i].Subject, got, want)
		}
	}
}

func TestHistory(t *testing.T) {
	r, ids := testgit.New(t), map[string]string{}
	commit := func(subject string) {
		r.Git("commit", "--allow-empty", "-m", subject+"\n\nA body.")
		ids[subject] = r.Git("rev-parse", "HEAD")
	}
	const awkward = "commit <b>%H</b> \t ü"
	commit("too old")
	commit("fork")
	r.Git("checkout", "-b", "topic")
	commit(awkward)
	r.Git("checkout", "main")
	commit("good")
	r.Git("tag", "-a", "-m", "a tag", "v1")
	r.Git("merge", "--no-ff", "-m", "merge", "topic")
	commit(strings.Repeat("ü", 1000))
	r.Write(map[string]string{"main": "a file with a branch's name"})
	r.Git("checkout", "--orphan", "other")
	commit("unrelated")

	for _, address := range []string{r.Dir, "file://" + r.Dir} {
		b, err := History(t.Context(), address, "v1", "main")
		if err != nil {
			t.Fatal(err)
		}
		var subjects []string
		for i, c := range b.Commits {
			subjects = append(subjects, c.Subject)
			if slices.ContainsFunc(b.Commits[:i], func(earlier store.Commit) bool { return slices.Contains(c.Parents, earlier.ID) }) {
				t.Errorf("%q comes after its parent", c.Subject)
			}
		}
		slices.Sort(subjects)
		if want := []string{awkward, "fork", "good", "merge", strings.Repeat("ü", longestSubject)}; !slices.Equal(subjects, want) ||
			b.Good != ids["good"] || b.Bad != b.Commits[0].ID || !slices.Equal(b.Commits[1].Parents, []string{ids["good"], ids[awkward]}) {
			t.Errorf("%s has %+v", address, b)
		}
		for refs, want := range map[string]string{
			"main v1": "swap them", "v1 v1": "both commit", "v1 topic": "take " + ids["fork"][:10], "v1 other": "no history in common", "v1 mian": `ref "mian"`,
		} {
			good, bad, _ := strings.Cut(refs, " ")
			if _, err := History(t.Context(), address, good, bad); err == nil || !strings.Contains(err.Error(), want) || bad == "mian" && !errors.Is(err, source.ErrUnknownRef) {
				t.Errorf("%s in %s gives %v", refs, address, err)
			}
		}
	}

	shallow := testgit.Repository{TB: t, Dir: t.TempDir()}
	r.Git("clone", "--depth=1", "--branch=main", "file://"+r.Dir, shallow.Dir)
	shallow.Git("fetch", "--depth=1", "origin", "tag", "v1")
	if _, err := History(t.Context(), shallow.Dir, "v1", "main"); err == nil || !strings.Contains(err.Error(), "--unshallow") {
		t.Errorf("a shallow clone gives %v", err)
	}
}
