package page

import (
	"maps"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/chart"
	"github.com/rampbench/terraform-provider-bench/bench/internal/render/textfmt"
)

// instanceTable is each target as the suite found it, under each variant.
type instanceTable struct {
	Rows []instanceRow
	// Images and Sides say whether any target has one.
	Images, Sides bool
	Services      []serviceRow
}

type instanceRow struct {
	// Variant is set in its first row alone.
	Variant                           *variant
	Name                              chart.Label
	Version                           string
	Startup, CPU, Heap, Image         string
	TotalCPU, TotalHeap               string
	StartupBar, HeapBar, TotalHeapBar float64
}

func (s *sweep) instances(variants []variant, names map[string]chart.Label) instanceTable {
	type key struct{ limits, target string }
	found := map[key]analysis.Result{}
	var slowest, heaviest float64
	for _, res := range slices.Backward(s.results) {
		if res.Instance != nil {
			found[key{res.Limits, res.Target}] = res
			slowest = max(slowest, orZero(res.Instance.StartupMillis))
			heaviest = max(heaviest, orZero(res.Instance.Idle.Target.Heap), orZero(res.Instance.Idle.Total.Heap))
		}
	}
	var table instanceTable
	for _, v := range variants {
		heading := &v
		for _, target := range s.targets {
			res, ok := found[key{v.key, target}]
			if !ok {
				continue
			}
			instance, idle := res.Instance, res.Instance.Idle
			table.Rows = append(table.Rows, instanceRow{
				Variant: heading, Name: names[target], Version: textfmt.Printable(res.Version), Image: orDash(instance.ImageSize, textfmt.Size),
				Startup: orDash(instance.StartupMillis, textfmt.FromMillis), StartupBar: barOf(orZero(instance.StartupMillis), slowest),
				CPU: orDash(idle.Target.CPU, textfmt.InCores), Heap: orDash(idle.Target.Heap, textfmt.Size), HeapBar: barOf(orZero(idle.Target.Heap), heaviest),
				TotalCPU: orDash(idle.Total.CPU, textfmt.InCores), TotalHeap: orDash(idle.Total.Heap, textfmt.Size), TotalHeapBar: barOf(orZero(idle.Total.Heap), heaviest),
			})
			heading = nil
			table.Images = table.Images || instance.ImageSize != nil
			table.Services = append(table.Services, serviceRows(v, names[target], idle)...)
		}
	}
	table.Sides = len(table.Services) > 0
	return table
}

// serviceRow is what one service of a target used, or all of them.
type serviceRow struct {
	Variant                     string
	Name                        chart.Label
	Service, CPU, Heap, PerUnit string
	First, Total                bool
}

// serviceRows has nothing for a target without side services.
func serviceRows(v variant, target chart.Label, services analysis.Services) []serviceRow {
	if len(services.Sides) == 0 {
		return nil
	}
	var rows []serviceRow
	add := func(service string, use analysis.Use) {
		rows = append(rows, serviceRow{
			Variant: v.Name, Name: target, Service: textfmt.Printable(service), First: len(rows) == 0,
			CPU: orDash(use.CPU, textfmt.InCores), Heap: orDash(use.Heap, textfmt.Size), PerUnit: textfmt.When(use.CPUPerRequest != nil, orDash(use.CPUPerRequest, textfmt.Latency)),
		})
	}
	add("itself", services.Target)
	for _, side := range slices.Sorted(maps.Keys(services.Sides)) {
		add(side, services.Sides[side])
	}
	add("total", services.Total)
	rows[len(rows)-1].Total = true
	return rows
}

func orZero[T int64 | float64](value *T) float64 {
	if value == nil {
		return 0
	}
	return float64(*value)
}

func orDash[T int64 | float64](value *T, format func(float64) string) string {
	if value == nil {
		return textfmt.Dash
	}
	return format(float64(*value))
}

func (t instanceTable) Columns() int {
	columns := 7
	if t.Sides {
		columns += 3
	}
	if t.Images {
		columns++
	}
	return columns
}
