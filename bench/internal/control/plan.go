// Package control is the controller. It compiles a profile or a suite to stages, prepares the
// targets on a fleet, and for each turn starts an instance and has package conduct run the stages on it.
package control

import (
	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Plan is a turn to run.
type Plan struct {
	Subject
	Workload
	BenchVersion string
	Round        int
	// Listed is the turn's place in a round that is not shuffled, from 1.
	Listed int
	Place  store.Place
	Fleet  *fleet.Fleet
	// TLS is the run's certificate, or nil for plain text.
	TLS   *agent.Certificate
	Store *store.Store
	// Prune frees the fixtures after the turn.
	Prune bool
	// Progress is told where the turn stands; Left is that of the turn alone.
	Progress func(result.Progress)
	// pairing is set for one side of a paired round.
	pairing *store.Pairing
	// sampled is set for a turn that takes a CPU profile.
	sampled bool
}

// Subject is a target under one set of limits, and how this run starts it.
type Subject struct {
	agent.Deployment
	Limits spec.Limits
	// Engine is what runs containers on the target's host, if the run has any.
	Engine string
	// vars is what results say of the target's.
	vars map[string]string
	// needs is what the target's host said of it when the run began.
	needs agent.Needs
	// leftover is what could not be cleaned up after preparing.
	leftover error
}
