package eval

import (
	"runtime"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	"github.com/zclconf/go-cty/cty"
)

// doubled applies a body to a seed 40 times over. The body sees its input as x.
func doubled(seed, body string) string {
	return strings.Repeat("[for x in ", 40) + "[" + seed + "]" + strings.Repeat(" : "+body+"]", 40)
}

func TestAmplifiersAreRefusedBeforeTheyAllocate(t *testing.T) {
	const (
		share        = maxBlockSteps / 30 // so that each case is quick
		bytesPerStep = 20
	)
	variables := map[string]cty.Value{
		"text":  cty.StringVal(strings.Repeat("a", 20_000)),
		"lines": cty.StringVal(strings.Repeat("\n", 20_000)),
		"wide":  cty.StringVal(strings.Repeat("é", 20_000)),
	}
	const mixed = `[for i, c in split("", substr(text, 0, 3000)) : [i, c][i % 2]]`
	for name, source := range map[string]string{
		"nested loops":          `[for a in range(1000) : [for b in range(1000) : [for c in range(1000) : c]]]`,
		"nested directives":     `"%{ for a in range(1000) }%{ for b in range(1000) }${text}%{ endfor }%{ endfor }"`,
		"loop that keeps none":  `[for a in range(1000) : [for b in range(1000) : b if false]]`,
		"splat in a loop":       `[for l in [range(1000)] : [for a in l : l[*]]]`,
		"doubled text":          doubled(`"a"`, `"${x}${x}"`),
		"doubled list":          doubled(`[1]`, `concat(x, x)`),
		"doubled number":        doubled(`3`, `x * x`),
		"doubled type":          doubled(`1`, `true ? null : [x, x]`),
		"shared value":          doubled(`1`, `[x, x]`),
		"shared, encoded":       `yamlencode(` + doubled(`1`, `{ a = x, b = x }`) + `)`,
		"shared, flattened":     `flatten(` + doubled(`1`, `[x, x]`) + `)`,
		"shared, compared":      doubled(`1`, `[x, x]`) + ` == 1`,
		"nested try":            strings.Repeat("try(", 40) + "1" + strings.Repeat(")", 40),
		"caught":                `try(format("%9000000000s", "a"), "fine")`,
		"not taken":             `true ? "fine" : format("%9000000000s", "a")`,
		"caught panics":         `[for a in range(1000) : can(indent(-1, "a"))]`,
		"caught ranges":         `[for a in range(1000) : can(range(2000))]`,
		"suggestions":           `[for ` + strings.Repeat("a", 900) + ` in range(10) : can(` + strings.Repeat("b", 900) + `)]`,
		"width":                 `format("%9000000000s", "a")`,
		"width that overflows":  `format("%18446744082709551616s", "a")`,
		"precision":             `format("%.900000000f", 1)`,
		"repeated argument":     `format(replace(text, "a", "%[1]s"), text)`,
		"spread arguments":      `format(["%9000000000s", "a"]...)`,
		"width of each row":     `formatlist("%900000d", range(1000))`,
		"argument of each row":  `formatlist("%d%[2]s%[2]s%[2]s%[2]s", range(1000), text)`,
		"indent":                `indent(20000, lines)`,
		"indent of one line":    `indent("9000000000", "a")`,
		"separator":             `join(text, split("", text))`,
		"replace":               `replace(text, "", text)`,
		"regexreplace":          `regexreplace(text, "a", text)`,
		"references":            `regexreplace(text, ".+", replace(text, "a", "$0"))`,
		"rescanning":            `regexall("a*b|a", text)`,
		"long pattern":          `regex(replace(substr(text, 0, 3000), "a", "a{1000}"), "a")`,
		"groups":                `regexall(replace(substr(text, 0, 500), "a", "()"), text)`,
		"folded ranges":         `regex("(?i)${replace(substr(text, 0, 100), "a", "[B-\\x{1e000}]")}", "a")`,
		"cutset":                `trim(wide, wide)`,
		"deep JSON":             `jsondecode(replace(text, "a", "[[[[[[[[[["))`,
		"exponent in JSON":      `jsondecode("1e600000000")`,
		"exponent as operand":   `"1e600000000" + 1`,
		"exponent as argument":  `ceil("1e600000000")`,
		"exponent in a format":  `format("%d", "1e600000000")`,
		"exponent as index":     `[1]["1e600000000"]`,
		"exponent in a key":     `[1][lower("1E600000000")]`,
		"exponent in tonumber":  `tonumber("1e-600000000")`,
		"long numeral":          `tonumber("0.${replace(text, "a", "11")}")`,
		"mixed conditional":     `true ? ` + mixed + ` : []`,
		"mixed list":            `distinct(` + mixed + `)`,
		"pairs of items":        `distinct(range(1000))`,
		"many things to choose": `coalesce(split("", text)...)`,
	} {
		t.Run(name, func(t *testing.T) {
			expr, diags := hclsyntax.ParseExpression([]byte(source), "", hcl.InitialPos)
			if diags.HasErrors() {
				t.Fatal(diags)
			}
			b := &Budget{spent: maxBlockSteps - share}
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			_, diags = b.Evaluate(expr, Context(variables))
			runtime.ReadMemStats(&after)
			if len(diags) != 1 || !strings.Contains(diags[0].Summary, "steps for one block") {
				t.Errorf("not refused: %v", diags)
			}
			if allocated := after.TotalAlloc - before.TotalAlloc; allocated > share*bytesPerStep {
				t.Errorf("allocated %d bytes", allocated)
			}
		})
	}
}

func TestEverydayWorkIsLinear(t *testing.T) {
	cost := func(source string, n int) int64 {
		names, servers := make([]cty.Value, n), map[string]cty.Value{}
		for i := range names {
			names[i] = integerToString(cty.NumberIntVal(int64(10_000 + i)))
			servers[names[i].AsString()] = cty.ObjectVal(map[string]cty.Value{"port": cty.NumberIntVal(80)})
		}
		b := &Budget{}
		expr, diags := b.ParseTemplate(source, "", hcl.InitialPos)
		if !diags.HasErrors() {
			variables := map[string]cty.Value{"names": cty.TupleVal(names), "servers": cty.ObjectVal(servers)}
			_, diags = b.Evaluate(expr, Context(variables))
		}
		if diags.HasErrors() {
			t.Fatal(source, diags)
		}
		return b.spent
	}
	for _, source := range []string{
		`%{ for i, name in names }${name}:${servers[name].port + i}%{ if i < length(names) - 1 },%{ endif }%{ endfor }`,
		`${[for i, name in names : [names[i], element(names, i + 1), lookup(servers, name, {}), try(servers[name].host, "")]]}`,
		`${join(",", sort(formatlist("%s:%d", names, 80)))}`,
		`${regexreplace(jsonencode(servers), "[0-9]+", "<$0>")}`,
	} {
		if small, large := cost(source, 1000), cost(source, 4000); large > small*41/10 || large > maxBlockSteps/8 {
			t.Errorf("%s takes %d steps for 1000 items, and %d for 4000", source, small, large)
		}
	}
}
