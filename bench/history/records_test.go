package history

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/compare"
	"github.com/rampbench/terraform-provider-bench/bench/result"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestARunDatedInTheFutureIsOnlyListed(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	s.now = func() time.Time { return night(2).Report.Started.Add(-time.Minute) }
	future := publish(t, s, night(30))
	if site := contents(t, dir); future.Warning == "" || site[latestIndex] != "" || strings.Contains(site[frontPage], "Latest") {
		t.Errorf("it is the latest; the receipt is %+v", future)
	}
	if warning := publish(t, s, night(0), night(2)).Warning; warning != "" {
		t.Errorf("a clock that is a minute ahead gives %q", warning)
	}
	without := siteOf(t, night(0), night(2))
	for name, text := range contents(t, dir) {
		if (strings.HasPrefix(name, "latest/") || strings.HasPrefix(name, "trends/")) && text != without[name] || name == frontPage && strings.Contains(text, future.ID) {
			t.Errorf("%s depends on the run", name)
		}
	}
	if list := stored(t, s, "runs/index.html"); !strings.Contains(list, future.ID) || strings.Count(list, "dated in the future") != 1 {
		t.Error("the list of runs does not tell of it")
	}
	if reports, err := s.Reports(t.Context(), 1); err != nil || len(reports) != 1 || !reports[0].Started.Equal(night(2).Report.Started) {
		t.Errorf("the newest report is %+v, %v", reports, err)
	}
}

func nightOn(n int, model string) Entry {
	e := night(n)
	for i := range e.Report.Results {
		e.Report.Results[i].Settings.Rig.Hosts = []result.Host{{Role: string(spec.TargetRole), Machine: result.Machine{CPUModel: model}}}
	}
	return e
}

func TestEachModelOfCPUHasItsSeries(t *testing.T) {
	nights := []Entry{nightOn(0, "EPYC 7763"), nightOn(1, "Xeon 8370C"), nightOn(2, "EPYC 7763"), nightOn(3, "Xeon 8370C")}
	first, want := siteOf(t, nights[0]), siteOf(t, nights...)
	series := 0
	for name, text := range want {
		if !strings.HasPrefix(name, "trends/") {
			continue
		}
		series++
		if strings.Contains(first[name], "EPYC") || strings.Contains(text, "<li>EPYC 7763</li><li>2 runs") != (first[name] != "") {
			t.Errorf("%s: the first machine keeps its address, and is named once there is another", name)
		}
	}
	if series != 2 {
		t.Errorf("got %d series", series)
	}

	// The first release stored no models.
	old := siteOf(t, nights[:3]...)
	for name, text := range old {
		old[name] = regexp.MustCompile(`"cpu_models":\{.*?\},`).ReplaceAllString(text, "")
	}
	s := open(t, copyOf(t, old))
	publish(t, s, nights[3])
	for name := range want {
		if strings.HasPrefix(name, recordsFolder) {
			delete(want, name) // a record is written once
		}
	}
	wantFiles(t, s, want)
	reports, err := s.Reports(t.Context(), 1)
	if err != nil || reports[0].Results[0].Settings.Rig.Hosts[0].Machine.CPUModel != "Xeon 8370C" {
		t.Errorf("a baseline lacks its rig: %+v, %v", reports, err)
	}
}

func TestReportsThatGatherOneOldRunAreKeptApartAndInOrder(t *testing.T) {
	gathered := func(n int) Entry {
		e, newer := night(0, "kept"), night(n, "a").Report
		e.Report.Results[0].Runs, newer.Results[0].Runs = []time.Time{e.Report.Started}, []time.Time{newer.Started}
		e.Report.Results = append(e.Report.Results, newer.Results...)
		return e
	}
	s := open(t, t.TempDir())
	publish(t, s, gathered(3), night(2, "a"), gathered(1), gathered(3))
	reports, err := s.Reports(t.Context(), 10)
	if err != nil || len(reports) != 3 {
		t.Fatalf("got %d runs, %v", len(reports), err)
	}
	for i, r := range reports {
		if got, want := compare.LastStarted(r), firstNight.AddDate(0, 0, i+1); !got.Equal(want) {
			t.Errorf("run %d is of %v, want %v", i, got, want)
		}
	}
}
