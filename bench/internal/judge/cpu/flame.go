package cpu

import (
	"maps"
	"slices"

	"github.com/rampbench/terraform-provider-bench/bench/analysis"
)

const (
	// mostFrames keeps report.json small. The pprof files have all.
	mostFrames = 1500
	// narrowest is the share of the whole under which no frame is kept.
	narrowest = 0.001
)

// node is a frame, and its callees.
type node struct {
	base, total float64
	callees     map[function]*node
}

func (n *node) width() float64 { return n.base + n.total }

// flameOf merges stacks by their outermost frames. Only a differential graph has a base.
func flameOf(base, target []stack) []analysis.Frame {
	root := new(node)
	var all []*node
	add := func(frames []function, base, total float64) {
		at := root
		root.base, root.total = root.base+base, root.total+total
		for _, f := range frames {
			if at.callees == nil {
				at.callees = map[function]*node{}
			}
			if at.callees[f] == nil {
				at.callees[f] = new(node)
				all = append(all, at.callees[f])
			}
			at = at.callees[f]
			at.base, at.total = at.base+base, at.total+total
		}
	}
	for _, s := range base {
		add(s.frames, s.cost, 0)
	}
	for _, s := range target {
		add(s.frames, 0, s.cost)
	}

	cut := narrowest * root.width()
	if len(all) > mostFrames {
		widths := make([]float64, len(all))
		for i, n := range all {
			widths[i] = n.width()
		}
		slices.Sort(widths)
		cut = max(cut, widths[len(widths)-1-mostFrames])
	}
	return root.flatten([]analysis.Frame{}, 0, cut)
}

// flatten appends the callees that are wider than cut, in preorder.
func (n *node) flatten(frames []analysis.Frame, depth int, cut float64) []analysis.Frame {
	for _, f := range slices.SortedFunc(maps.Keys(n.callees), func(a, b function) int { return byName(a.Value(), b.Value()) }) {
		if callee := n.callees[f]; callee.width() > cut {
			frames = append(frames, analysis.Frame{Function: f.Value(), Depth: depth, Total: nanos(callee.total), Base: nanos(callee.base)})
			frames = callee.flatten(frames, depth+1, cut)
		}
	}
	return frames
}
