//go:build linux

package container

import (
	"maps"
	"slices"
	"strings"
)

// An object is a mapping of Compose's model. It is untyped so that whatever a
// user's file holds passes through. Its strings are as Compose reads them,
// with each dollar sign doubled.
type object map[string]any

// child returns the mapping under a key, which it makes if there is none.
func (o object) child(key string) object {
	inner, ok := o[key].(map[string]any)
	if !ok {
		inner = map[string]any{}
		o[key] = inner
	}
	return inner
}

// keys lists the mapping under a key, without making one.
func (o object) keys(key string) []string {
	inner, _ := o[key].(map[string]any)
	return slices.Sorted(maps.Keys(inner))
}

func (o object) has(key string) bool { return o[key] != nil }

func (o object) list(key string) []any {
	items, _ := o[key].([]any)
	return items
}

// objects returns the mappings in the list under a key.
func (o object) objects(key string) (found []object) {
	for _, item := range o.list(key) {
		if inner, ok := item.(map[string]any); ok {
			found = append(found, inner)
		}
	}
	return found
}

func (o object) add(key string, item any) { o[key] = append(o.list(key), item) }

func (o object) remove(keys ...string) {
	for _, key := range keys {
		delete(o, key)
	}
}

func (o object) text(key string) string {
	text, _ := o[key].(string)
	return strings.ReplaceAll(text, "$$", "$")
}

// setText leaves the model as it is for an empty text.
func (o object) setText(key, text string) {
	if text != "" {
		o[key] = escape(text)
	}
}

// setTexts leaves the model as it is for a nil list.
func (o object) setTexts(key string, texts []string) {
	if texts == nil {
		return
	}
	items := make([]any, len(texts))
	for i, text := range texts {
		items[i] = escape(text)
	}
	o[key] = items
}

// merge adds entries to the mapping under a key.
func (o object) merge(key string, entries map[string]string) {
	for name, text := range entries {
		o.child(key)[name] = escape(text)
	}
}

// escape keeps Compose from reading variables into a text.
func escape(text string) string { return strings.ReplaceAll(text, "$", "$$") }
