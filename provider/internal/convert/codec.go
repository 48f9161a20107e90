// Package convert carries the values of package spec to Terraform and back.
//
// One table of fields for each type gives its schema and both directions of
// the conversion, so that the three cannot drift apart. The package imports
// only spec.
package convert

import (
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

// Codec is the Terraform form of a T.
type Codec[T any] struct {
	// Type is that of what Encode returns.
	Type attr.Type
	// Attributes is the schema of an object's fields. It is set for a list or map of objects too.
	Attributes map[string]schema.Attribute
	Encode     func(T) attr.Value
	// decode is given only values that are known and not null.
	decode func(d *decoder, at path.Path, value attr.Value, into *T)
}

// Decode converts the value at a path, and adds its faults to diags. It
// returns false if there are any, or if some part is not yet known; the known
// parts are checked even then.
func (c Codec[T]) Decode(at path.Path, value attr.Value, diags *diag.Diagnostics) (T, bool) {
	var out T
	d := decoder{diags: diags}
	c.read(&d, at, value, &out)
	return out, !d.incomplete
}

func (c Codec[T]) read(d *decoder, at path.Path, value attr.Value, into *T) {
	switch {
	case value.IsUnknown():
		d.incomplete = true
	case value.IsNull():
		d.refuse(at, "must not be null")
	default:
		c.decode(d, at, value, into)
	}
}

type decoder struct {
	diags      *diag.Diagnostics
	incomplete bool
}

// refuse spells out the path, since Terraform can point only at the top-level
// argument when a value comes from an expression.
func (d *decoder) refuse(at path.Path, why string) {
	d.incomplete = true
	d.diags.AddAttributeError(at, "Invalid value", at.String()+": "+why)
}

// ListOf returns the codec of a list whose elements may not be null.
func ListOf[T any](element Codec[T]) Codec[[]T] {
	return Codec[[]T]{
		Type:       types.ListType{ElemType: element.Type},
		Attributes: element.Attributes,
		Encode: func(list []T) attr.Value {
			values := make([]attr.Value, len(list))
			for i, item := range list {
				values[i] = element.Encode(item)
			}
			return types.ListValueMust(element.Type, values)
		},
		decode: func(d *decoder, at path.Path, value attr.Value, into *[]T) {
			values := value.(types.List).Elements()
			*into = make([]T, len(values))
			for i, item := range values {
				element.read(d, at.AtListIndex(i), item, &(*into)[i])
			}
		},
	}
}

// MapOf returns the codec of a map whose elements may not be null.
func MapOf[T any](element Codec[T]) Codec[map[string]T] { return mapBy[string](element) }

func mapBy[K ~string, T any](element Codec[T]) Codec[map[K]T] {
	return Codec[map[K]T]{
		Type:       types.MapType{ElemType: element.Type},
		Attributes: element.Attributes,
		Encode: func(items map[K]T) attr.Value {
			values := make(map[string]attr.Value, len(items))
			for key, item := range items {
				values[string(key)] = element.Encode(item)
			}
			return types.MapValueMust(element.Type, values)
		},
		decode: func(d *decoder, at path.Path, value attr.Value, into *map[K]T) {
			*into = map[K]T{}
			for key, item := range value.(types.Map).Elements() {
				var out T
				element.read(d, at.AtMapKey(key), item, &out)
				(*into)[K(key)] = out
			}
		},
	}
}

// pointerTo is for an optional field whose zero value is not the same as none.
func pointerTo[T any](c Codec[T]) Codec[*T] {
	return Codec[*T]{
		Type:       c.Type,
		Attributes: c.Attributes,
		Encode:     func(value *T) attr.Value { return c.Encode(*value) },
		decode: func(d *decoder, at path.Path, value attr.Value, into **T) {
			*into = new(T)
			c.decode(d, at, value, *into)
		},
	}
}
