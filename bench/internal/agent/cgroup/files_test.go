//go:build linux

package cgroup

import (
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// These tests use plain files, so both versions are covered on any machine.

type files map[string]string

var halfCPU = spec.Limits{CPUs: 0.5, Memory: 64 << 20, CPUPeriod: 10 * time.Millisecond}

func (f files) plant(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range f {
		path := filepath.Join(dir, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
	return dir
}

func (f files) with(changes files) files {
	f = maps.Clone(f)
	maps.Copy(f, changes)
	return f
}

func (f files) check(t *testing.T, dir string) {
	t.Helper()
	for name, want := range f {
		if got, err := os.ReadFile(filepath.Join(dir, name)); err != nil || string(got) != want {
			t.Errorf("%s = %q (%v), want %q", name, got, err, want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checkReadings(t *testing.T, place hierarchy, usage store.Usage, confinement store.Confinement) {
	t.Helper()
	gotUsage, err := place.usage()
	must(t, err)
	gotConfinement, err := place.confinement()
	must(t, err)
	if diff := cmp.Diff(usage, gotUsage) + cmp.Diff(confinement, gotConfinement); diff != "" {
		t.Error(diff)
	}
}

func TestPrepareV2(t *testing.T) {
	self := strconv.Itoa(os.Getpid())
	leaf := filepath.Join(leafName, procsFile)
	root := files{"cgroup.controllers": "cpu memory pids\n", subtreeFile: "", procsFile: "1\n" + self + "\n", leaf: ""}
	scope := root.with(files{"cgroup.type": "domain\n", procsFile: self + "\n"})
	for _, test := range []struct {
		name           string
		before, change files
		refusal        string
	}{
		{"alone in a scope", scope, files{leaf: self, subtreeFile: "+cpu +memory"}, ""},
		{"with cpuset", scope.with(files{"cgroup.controllers": "cpuset cpu memory"}), files{leaf: self, subtreeFile: "+cpuset"}, ""},
		{"the root group", root, files{subtreeFile: "+cpu +memory"}, ""},
		{"prepared before", scope.with(files{subtreeFile: "cpu memory\n"}), nil, ""},
		{"shared", scope.with(files{procsFile: "1\n" + self + "\n"}), nil, "shares its cgroup"},
		{"shared, and without the cpu controller", scope.with(files{procsFile: "1\n" + self + "\n", "cgroup.controllers": "memory pids"}), nil, "a normal login"},
		{"no cpu controller", scope.with(files{"cgroup.controllers": "cpuset memory pids"}), nil, "cpu controller is not delegated"},
	} {
		t.Run(test.name, func(t *testing.T) {
			dir := test.before.plant(t)
			checkRefusal(t, v2(dir).prepare(), test.refusal)
			test.before.with(test.change).check(t, dir)
		})
	}
}

func TestV2Files(t *testing.T) {
	bare := files{
		"cpu.max": "max 100000\n", "memory.max": "max\n",
		"cpu.stat":      "usage_usec 1500\nuser_usec 1000\nnr_periods 9\nnr_throttled 4\n",
		"memory.stat":   "anon 4096\nfile 999999\nshmem 8192\n",
		"memory.events": "oom 3\noom_kill 2\n",
	}
	usage := store.Usage{CPU: 1500 * time.Microsecond, Memory: 12288, Periods: 9, ThrottledPeriods: 4}
	group := v2(bare.plant(t))
	must(t, group.limit(spec.Limits{}, nil))
	checkReadings(t, group, usage, store.Confinement{Cgroup: "v2", Period: defaultPeriod, OOMKills: 2})
	must(t, group.limit(halfCPU, []int{1, 3}))
	checkReadings(t, group, usage, store.Confinement{
		Cgroup: "v2", Quota: 5 * time.Millisecond, Period: 10 * time.Millisecond, Memory: 64 << 20, OOMKills: 2,
	})

	dir := bare.with(files{"cpuset.cpus": "", "memory.swap.max": "max"}).plant(t)
	must(t, v2(dir).limit(halfCPU, []int{1, 3}))
	files{"cpuset.cpus": "1,3", "memory.swap.max": "0"}.check(t, dir)
}

func TestV1Files(t *testing.T) {
	tree := files{
		"cpuset.cpus": "0-3\n", "cpuset.mems": "0\n", "g/cpuset.cpus": "", "g/cpuset.mems": "",
		"g/cpu.cfs_quota_us": "-1\n", "g/cpu.cfs_period_us": "100000\n",
		"g/memory.limit_in_bytes": "9223372036854771712\n", "g/memory.swappiness": "60",
		"g/cpuacct.usage": "1234\n", "g/cpu.stat": "nr_periods 9\nnr_throttled 4\n",
		"g/memory.stat":        "rss 1\ntotal_cache 999999\ntotal_rss 4096\ntotal_shmem 8192\n",
		"g/memory.oom_control": "oom_kill_disable 0\noom_kill 2\n",
	}
	comounted := func(dir string) hierarchy { return v1{dir, dir, dir, dir}.child("g") }
	usage := store.Usage{CPU: 1234, Memory: 12288, Periods: 9, ThrottledPeriods: 4}
	dir := tree.plant(t)
	group := comounted(dir)
	if dirs := group.dirs(); len(dirs) != 1 {
		t.Errorf("co-mounted controllers have directories %v", dirs)
	}
	must(t, group.limit(spec.Limits{}, nil))
	files{"g/cpuset.cpus": "0-3", "g/cpuset.mems": "0"}.check(t, dir)
	checkReadings(t, group, usage, store.Confinement{Cgroup: "v1", Period: defaultPeriod, OOMKills: 2})
	must(t, group.limit(halfCPU, []int{2}))
	files{"g/cpuset.cpus": "2", "g/memory.swappiness": "0"}.check(t, dir)
	checkReadings(t, group, usage, store.Confinement{
		Cgroup: "v1", Quota: 5 * time.Millisecond, Period: 10 * time.Millisecond, Memory: 64 << 20, OOMKills: 2,
	})

	dir = tree.with(files{"g/memory.memsw.limit_in_bytes": ""}).plant(t)
	must(t, comounted(dir).limit(halfCPU, nil))
	files{"g/memory.memsw.limit_in_bytes": "67108864"}.check(t, dir)
}

func TestProcessesAreInEveryHierarchy(t *testing.T) {
	cpu := files{procsFile: "0\n11\n12\n", "below/" + procsFile: "13\n"}.plant(t)
	memory := files{procsFile: "0\n11\n13\n14\n"}.plant(t)
	inGroup, err := (&Group{place: v1{cpu: cpu, cpuacct: cpu, memory: memory}}).Processes()
	must(t, err)
	if diff := cmp.Diff([]int{11, 13}, inGroup); diff != "" {
		t.Error(diff)
	}
}

func TestUnreadableGroupIsAnError(t *testing.T) {
	dir := t.TempDir()
	for _, place := range []hierarchy{v1{dir, dir, dir, dir}, v2(dir)} {
		group := &Group{place: place}
		_, err := group.Usage()
		checkRefusal(t, err, "no such file")
		_, err = group.Confinement()
		checkRefusal(t, err, "no such file")
	}
}

func TestDestroyRefusesOtherGroups(t *testing.T) {
	checkRefusal(t, Destroy([]string{t.TempDir()}), "did not make it")
}
