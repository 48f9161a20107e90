package convert

import (
	"context"
	"fmt"
	"reflect"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tftypes"
)

// A field is one attribute of an object, bound to a field of one Go value.
type field struct {
	name      string
	attribute func() schema.Attribute
	encode    func() attr.Value
	decode    func(*decoder, path.Path, attr.Value)
}

type fields []field

// required adds a field that always has a value.
func required[T any](o *fields, name string, c Codec[T], value *T, description string) {
	*o = append(*o, field{
		name:      name,
		attribute: func() schema.Attribute { return c.attribute(description, true) },
		encode:    func() attr.Value { return c.Encode(*value) },
		decode:    func(d *decoder, at path.Path, given attr.Value) { c.read(d, at, given, value) },
	})
}

// requiredInList is required for an object that is an element of a list or map. Its
// schema says optional and Decode alone refuses null, because the framework
// takes the fields of an unknown element for missing.
func requiredInList[T any](o *fields, name string, c Codec[T], value *T, description string) {
	required(o, name, c, value, description)
	(*o)[len(*o)-1].attribute = func() schema.Attribute { return c.attribute(description+" Required.", false) }
}

// optional adds a field whose zero value is null. A field that is added after a
// release must be optional, or the upgrade would replace every run.
func optional[T any](o *fields, name string, c Codec[T], value *T, description string) {
	*o = append(*o, field{
		name:      name,
		attribute: func() schema.Attribute { return c.attribute(description, false) },
		encode: func() attr.Value {
			if reflect.ValueOf(*value).IsZero() {
				return null(c.Type)
			}
			return c.Encode(*value)
		},
		decode: func(d *decoder, at path.Path, given attr.Value) {
			if !given.IsNull() {
				c.read(d, at, given, value)
			}
		},
	})
}

// object returns the codec of a struct, given a function that adds its fields. They are decoded in that order.
func object[S any](add func(*fields, *S)) Codec[S] {
	fieldsOf := func(s *S) (o fields) {
		add(&o, s)
		return o
	}
	attributes, attrTypes := map[string]schema.Attribute{}, map[string]attr.Type{}
	for _, f := range fieldsOf(new(S)) {
		attributes[f.name] = f.attribute()
		attrTypes[f.name] = attributes[f.name].GetType()
	}
	return Codec[S]{
		Type:       types.ObjectType{AttrTypes: attrTypes},
		Attributes: attributes,
		Encode: func(s S) attr.Value {
			values := map[string]attr.Value{}
			for _, f := range fieldsOf(&s) {
				values[f.name] = f.encode()
			}
			return types.ObjectValueMust(attrTypes, values)
		},
		decode: func(d *decoder, at path.Path, value attr.Value, into *S) {
			values := value.(types.Object).Attributes()
			for _, f := range fieldsOf(into) {
				f.decode(d, at.AtName(f.name), values[f.name])
			}
		},
	}
}

func (c Codec[T]) attribute(description string, required bool) schema.Attribute {
	// Only a nested attribute lets an element leave out its optional fields.
	nested := schema.NestedAttributeObject{Attributes: c.Attributes}
	switch typ := c.Type.(type) {
	case types.ObjectType:
		return schema.SingleNestedAttribute{Attributes: c.Attributes, MarkdownDescription: description, Required: required, Optional: !required}
	case types.ListType:
		if c.Attributes != nil {
			return schema.ListNestedAttribute{NestedObject: nested, MarkdownDescription: description, Required: required, Optional: !required}
		}
		return schema.ListAttribute{ElementType: typ.ElemType, MarkdownDescription: description, Required: required, Optional: !required}
	case types.MapType:
		if c.Attributes != nil {
			return schema.MapNestedAttribute{NestedObject: nested, MarkdownDescription: description, Required: required, Optional: !required}
		}
		return schema.MapAttribute{ElementType: typ.ElemType, MarkdownDescription: description, Required: required, Optional: !required}
	}
	switch c.Type {
	case types.StringType:
		return schema.StringAttribute{MarkdownDescription: description, Required: required, Optional: !required}
	case types.BoolType:
		return schema.BoolAttribute{MarkdownDescription: description, Required: required, Optional: !required}
	case types.NumberType:
		return schema.NumberAttribute{MarkdownDescription: description, Required: required, Optional: !required}
	}
	panic(fmt.Sprintf("no attribute for type %s", c.Type))
}

func null(typ attr.Type) attr.Value {
	ctx := context.Background()
	value, err := typ.ValueFromTerraform(ctx, tftypes.NewValue(typ.TerraformType(ctx), nil))
	if err != nil {
		panic(fmt.Sprintf("no null of type %s: %v", typ, err))
	}
	return value
}
