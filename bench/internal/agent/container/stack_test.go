//go:build linux

package container

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/cgroup"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
)

type idleGroup struct{ cgroup.Reader }

func (idleGroup) Usage() (store.Usage, error) { return store.Usage{CPU: time.Second}, nil }

func TestHangingDockerDelaysNoSampleAndCanBeCancelled(t *testing.T) {
	asked, installed := filepath.Join(t.TempDir(), "asked"), docker
	docker = tool{}.with("/bin/sh", "-c", `echo >>"$0"; exec sleep 60`, asked)
	defer func() { docker = installed }()
	s := &Stack{group: idleGroup{}, sides: map[string]*side{"db": {group: idleGroup{}}}, done: make(chan struct{})}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	commands := func() int {
		lines, _ := os.ReadFile(asked)
		return len(lines)
	}
	returned := make(chan string, 1)
	go func() { returned <- s.Output(ctx) }()
	for commands() == 0 && len(returned) == 0 {
		time.Sleep(time.Millisecond)
	}
	began := time.Now()
	if usage, err := s.Usage(); err != nil || usage.CPU != time.Second || s.SideUsage()["db"] != usage || s.Exit() != "" {
		t.Errorf("got %+v and %v", usage, err)
	}
	cancel()
	<-returned
	if commands() != 1 || time.Since(began) > queryTimeout/2 {
		t.Errorf("%d commands were run, and sampling and cancelling took %v", commands(), time.Since(began))
	}
}
