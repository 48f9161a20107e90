package main

import (
	"maps"
	"slices"

	"github.com/hashicorp/hcl/v2/hclwrite"
	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// attributes have the same names in a spec and in Terraform.
type attributes map[string]cty.Value

func loginAttributes(l spec.Login) attributes {
	return attributes{"address": cty.StringVal(l.Address), "user": cty.StringVal(l.User), "host_key": cty.StringVal(l.HostKey)}
}

func hostAttributes(h spec.Host) attributes {
	a := loginAttributes(h.Login)
	a["role"], a["direct"] = cty.StringVal(string(h.Role)), cty.BoolVal(h.Direct)
	if h.LoadAddress != "" {
		a["load_address"] = cty.StringVal(h.LoadAddress)
	}
	return a
}

// variables returns the values of examples/ssh's variables.
func variables(f spec.Fleet) (hosts, bastion string) {
	var list []cty.Value
	for _, h := range f.Hosts {
		a := hostAttributes(h)
		a["name"] = cty.StringVal(h.Name)
		list = append(list, cty.ObjectVal(a))
	}
	text := func(v cty.Value) string { return string(hclwrite.TokensForValue(v).Bytes()) }
	return text(cty.TupleVal(list)), text(cty.ObjectVal(loginAttributes(f.Bastion)))
}

// fleetBlock returns the fleet as a spec.
func fleetBlock(f spec.Fleet) []byte {
	file := hclwrite.NewEmptyFile()
	fleet := file.Body().AppendNewBlock("fleet", []string{f.Name}).Body()
	add := func(login spec.Login, a attributes, kind string, labels ...string) {
		a["private_key_file"] = cty.StringVal(login.PrivateKeyFile)
		body := fleet.AppendNewBlock(kind, labels).Body()
		for _, name := range slices.Sorted(maps.Keys(a)) {
			body.SetAttributeValue(name, a[name])
		}
	}
	for _, h := range f.Hosts {
		add(h.Login, hostAttributes(h), "host", h.Name)
	}
	add(f.Bastion, loginAttributes(f.Bastion), "bastion")
	return file.Bytes()
}
