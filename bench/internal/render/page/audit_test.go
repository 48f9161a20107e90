package page

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testbrowser"
	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// renamed gives a report's targets names as long as those of a sweep's variants.
func renamed(r analysis.Report) analysis.Report {
	long := func(name string) string { return name + "_with_buffers_of_16k_and_four_workers" }
	for i := range r.Results {
		r.Results[i].Target, r.Results[i].Tied = long(r.Results[i].Target), seq.Map(r.Results[i].Tied, long)
	}
	return r
}

// smallSuite has two targets under two sets of limits, and a load and a task, which between them show every part of a suite.
func smallSuite(r analysis.Report) analysis.Report {
	first := r.Results[0].Scenario
	r.Results = slices.DeleteFunc(r.Results, func(res analysis.Result) bool {
		return strings.HasPrefix(res.Target, "birch") || res.Scenario != first && res.Settings.Scenario.Task == nil
	})
	return r
}

func TestEveryKindOfPageIsUsable(t *testing.T) {
	browser := testbrowser.Start(t)
	for name, r := range map[string]analysis.Report{
		"every status": EveryStatus(), "rounds with long names": renamed(closeRace(7)), "no limits": renamed(Unlimited()), "a load": plainLoad(0),
		"events and a mix": Production(), "a sweep": tiedVariants(sizes("1k", "2k", "4k")...),
		"a suite": smallSuite(everyScenario(3)), "pairs": PairInEachState(), "CPU profiles and bisections": withBisections(Profiled()),
	} {
		t.Run(name, func(t *testing.T) { testbrowser.Audit(browser, t, saved(t, render(t, HTML, r))) })
	}
}

func TestLongWordsAndWideTablesAreNeverCutOff(t *testing.T) {
	browser := testbrowser.Start(t)
	for name, r := range map[string]analysis.Report{"a profile": AwkwardText(), "every column": everyColumn(), "a suite": smallSuite(awkwardSuite()), "pairs": awkwardPairs(), "functions and commits": awkwardCPU()} {
		t.Run(name, func(t *testing.T) {
			page := onPhone(browser, t, r)
			page.Unfold()
			// The second is about the narrowest screen on which tables are not yet cards.
			for _, width := range []int64{testbrowser.PhoneWidth, 1140} {
				page.Do(chromedp.EmulateViewport(width, 800))
				page.ExpectNone(fmt.Sprintf("at %d px", width), page.TextFaults())
			}
		})
	}
}

func TestTheAnswerIsOnAPhonesFirstScreen(t *testing.T) {
	browser := testbrowser.Start(t)
	// That is what a browser's own bars leave of a small phone.
	const height = 640
	for name, r := range map[string]analysis.Report{
		"a profile": EveryStatus(), "events": Production(), "a suite": smallSuite(everyScenario(1)),
		"a pair": {Pairs: PairInEachState().Pairs[:1]}, "a bisection": {Bisections: Bisected().Bisections[:1]},
	} {
		t.Run(name, func(t *testing.T) {
			page := onPhone(browser, t, r)
			page.Expect(visible(".answer dt"), "How sure,Problems,Measured")
			page.Expect(fmt.Sprintf(`document.querySelector(".answer").getBoundingClientRect().bottom <= %d`, height), "true")
		})
	}
}

func TestOnPaperAndWithoutTheScript(t *testing.T) {
	browser := testbrowser.Start(t)
	script := regexp.MustCompile(`(?s)<script>.*</script>`)
	for name, r := range map[string]analysis.Report{"a profile": everyColumn(), "a suite": smallSuite(everyScenario(7)), "pairs": PairInEachState()} {
		t.Run(name, func(t *testing.T) {
			page := testbrowser.OpenFile(browser, t, saved(t, script.ReplaceAllString(render(t, HTML, r), "")), nil, testbrowser.PhoneWidth, testbrowser.Phone...)
			page.ExpectNone("without the script", page.TextFaults())
			page.Expect(visible("button:enabled, input"), "")
			page.Expect(visible(".lines path")+".length > 0", "true")
			page.Print()
			page.ExpectNone("on paper", page.TextFaults())
			page.Expect(visible("nav"), "")
			page.Expect(visible(".checks summary")+".length > 0", "true")
		})
	}
}
