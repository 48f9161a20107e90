package bisect

import (
	"slices"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

// history is a graph of commits. A parent that it lacks lies before all that matters.
type history struct {
	// order has every commit before its parents.
	order   []string
	commits map[string]store.Commit
}

func newHistory(commits []store.Commit) history {
	h := history{commits: map[string]store.Commit{}}
	for _, c := range commits {
		h.order, h.commits[c.ID] = append(h.order, c.ID), c
	}
	return h
}

// ancestors includes the commit itself.
func (h history) ancestors(of string) map[string]bool {
	found := map[string]bool{of: true}
	for _, id := range h.order {
		for _, parent := range h.commits[id].Parents {
			found[parent] = found[parent] || found[id]
		}
	}
	return found
}

// between lists the commits that last has and first lacks, oldest first.
func (h history) between(first, last string) []string {
	had, has := h.ancestors(first), h.ancestors(last)
	ids := slices.DeleteFunc(slices.Clone(h.order), func(id string) bool { return had[id] || !has[id] })
	slices.Reverse(ids)
	return ids
}

// line leads from a commit to a descendant, with both. It follows first parents wherever those lead back to the commit.
func (h history) line(from, to string) []string {
	leadsBack := map[string]bool{from: true}
	isOnTheWay := func(id string) bool { return leadsBack[id] }
	for _, id := range slices.Backward(h.order) {
		leadsBack[id] = leadsBack[id] || slices.ContainsFunc(h.commits[id].Parents, isOnTheWay)
	}
	line := []string{to}
	for to != from {
		parents := h.commits[to].Parents
		at := slices.IndexFunc(parents, isOnTheWay)
		if at < 0 {
			return []string{from, line[0]} // only a damaged file has such a history
		}
		to, line = parents[at], append(line, parents[at])
	}
	slices.Reverse(line)
	return line
}

// fork returns the newest commit that both have, or "" if they share none.
func (h history) fork(a, b string) string {
	ofA, ofB := h.ancestors(a), h.ancestors(b)
	if at := slices.IndexFunc(h.order, func(id string) bool { return ofA[id] && ofB[id] }); at >= 0 {
		return h.order[at]
	}
	return ""
}

// reverting lists the commits whose message says that they revert one of some others, oldest first.
func (h history) reverting(others []string) (ids []string) {
	isAmongThem := func(prefix string) bool {
		return slices.ContainsFunc(others, func(id string) bool { return strings.HasPrefix(id, prefix) })
	}
	for _, id := range slices.Backward(h.order) {
		if slices.ContainsFunc(h.commits[id].Reverts, isAmongThem) {
			ids = append(ids, id)
		}
	}
	return ids
}
