package eval

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/hclsyntax"
	hcljson "github.com/hashicorp/hcl/v2/json"
	"github.com/zclconf/go-cty/cty"
)

// samples are of every type, with the edges at which a shortcut could differ from cty.
var samples = []string{
	`0`, `-0`, `1`, `-3`, `0.5`, `9007199254740993`, `pow(2, 60)`, `1/0`, `"1"`, `"a"`, `"%v-%s"`, `true`, `null`, `unknown`, `nope`,
	`[]`, `[1, 1.0, 0, -0, 2]`, `["a", "b", "a"]`, `["a", 1, true]`, `[null, "a"]`, `[unknown]`, `[[1], [1], [2]]`, `[[1], [2, 3]]`,
	`[{ a = 1 }, { a = 1 }, { a = 0.1 }]`, `range(3)`, `range(0)`, `split(",", "a,b")`,
	`{}`, `{ a = 1, "1" = 2 }`, `{ a = "x", b = [] }`, `{ b = { c = 1 } }`, `zipmap(["a"], range(1))`,
}

// partners returns the items to pair with item i: all of them, or with -short every eighth.
func partners(items []string, i int) (some []string) {
	for j, item := range items {
		if !testing.Short() || (i+j)%8 == 0 {
			some = append(some, item)
		}
	}
	return some
}

// sameAsHCL compares an expression under a budget with HCL's own evaluation of it.
func sameAsHCL(t *testing.T, source string, plain, metered hcl.Expression) {
	t.Helper()
	ctx := Context(map[string]cty.Value{"unknown": cty.UnknownVal(cty.String)})
	want, wantDiags := plain.Value(ctx)
	got, diags := new(Budget).Evaluate(metered, ctx)
	switch {
	case diags.HasErrors() != wantDiags.HasErrors():
		t.Errorf("%s: got %v; want %v", source, diags, wantDiags)
	case !diags.HasErrors() && want.IsKnown() && !got.RawEquals(want):
		t.Errorf("%s is %#v; want %#v", source, got, want)
	}
}

func sameNative(t *testing.T, source string) {
	t.Helper()
	expr, diags := hclsyntax.ParseExpression([]byte(source), "", hcl.InitialPos)
	if diags.HasErrors() {
		t.Fatal(source, diags)
	}
	sameAsHCL(t, source, expr, expr)
}

func TestMeteringKeepsTheMeaningOfSyntax(t *testing.T) {
	forms := []string{
		`true ? A : B`, `false ? A : B`, `A ? B : 2`, `unknown == "" ? A : B`, `A == B`, `A + B`, `-A < B`, `!A || B`,
		`A[B]`, `A["1"]`, `A[0].a`, `A[*].a`, `A.*.a`, `[A, B]`, `{ A = B, k = 1, null = 2 }`, `{ a.b = A }`, `"${A}"`, `"${A}:${B}"`,
		`[for k, v in A : [k, v] if B]`, `{ for v in A : v => B... }`, `"%{ for v in A }${v}%{ if B },%{ endif }%{ endfor }"`,
		`try(A[B], 7)`, `can(A[B])`, `max(A...)`, `element(A, B...)`, `lookup(A, B, "none")`, `lookup(A, "a", B)`, `nofunction(A)`,
	}
	for _, form := range forms {
		for i, a := range samples {
			for _, b := range partners(samples, i) {
				sameNative(t, strings.NewReplacer("A", "("+a+")", "B", "("+b+")").Replace(form))
			}
		}
	}
}

func TestMeteringKeepsTheMeaningOfFunctions(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(functions)) {
		sameNative(t, name+"()")
		for i, a := range samples {
			sameNative(t, fmt.Sprintf("%s(%s)", name, a))
			if f := functions[name]; len(f.Params()) < 2 && f.VarParam() == nil {
				continue
			}
			for _, b := range partners(samples, i) {
				// The budget refuses these widths, and HCL would try them.
				if name == "indent" && strings.ContainsAny(a, "96/") {
					continue
				}
				if len(functions[name].Params()) == 3 {
					b += `, "1"`
				}
				sameNative(t, fmt.Sprintf("%s(%s, %s)", name, a, b))
			}
		}
	}
}

func TestMeteringKeepsTheMeaningOfJSON(t *testing.T) {
	for _, source := range []string{
		`[]`, `{}`, `null`, `""`, `[1.5, true, null, "a${1 + 1}", "${[1]}", "$${a}"]`, `{"${1}": {"b": []}, "//": 1}`,
		`{"a": 1, "a": 2}`, `{"1": 1, "${1}": 2}`, `{"${null}": 1}`, `{"${[]}": 1}`, `{"${unknown}": 1}`, `["${"]`, `["${nope}"]`,
	} {
		expr, diags := hcljson.ParseExpression([]byte(source), "")
		if diags.HasErrors() {
			t.Fatal(source, diags)
		}
		sameAsHCL(t, source, expr, expr)
	}
}

func TestLongTemplateMeansTheSameInPieces(t *testing.T) {
	lines := []string{
		"plain\n", "  \n", "$host 100%\n", "$${a} %%{b}\n", "${1}\n", " ${~ 2 ~} \n", "\ufeffmark\n", "\u0301accent\n",
		"%{ if true ~}\na\nb\n%{ else }\nc\nd\n%{~ endif }\n", "%{\nfor i in [1, 2] }\n${i}\n\n%{ endfor ~}\n", "${<<EOT\na\nb\nEOT\n}\n",
	}
	for i, a := range lines {
		for _, b := range partners(lines, i) {
			for _, end := range []string{"", "${3}", "%{ endif }", "%{ if true }"} {
				source := strings.Repeat(a+"\n"+b, 130) + end
				plain, wantDiags := hclsyntax.ParseTemplate([]byte(source), "", hcl.InitialPos)
				pieces, diags := new(Budget).ParseTemplate(source, "", hcl.InitialPos)
				name := fmt.Sprintf("%q", a+"\n"+b+end)
				switch {
				case !wantDiags.HasErrors() && !diags.HasErrors():
					sameAsHCL(t, name, plain, pieces)
				case len(diags) == 0 || len(wantDiags) == 0 || diags[0].Error() != wantDiags[0].Error():
					t.Errorf("%s: got %v; want %v", name, diags, wantDiags)
				}
			}
		}
	}
}

func TestSearchCountsEveryMatch(t *testing.T) {
	for _, source := range []string{``, `a`, `^a`, `\ba`, `(?m)^`, `a*`, `é|b+`, `(?i)A$`} {
		for _, text := range []string{"", "aaa", "a ab\naé bba"} {
			b := &Budget{}
			p, _ := b.pattern(source)
			// An empty match next to another is counted, though it is not reported.
			got, want := b.search(p, text), len(regexp.MustCompile(source).FindAllString(text, -1))
			if got < want || got > 2*want {
				t.Errorf("%q in %q: %d matches; want %d", source, text, got, want)
			}
		}
	}
}

func TestCancelEndsEvaluation(t *testing.T) {
	cancel := make(chan struct{})
	close(cancel)
	expr, _ := hclsyntax.ParseExpression([]byte(`[for i in [1, 2] : i]`), "", hcl.InitialPos)
	if value, diags := (&Budget{cancel: cancel}).Evaluate(expr, nil); value.IsKnown() || !diags.HasErrors() {
		t.Errorf("evaluated to %#v", value)
	}
}
