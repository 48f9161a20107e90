//go:build linux

package cgroup

import (
	"os"
	"testing"

	"github.com/prometheus/procfs"
)

func TestLocateContainer(t *testing.T) {
	mounts := []*procfs.MountInfo{{FSType: "cgroup2", Root: "/", MountPoint: "/u"}}
	for path, want := range map[string]hierarchy{
		"/system.slice/docker-c0ffee.scope":            v2("/u/system.slice/docker-c0ffee.scope"),
		"/system.slice/docker-c0ffee.scope/init.scope": v2("/u/system.slice/docker-c0ffee.scope"),
		"/docker/c0ffee": v2("/u/docker/c0ffee"),
		"/user.slice":    nil,
	} {
		got, err := locateContainer([]procfs.Cgroup{{Path: path}}, mounts, "c0ffee")
		if got != want || (err != nil) != (want == nil) {
			t.Errorf("%s: got %v, %v", path, got, err)
		}
	}
}

func TestAnUnrelatedProcessIsNoContainer(t *testing.T) {
	if _, err := OfContainer(os.Getpid(), "no-such-container"); err == nil {
		t.Error("this process's group was taken for a container's")
	}
}
