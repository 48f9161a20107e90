package fingerprint

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
)

// keyOrder fixes the order in which the first fingerprints wrote each object's keys, by the
// object's path. It must never change. A key that is not listed follows the others, by name.
var keyOrder = map[string]string{
	"": "profile limits shared hosts",
	".profile": "name connections threads timeout_ns deadline_ns warmup_ns cooldown_ns hold_ns ramp stop_early " +
		"reference objective request expect tls access_log error_budget relax origins",
	".profile.ramp":            "from to duration_ns poisson seed",
	".profile.reference":       "rate band",
	".profile.objective":       "p99_ns errors",
	".profile.request":         "method path headers body body_size chunked",
	".profile.expect":          "status echo tail_bytes",
	".profile.origins":         "name count bodies process",
	".profile.origins.process": "source templates vars",
	".limits":                  "name cpus memory_bytes cpu_period_ns",
	".hosts":                   "role arch cpus",
}

// encode returns the JSON of the value at a path, in an order that does not depend on that of Go's fields.
func encode[T any](value T, path string) []byte {
	text, _ := json.Marshal(value) // settings are stored as JSON
	return reorder(text, path)
}

func reorder(text []byte, path string) []byte {
	var items []json.RawMessage
	var fields map[string]json.RawMessage
	var parts [][]byte
	switch {
	case json.Unmarshal(text, &items) == nil && len(items) > 0:
		for _, item := range items {
			parts = append(parts, reorder(item, path))
		}
	case json.Unmarshal(text, &fields) == nil && len(fields) > 0:
		order := strings.Fields(keyOrder[path])
		// As unsigned, the -1 of a key that is not listed comes last.
		place := func(key string) uint { return uint(slices.Index(order, key)) }
		for _, key := range slices.SortedFunc(maps.Keys(fields), func(a, b string) int { return cmp.Or(cmp.Compare(place(a), place(b)), cmp.Compare(a, b)) }) {
			name, _ := json.Marshal(key)
			parts = append(parts, slices.Concat(name, []byte(":"), reorder(fields[key], path+"."+key)))
		}
	default:
		return text
	}
	return slices.Concat(text[:1], bytes.Join(parts, []byte(",")), text[len(text)-1:])
}
