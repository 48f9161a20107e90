package convert

import (
	"context"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"
	"github.com/hashicorp/terraform-plugin-go/tfprotov6"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"
	"github.com/zclconf/go-cty/cty/msgpack"
	"pgregory.net/rapid"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// The values are drawn by reflection, so a field that is added to package spec
// and forgotten here fails this test.
func TestRoundTrip(t *testing.T) {
	t.Run("profile", roundTrips(Profile))
	t.Run("suite", roundTrips(Suite))
	t.Run("limits", roundTrips(Limits))
	t.Run("target", roundTrips(Target))
	t.Run("fleet", roundTrips(Fleet))
}

func roundTrips[T any](c Codec[T]) func(*testing.T) {
	return rapid.MakeCheck(func(t *rapid.T) {
		var value T
		fill(t, reflect.ValueOf(&value).Elem())
		checkRoundTrip(t, c, value)
	})
}

func TestBuiltInSpecsRoundTrip(t *testing.T) {
	builtIn, err := spec.Load()
	if err != nil {
		t.Fatal(err)
	}
	checkRoundTrip(t, MapOf(Profile), builtIn.Profiles)
	checkRoundTrip(t, MapOf(Suite), builtIn.Suites)
	checkRoundTrip(t, MapOf(Limits), builtIn.Limits)
	checkRoundTrip(t, MapOf(Target), builtIn.Targets)
	checkRoundTrip(t, MapOf(Fleet), builtIn.Fleets)
}

func TestBodies(t *testing.T) {
	for body, want := range map[string]string{
		"":            "body",
		"caf\u00e9\n": "body",
		"cafe\u0301":  "body_base64", // Terraform would compose the accent
		"\xff\xfe":    "body_base64",
		"a\x00b":      "body_base64",
	} {
		r := spec.Request{Body: []byte(body)}
		attributes := request.Encode(r).(types.Object).Attributes()
		for _, name := range []string{"body", "body_base64"} {
			if attributes[name].IsNull() == (name == want) {
				t.Errorf("body %q: %s is %s, want only %s set", body, name, attributes[name], want)
			}
		}
		checkRoundTrip(t, request, r)
	}
}

func TestReadableForms(t *testing.T) {
	for want, got := range map[string]string{
		"0s":     formatDuration(0),
		"1.5ms":  formatDuration(1500 * time.Microsecond),
		"10s":    formatDuration(10 * time.Second),
		"1m30s":  formatDuration(90 * time.Second),
		"10m":    formatDuration(10 * time.Minute),
		"1h":     formatDuration(time.Hour),
		"1h0m1s": formatDuration(time.Hour + time.Second),
		"0B":     formatSize(0),
		"1025B":  formatSize(1025),
		"100KiB": formatSize(100 << 10),
		"10MB":   formatSize(10e6),
		"4GiB":   formatSize(4 << 30),
	} {
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestDecodeFaults(t *testing.T) {
	text, unknown := types.StringValue, types.NumberUnknown()
	requestWith := func(changes map[string]attr.Value) map[string]attr.Value {
		return map[string]attr.Value{"request": merge(t, request.Encode(spec.Request{}), changes)}
	}
	for _, test := range []struct {
		name    string
		changes map[string]attr.Value
		want    string
	}{
		{"unknown is no fault", map[string]attr.Value{"connections": unknown}, ""},
		{"beside an unknown", map[string]attr.Value{"connections": unknown, "timeout": text("soon")}, `profile.timeout: "soon" is not a duration`},
		{"fraction", map[string]attr.Value{"connections": encodeNumber(1.5)}, "profile.connections: must be a whole number"},
		{"huge", map[string]attr.Value{"connections": encodeNumber(1e30)}, "profile.connections: is out of range"},
		{"null", map[string]attr.Value{"name": types.StringNull()}, "profile.name: must not be null"},
		{"null element", map[string]attr.Value{"relax": types.ListValueMust(types.StringType, []attr.Value{types.StringNull()})}, "profile.relax[0]: must not be null"},
		{"size", requestWith(map[string]attr.Value{"body_size": text("big")}), "profile.request.body_size: "},
		{"base64", requestWith(map[string]attr.Value{"body_base64": text("!")}), "profile.request.body_base64: illegal base64"},
		{"two bodies", requestWith(map[string]attr.Value{"body": text(""), "body_base64": text("AA==")}), "conflicts with body"},
	} {
		t.Run(test.name, func(t *testing.T) {
			var diags diag.Diagnostics
			if _, ok := Profile.Decode(path.Root("profile"), merge(t, Profile.Encode(spec.Profile{}), test.changes), &diags); ok {
				t.Error("Decode reported a complete value")
			}
			var got string
			for _, d := range diags {
				got += d.Detail()
			}
			if !strings.Contains(got, test.want) || (got == "") != (test.want == "") {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

func merge(t *testing.T, base attr.Value, changes map[string]attr.Value) attr.Value {
	attributes := base.(types.Object).Attributes()
	for name, value := range changes {
		attributes[name] = value
	}
	return types.ObjectValueMust(base.(types.Object).AttributeTypes(t.Context()), attributes)
}

func checkRoundTrip[T any](t rapid.TB, c Codec[T], want T) {
	t.Helper()
	encoded := c.Encode(want)
	stored := throughState(t, encoded)
	if !stored.Equal(encoded) {
		t.Fatalf("state changed the value from\n%s\nto\n%s", encoded, stored)
	}
	var diags diag.Diagnostics
	got, ok := c.Decode(path.Root("value"), stored, &diags)
	if diff := cmp.Diff(want, got); !ok || diff != "" {
		t.Fatalf("round trip (-want +got):\n%s%v", diff, diags)
	}
}

// throughState does to a value what Terraform does: it reads it from the wire,
// stores it as JSON, and hands it back.
func throughState(t rapid.TB, value attr.Value) attr.Value {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	ctx := context.Background()
	raw, err := value.ToTerraformValue(ctx)
	check(err)
	wire, err := tfprotov6.NewDynamicValue(raw.Type(), raw)
	check(err)
	typeJSON, err := json.Marshal(raw.Type())
	check(err)
	typ, err := ctyjson.UnmarshalType(typeJSON)
	check(err)
	received, err := msgpack.Unmarshal(wire.MsgPack, typ)
	check(err)
	state, err := ctyjson.Marshal(received, typ)
	check(err)
	raw, err = tfprotov6.RawState{JSON: state}.Unmarshal(raw.Type())
	check(err)
	back, err := value.Type(ctx).ValueFromTerraform(ctx, raw)
	check(err)
	return back
}

// fill draws a value, leaving a quarter of its parts zero. Integers are not
// negative, since no valid size is.
func fill(t *rapid.T, v reflect.Value) {
	if entry, ok := v.Addr().Interface().(*spec.MixEntry); ok {
		// A valid path is not empty, and holds no space.
		defer func() { entry.Paths = append([]string(nil), strings.Fields(strings.Join(entry.Paths, " "))...) }()
	}
	if rapid.IntRange(0, 3).Draw(t, "zero") == 0 {
		return
	}
	switch v.Kind() {
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(rapid.Int64Min(0).Draw(t, "integer"))
	case reflect.Float64:
		v.SetFloat(rapid.Float64Range(-1e15, 1e15).Draw(t, "float"))
	case reflect.String:
		// Strings that come from HCL are normalised already.
		v.SetString(cty.NormalizeString(rapid.String().Draw(t, "string")))
	case reflect.Uint8:
		v.SetUint(uint64(rapid.Byte().Draw(t, "byte")))
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(t, v.Elem())
	case reflect.Struct:
		for i := range v.NumField() {
			fill(t, v.Field(i))
		}
	case reflect.Slice:
		n := rapid.IntRange(0, 3).Draw(t, "length")
		v.Set(reflect.MakeSlice(v.Type(), n, n))
		for i := range n {
			fill(t, v.Index(i))
		}
	case reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for range rapid.IntRange(0, 3).Draw(t, "length") {
			key, item := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
			fill(t, key)
			fill(t, item)
			v.SetMapIndex(key, item)
		}
	default:
		t.Fatalf("cannot draw a %s", v.Type())
	}
}
