// Package changes says in a few lines how the arguments of a resource differ, in the words of a spec.
// It imports nothing of bench.
package changes

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// Arguments holds those of a resource by name.
type Arguments map[string]tftypes.Value

// A place is a setting of a block, such as ramp.to of profile "c1k". That of the resource itself has no owner.
type place struct{ owner, field string }

// A setting is a value as a spec would write it.
type setting struct {
	text string
	// from is the Terraform string that it is, or is a part of. Only that can be sensitive.
	from string
	// file is set for the text of a block or a file, which has no quotes.
	file bool
}

const unknown = "(known after apply)"

// blockOf names the type of block that an argument holds.
var blockOf = map[string]string{"targets": "target", "target": "target", "profile": "profile", "suite": "suite", "limits": "limits"}

// inSpec spells the attributes whose name in Terraform is not that in a spec.
var inSpec = strings.NewReplacer(
	"reference.rate", "reference_rate", "reference.band", "reference_band", "events[", "event[", "hosts[", "host[", "sizes[", "size[",
	"scenarios[", "scenario[", "fixtures[", "fixture[", "source.releases[", "source.release[",
)

// settings gathers the values of some arguments, in order.
type settings struct {
	values map[place]setting
	order  []place
	// files holds the texts of a benchmark by their keys.
	files map[string]tftypes.Value
}

func settingsOf(arguments Arguments) *settings {
	s := &settings{values: map[place]setting{}}
	arguments = maps.Clone(arguments)
	if benchmark := arguments["benchmark"]; benchmark.IsKnown() && !benchmark.IsNull() {
		own := fieldsOf(benchmark)
		s.files = fieldsOf(own["files"])
		delete(own, "name")
		delete(own, "files")
		if !arguments["fleet"].IsNull() {
			delete(own, "fleet") // the handle has the same machines
		}
		delete(arguments, "benchmark")
		maps.Copy(arguments, own)
	}
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		value := arguments[name]
		if blockOf[name] == "" || !value.IsKnown() {
			s.add(place{"", name}, value)
			continue
		}
		var names []string
		for _, block := range elementsOf(value) {
			names = append(names, nameOf(block))
			s.add(place{blockOf[name] + " " + nameOf(block), ""}, block)
		}
		if names != nil {
			s.set(place{"", name}, setting{text: strings.Join(names, ", ")})
		}
	}
	return s
}

func (s *settings) set(at place, value setting) {
	at.field = inSpec.Replace(at.field)
	if _, known := s.values[at]; !known {
		s.order = append(s.order, at)
	}
	s.values[at] = value
}

func (at place) dot(name string) place {
	return place{at.owner, strings.TrimPrefix(at.field+"."+name, ".")}
}

func (at place) index(key string) place { return place{at.owner, at.field + "[" + key + "]"} }

func (s *settings) add(at place, value tftypes.Value) {
	switch typ := value.Type(); {
	case typ == nil || value.IsNull():
	case !value.IsKnown():
		s.set(at, setting{text: unknown})
	case typ.Is(tftypes.Object{}):
		fields := fieldsOf(value)
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			s.add(at.dot(name), fields[name])
		}
	case typ.Is(tftypes.Map{}):
		entries := fieldsOf(value)
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			s.add(at.index(strconv.Quote(key)), entries[key])
		}
	case typ.Is(tftypes.List{}) && typ.(tftypes.List).ElementType.Is(tftypes.Object{}):
		for i, element := range elementsOf(value) {
			s.add(at.index(cmp.Or(nameOf(element), strconv.Itoa(i))), element)
		}
	case typ.Is(tftypes.List{}):
		var texts, all []string
		for _, element := range elementsOf(value) {
			one := scalar(element)
			texts, all = append(texts, one.text), append(all, one.from)
		}
		s.set(at, setting{text: "[" + strings.Join(texts, ", ") + "]", from: strings.Join(all, listSeparator)})
	default:
		s.addScalar(at, scalar(value))
	}
}

const listSeparator = "\x00"

// addScalar gives what a target's process and container share one place.
func (s *settings) addScalar(at place, value setting) {
	block, rest, _ := strings.Cut(at.field, ".")
	isProgram := slices.Contains([]string{"process", "container", "application"}, block)
	switch {
	case isProgram && rest == "vars":
		s.addJSON(place{at.owner, "vars"}, json.RawMessage(value.from), value.from)
	case at == place{"", "fleet"}:
		var handle struct{ Fleet json.RawMessage }
		_ = json.Unmarshal([]byte(value.from), &handle) // validation reports one that is wrong
		s.addJSON(at, handle.Fleet, value.from)
	case strings.HasSuffix(at.field, "ramp.poisson"):
		s.set(place{at.owner, strings.TrimSuffix(at.field, "poisson") + "arrivals"}, setting{text: map[string]string{"true": `"poisson"`, "false": `"even"`}[value.text]})
	case strings.Contains(at.field, "templates[") || strings.Contains(at.field, "source.files[") || strings.HasSuffix(at.field, ".source"):
		if file, packed := s.files[value.from]; packed {
			value = scalar(file)
		}
		if name, named := strings.CutPrefix(rest, "templates["); named && isProgram {
			at.field, _ = strconv.Unquote(strings.TrimSuffix(name, "]")) // index has quoted it
		}
		s.set(place{at.owner, strings.TrimSuffix(at.field, ".source")}, setting{text: cmp.Or(value.from, value.text), from: value.from, file: true})
	default:
		s.set(at, value)
	}
}

func (s *settings) addJSON(at place, text json.RawMessage, from string) {
	var fields map[string]json.RawMessage
	var items []struct{ Name string }
	var whole []json.RawMessage
	switch {
	case json.Unmarshal(text, &fields) == nil:
		for _, name := range slices.Sorted(maps.Keys(fields)) {
			s.addJSON(at.dot(name), fields[name], from)
		}
	case json.Unmarshal(text, &items) == nil && json.Unmarshal(text, &whole) == nil && len(items) > 0 && items[0].Name != "":
		for i, item := range items {
			s.addJSON(at.index(strconv.Quote(item.Name)), whole[i], from)
		}
	case len(text) > 0:
		s.set(at, setting{text: string(text), from: from})
	}
}

func scalar(value tftypes.Value) setting {
	var text string
	var number big.Float
	var truth bool
	switch {
	case !value.IsKnown():
		return setting{text: unknown}
	case value.IsNull():
		return setting{text: "null"}
	case value.As(&text) == nil:
		return setting{text: strconv.Quote(text), from: text}
	case value.As(&number) == nil:
		f, _ := number.Float64()
		return setting{text: strconv.FormatFloat(f, 'f', -1, 64)}
	}
	_ = value.As(&truth) // no other type is left
	return setting{text: fmt.Sprint(truth)}
}

// fieldsOf returns a copy of the attributes of an object or the entries of a map. One that is null or unknown has none.
func fieldsOf(value tftypes.Value) map[string]tftypes.Value {
	var fields map[string]tftypes.Value
	if value.Type() != nil && value.IsKnown() {
		_ = value.As(&fields) // any other type has none
	}
	return maps.Clone(fields)
}

// elementsOf takes an object for a list of one.
func elementsOf(value tftypes.Value) (elements []tftypes.Value) {
	if !value.IsNull() && value.As(&elements) != nil {
		return []tftypes.Value{value}
	}
	return elements
}

// nameOf returns an object's name in quotes, or "" if it has no such attribute.
func nameOf(object tftypes.Value) string {
	if name, found := fieldsOf(object)["name"]; found {
		return scalar(name).text
	} else if !object.IsKnown() {
		return unknown
	}
	return ""
}
