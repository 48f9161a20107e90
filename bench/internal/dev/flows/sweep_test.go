package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"
)

// An account is a model of EC2, which refuses to remove what is in use.
type account struct {
	tags []leftover
	// holders has, for each resource that exists, those that must go before it.
	holders map[string][]string
	denied  string
}

// addFleet lists holders last, which is the worst order.
func (a *account) addFleet(run, expires string) {
	for _, r := range []struct{ kind, id, holders string }{
		{"vpc", "vpc", "attachment subnet table bastions hosts"},
		{"internet-gateway", "gateway", "attachment"},
		{"", "attachment", "machine"},
		{"route-table", "table", "subnet"},
		{"subnet", "subnet", "machine"},
		{"security-group", "bastions", "machine hosts"},
		{"security-group", "hosts", "machine"},
		{"instance", "machine", ""},
	} {
		id := run + "-" + r.id
		a.holders[id] = nil
		for holder := range strings.FieldsSeq(r.holders) {
			a.holders[id] = append(a.holders[id], run+"-"+holder)
		}
		if r.kind != "" {
			a.tags = append(a.tags, leftover{id, r.kind, expires})
		}
	}
}

func (a *account) call(_ context.Context, args ...string) ([]byte, error) {
	id := args[len(args)-1]
	switch strings.Join(args[:2], " ") {
	case "describe-tags --filters":
		return json.Marshal(map[string][]leftover{"Tags": a.tags})
	case "describe-internet-gateways --internet-gateway-ids":
		if run := strings.TrimSuffix(args[2], "gateway"); a.has(run + "attachment") {
			return json.Marshal([]string{run + "vpc"})
		}
		return []byte("[]"), nil
	case "terminate-instances --instance-ids": // it only begins to
		return nil, nil
	case "detach-internet-gateway --internet-gateway-id":
		id = strings.TrimSuffix(id, "vpc") + "attachment"
	case "wait instance-terminated", "delete-security-group --group-id", "delete-subnet --subnet-id",
		"delete-route-table --route-table-id", "delete-internet-gateway --internet-gateway-id", "delete-vpc --vpc-id":
	default:
		return nil, fmt.Errorf("unknown command %q", args)
	}
	switch {
	case !a.has(id):
		return nil, errors.New("(InvalidID.NotFound)")
	case id == a.denied:
		return nil, errors.New("(UnauthorizedOperation) " + id)
	case slices.ContainsFunc(a.holders[id], a.has):
		return nil, errors.New("(DependencyViolation) " + id)
	}
	delete(a.holders, id)
	return nil, nil
}

func (a *account) has(id string) bool {
	_, ok := a.holders[id]
	return ok
}

func (a *account) sweep(t *testing.T) (left []string, err error) {
	err = sweep(t.Context(), t.Output(), a.call, time.Date(2026, 1, 2, 0, 0, 0, 0, time.UTC))
	return slices.Sorted(maps.Keys(a.holders)), err
}

func TestSweepTakesOnlyWhatHasExpired(t *testing.T) {
	a := account{holders: map[string][]string{}}
	a.addFleet("live", "2026-01-02T00:00:01Z")
	live := slices.Sorted(maps.Keys(a.holders))
	a.addFleet("old", "2026-01-01T23:59:59Z")
	a.addFleet("half", "2026-01-01T00:00:00Z")
	delete(a.holders, "half-attachment")
	for range 2 { // the second time, the tags name what has gone
		if left, err := a.sweep(t); err != nil || !slices.Equal(left, live) {
			t.Errorf("it left %v: %v", left, err)
		}
	}
}

func TestSweepGoesOnAndNamesWhatStays(t *testing.T) {
	a := account{holders: map[string][]string{"odd": nil}, tags: []leftover{{"odd", "vpc", "soon"}}, denied: "first-table"}
	a.addFleet("first", "2026-01-01T00:00:00Z")
	a.addFleet("second", "2026-01-01T00:00:00Z")
	left, err := a.sweep(t)
	if !slices.Equal(left, []string{"first-table", "first-vpc", "odd"}) {
		t.Errorf("it left %v", left)
	}
	says(t, fmt.Sprint(err), "(UnauthorizedOperation) first-table", "(DependencyViolation) first-vpc", `"soon" is not a time`)
}
