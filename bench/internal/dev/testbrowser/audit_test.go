package testbrowser

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheAuditFindsEachFault(t *testing.T) {
	const (
		head = `<!doctype html><meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">
			<style>button { min-width: 44px; height: 44px } summary { padding: 8px } td { white-space: nowrap }</style>`
		wideRow = `<td>one figure</td><td>and another figure</td><td>and a third figure</td><td>and the last figure</td>`
	)
	path := filepath.Join(t.TempDir(), "page.html")
	if err := os.WriteFile(path, []byte(head), 0o600); err != nil {
		t.Fatal(err)
	}
	page := OpenFile(Start(t), t, path, nil, PhoneWidth, Phone...)
	for name, c := range map[string]struct{ body, want string }{
		"a sound page": {`<p>Text with <a href="#x">a link</a>.</p><button>Go</button><details><summary>More</summary>Folded</details>
			<div style="overflow-x: auto"><table><tr><td style="position: sticky; left: 0; background: white">name</td>` + wideRow + `</table></div>
			<p tabindex="0" style="height: 30px"><span data-tip="more">mark</span></p>`, ""},
		"a wide page":         {`<div style="width: 500px; height: 9px"></div>`, "sideways scroll"},
		"an ellipsis":         {`<p style="width: 30px; overflow: hidden; text-overflow: ellipsis">application</p>`, `cut off: "application"`},
		"text off the left":   {`<p style="margin-left: -30px">application</p>`, "by the edge of the screen"},
		"a clipped label":     {`<svg><svg width="20" height="20"><text y="14">application</text></svg></svg>`, `cut off: "application"`},
		"labels that meet":    {`<svg><text y="14">10,000</text><text x="20" y="14">20,000</text></svg>`, "overlap"},
		"a box over text":     {`<p style="margin-top: 2000px">figure</p><div style="position: relative; top: -40px; height: 40px; background: white; pointer-events: none"></div>`, `covered: "figure"`},
		"a wide fixed name":   {`<div style="overflow-x: auto"><table><tr><td style="position: sticky; left: 0; min-width: 300px; background: white">name</td>` + wideRow + `</table></div>`, `covered: "and a third figure"`},
		"a small button":      {`<button style="min-width: 0; width: 18px; height: 30px"></button>`, "is 18 by 30 px"},
		"a skipped button":    {`<button tabindex="-1">Go</button>`, `Tab does not reach button "Go"`},
		"a tip for the mouse": {`<span title="why">–</span>`, "Tab does not reach span"},
		"a trap":              {`<button onkeydown="return false">In</button><button>Out</button>`, `Tab does not reach button "Out"`},
		"a sticky bar":        {`<div style="position: sticky; top: 0; height: 100px; background: white"></div>` + strings.Repeat(`<button style="display: block; height: 90px"></button>`, 20), "is covered"},
		"no outline":          {`<button style="outline: none">Go</button>`, "has no outline"},
		"focus under a bar":   {`<div style="position: fixed; top: 0; width: 100%; height: 30px; background: white"></div><button aria-label="Go"></button>`, `"Go" is covered`},
	} {
		Evaluate[string](page, fmt.Sprintf("document.body.innerHTML = %q", c.body))
		got := strings.Join(page.Faults(), "\n")
		if !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}
