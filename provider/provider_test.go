package provider

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/rampbench/terraform-provider-bench/bench"
	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

// The reference is generated from the descriptions, and the manual introduces each resource.
func TestSchemasAreDocumented(t *testing.T) {
	manual, err := os.ReadFile("../docs/terraform.md")
	if err != nil {
		t.Fatal(err)
	}
	resp, err := providerserver.NewProtocol6(New())().GetProviderSchema(t.Context(), &tfprotov6.GetProviderSchemaRequest{})
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range resp.Diagnostics {
		t.Fatalf("%s: %s", d.Summary, d.Detail)
	}

	var walk func(at string, attributes []*tfprotov6.SchemaAttribute)
	walk = func(at string, attributes []*tfprotov6.SchemaAttribute) {
		for _, a := range attributes {
			if a.Description == "" {
				t.Errorf("%s.%s has no description", at, a.Name)
			}
			if a.NestedType != nil {
				walk(at+"."+a.Name, a.NestedType.Attributes)
			}
		}
	}
	for _, schemas := range []map[string]*tfprotov6.Schema{{"provider": resp.Provider}, resp.DataSourceSchemas, resp.ResourceSchemas} {
		for name, schema := range schemas {
			if schema.Block.Description == "" {
				t.Errorf("%s has no description", name)
			}
			if name != "provider" && !strings.Contains(string(manual), "\n## `"+name+"`") {
				t.Errorf("%s has no section in the manual", name)
			}
			walk(name, schema.Block.Attributes)
		}
	}
	for name, schema := range resp.ResourceSchemas {
		if schema.Version < 1 {
			t.Errorf("%s has no schema version", name)
		}
	}
}

// Handles are kept in users' state, so this text must not change, and must always parse.
func TestHandleIsStable(t *testing.T) {
	const want = `{"version":1,"fleet":{"name":"local"}}`
	if got := formatHandle(thisMachine()); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if fleet, err := parseHandle(want); err != nil || fleet.Name != "local" || fleet.Hosts != nil {
		t.Errorf("parsed %+v, %v", fleet, err)
	}
}

func TestAStatusOtherThanOKWarns(t *testing.T) {
	var report analysis.Report
	for _, status := range []analysis.Status{analysis.OK, analysis.Degraded, analysis.Invalid, analysis.Failed, analysis.Skipped} {
		report.Results = append(report.Results, analysis.Result{Target: string(status), Status: status, Output: "cut \xc3"})
	}
	diags := statusWarnings(report, resultKeys(nil), "dir")
	if len(diags) != 4 || diags.HasError() {
		t.Fatalf("got %v, want a warning for each status but ok", diags)
	}
	if detail := diags[0].Detail(); !strings.Contains(detail, "cut \uFFFD") {
		t.Errorf("the output was not made valid UTF-8: %q", detail)
	}
}

func TestAFailedCleanUpIsAWarning(t *testing.T) {
	diags := statusWarnings(analysis.Report{Results: []analysis.Result{
		{Target: "a", Status: analysis.OK, Reasons: []analysis.Reason{{Code: "cleanup", Message: "x is a mount point"}}},
		{Target: "b", Status: analysis.OK, Reasons: []analysis.Reason{{Code: "stepped_down"}}},
	}}, resultKeys(nil), "dir")
	if len(diags) != 1 || diags.HasError() || !strings.Contains(diags[0].Detail(), "x is a mount point") {
		t.Errorf("got %v", diags)
	}
}

func TestResultsValue(t *testing.T) {
	value, err := resultsValue(t.Context(), analysis.Report{Results: []analysis.Result{{
		Target: "a", Status: analysis.Degraded, Rank: new(1), Tied: []string{"b"}, Version: "2.6", Fingerprint: "f",
		Rounds: 2, Spread: map[analysis.Metric]analysis.Spread{analysis.SustainedRPS: {Median: 2, Min: 1, Max: 3}},
		Reasons: []analysis.Reason{{Code: "steal", Message: "much"}},
		Checks: []analysis.CheckResult{
			{Check: "proof", Outcome: analysis.Passed}, {Check: "cache", Outcome: analysis.Broken},
			{Check: "reuse", Outcome: analysis.Relaxed}, {Check: "upload", Outcome: analysis.NotChecked},
		},
		Figures: analysis.Figures{
			SustainedRPS: new(2.0), SustainedMBps: new(3.0), BestWindowRPS: new(4.0), SLORPS: new(5.0),
			ErrorRate: new(0.25), CollapsedToRPS: new(1.0), Hold: &analysis.Hold{OfferedRPS: 2, AchievedRPS: 1.5, Held: true, RefutedRPS: 8},
			CPUPerRequest: new(6.0), PeakMemory: new(int64(7)), Bottleneck: new(analysis.AtTarget),
			Other:   map[analysis.Metric]analysis.Value{"connect_p50_us": {Value: 12}},
			Latency: &analysis.Percentiles{P50: 50, P90: 90, P95: 95, P99: 99, P999: 999, Max: 1000, AtLeast: []string{"max"}},
		},
	}}}, resultKeys(nil))
	const want = `{"a":{"added_p50_us":<null>,"added_p99_us":<null>,"best_window_rps":4.000000,"bottleneck":"target",` +
		`"checks":{"failed":["cache"],"passed":1,"relaxed":["reuse"]},"collapsed_to_rps":1.000000,"connect_p50_us":12.000000,"connect_p99_us":<null>,` +
		`"cpu_per_request_us":6.000000,"error_rate":0.250000,"events":<null>,` +
		`"fingerprint":"f","hold":{"achieved_rps":1.500000,"held":true,"offered_rps":2.000000,"refuted_rps":8.000000},` +
		`"instance":<null>,"knee_rps":<null>,"latency_us":{"at_least":["max"],"max":1000,"p50":50,"p90":90,"p95":95,"p99":99,"p999":999},"mix":<null>,"peak_memory_bytes":7,` +
		`"rank":1,"reasons":[{"code":"steal","message":"much"}],"scenarios":<null>,"slo_rps":5.000000,` +
		`"spread":{"sustained_rps":{"high":<null>,"low":<null>,"max":3.000000,"median":2.000000,"min":1.000000}},"status":"degraded","steal":<null>,` +
		`"sustained_mb_per_s":3.000000,"sustained_rps":2.000000,"tied":["b"],"version":"2.6"}}`
	if got := value.String(); got != want || err != nil {
		t.Errorf("got  %s\nwant %s\n%v", got, want, err)
	}
}

func TestScenariosAreSummedUp(t *testing.T) {
	shared, limited := analysis.Reason{Code: "shared", Message: "one machine"}, analysis.Reason{Code: "errors", Message: "429"}
	skipped := []analysis.Reason{{Code: "skipped", Message: "no zip"}}
	report := analysis.Report{Results: []analysis.Result{
		{Target: "a", Scenario: "list", Status: analysis.Invalid, Reasons: []analysis.Reason{shared, limited}},
		{Target: "b", Scenario: "list", Status: analysis.OK, Version: "2"},
		{Target: "c", Scenario: "list", Status: analysis.Skipped, Reasons: skipped},
		{Target: "a", Scenario: "zip", Status: analysis.Degraded, Reasons: []analysis.Reason{shared}},
		{Target: "b", Scenario: "zip", Status: analysis.Skipped, Reasons: skipped},
	}}
	var got []string
	for _, o := range outcomes(report, resultKeys(nil)) {
		got = append(got, fmt.Sprintf("%s%s %s %v, zip %q", o.Target, o.Version, o.Status, o.Reasons, o.scenarios["zip"].Status))
	}
	want := []string{
		`a invalid [{shared one machine} {errors in list: 429}], zip "degraded"`,
		`b2 ok [], zip "skipped"`,
		`c skipped [{skipped no zip}], zip ""`,
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
	if diags := statusWarnings(report, resultKeys(nil), "dir"); len(diags) != 2 {
		t.Errorf("got %v, want a warning for a and one for c", diags)
	}
}

func TestEveryFigureIsAnAttributeOfAScenarioAnInstanceOrAnEvent(t *testing.T) {
	for _, m := range bench.Metrics() {
		at := tftypes.NewAttributePath()
		field := cmp.Or(m.Path, string(m.Name))
		switch {
		case m.Part == bench.MetricOfEvent:
			at, field = at.WithAttributeName("events").WithElementKeyString("any"), m.PartPath
		case !strings.HasPrefix(m.Path, "instance."):
			at = at.WithAttributeName("scenarios").WithElementKeyString("any")
		}
		for name := range strings.SplitSeq(field, ".") {
			at = at.WithAttributeName(name)
		}
		if typ, _, err := tftypes.WalkAttributePath(resultSchema.Type().TerraformType(t.Context()), at); err != nil || !tftypes.Number.Is(typ.(tftypes.Type)) {
			t.Errorf("%s is %v: %v", m.Name, typ, err)
		}
	}
}
