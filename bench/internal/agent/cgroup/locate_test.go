//go:build linux

package cgroup

import (
	"strings"
	"testing"

	"github.com/prometheus/procfs"
)

func TestLocate(t *testing.T) {
	mount := func(controllers, root, point string) *procfs.MountInfo {
		m := &procfs.MountInfo{FSType: "cgroup2", Root: root, MountPoint: point, SuperOptions: map[string]string{}}
		for controller := range strings.FieldsSeq(controllers) {
			m.FSType, m.SuperOptions[controller] = "cgroup", ""
		}
		return m
	}
	in := func(controllers, path string) procfs.Cgroup {
		return procfs.Cgroup{HierarchyID: len(controllers), Controllers: strings.Fields(controllers), Path: path}
	}
	type groups = []procfs.Cgroup
	type mounts = []*procfs.MountInfo
	for _, test := range []struct {
		name    string
		groups  groups
		mounts  mounts
		want    hierarchy
		refusal string
	}{
		{
			name:   "hybrid with separate controllers",
			groups: groups{in("cpu", "/"), in("cpuacct", "/"), in("memory", "/a/b"), in("cpuset", "/"), in("", "/")},
			mounts: mounts{mount("cpu", "/", "/c"), mount("cpuacct", "/", "/a"), mount("memory", "/", "/m"), mount("cpuset", "/", "/s"), mount("", "/", "/u")},
			want:   v1{cpu: "/c", cpuacct: "/a", memory: "/m/a/b", cpuset: "/s"},
		},
		{
			name:   "co-mounted in a container, without cpuset",
			groups: groups{in("cpu cpuacct", "/docker/1"), in("memory", "/docker/1/job"), in("cpuset", "/docker/1")},
			mounts: mounts{mount("cpu cpuacct", "/docker/1", "/c"), mount("memory", "/docker/1", "/m")},
			want:   v1{cpu: "/c", cpuacct: "/c", memory: "/m/job"},
		},
		{
			name:    "v1 without memory",
			groups:  groups{in("cpu cpuacct", "/"), in("", "/")},
			mounts:  mounts{mount("cpu cpuacct", "/", "/c"), mount("", "/", "/u")},
			refusal: "memory controller is not mounted",
		},
		{
			name:   "v2 beside a v1 controller that does not matter",
			groups: groups{in("net_cls", "/"), in("", "/user.slice/a.scope")},
			mounts: mounts{mount("", "/", "/u"), mount("net_cls", "/", "/n")},
			want:   v2("/u/user.slice/a.scope"),
		},
		{
			name:   "escaped paths",
			groups: groups{in("", `/a\x2db/c`)},
			mounts: mounts{mount("", `/a\134x2db`, `/my\040groups`)},
			want:   v2("/my groups/c"),
		},
		{name: "a mount of a sibling", groups: groups{in("", "/jobs")}, mounts: mounts{mount("", "/job", "/u")}, refusal: "not mounted"},
		{name: "outside the namespace", groups: groups{in("", "/../a")}, mounts: mounts{mount("", "/", "/u")}, refusal: "not mounted"},
		{name: "no cgroups", refusal: "not mounted"},
	} {
		t.Run(test.name, func(t *testing.T) {
			got, err := locate(test.groups, test.mounts)
			if got != test.want {
				t.Errorf("got %v, want %v", got, test.want)
			}
			checkRefusal(t, err, test.refusal)
		})
	}
}

func checkRefusal(t *testing.T, err error, want string) {
	t.Helper()
	if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
		t.Errorf("error = %v, want %q", err, want)
	}
}
