package proxies_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile/programs"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// Package bench runs the vars of the proxies that can be installed.
func TestEveryVarReachesTheConfigInBothForms(t *testing.T) {
	lines := map[string]string{"caddy": `"marker": 7531`, "zoxy": `"marker": 7531`, "envoy": "marker:\n  a: 7531", "traefik": "marker:\n  a: 7531"}
	for _, name := range []string{"haproxy", "nginx", "caddy", "traefik", "envoy", "zoxy", "pingora", "reference"} {
		var declared map[string]json.RawMessage
		check(t, json.Unmarshal([]byte(builtin(t).Targets[name].Process.Vars), &declared))
		for key := range declared {
			value := "7531"
			if strings.HasSuffix(key, "_config") && lines[name] != "" {
				value = lines[name]
			}
			values := map[string]json.RawMessage{}
			check(t, json.Unmarshal([]byte(builtin(t).Targets[name].Process.Vars), &values))
			values[key] = json.RawMessage(value)
			if value != "7531" {
				values[key], _ = json.Marshal([]string{value})
			}
			vars, err := json.Marshal(values)
			check(t, err)
			wantMarker(t, builtin(t).Targets[name], key, string(vars))
		}
	}
}

func wantMarker(t *testing.T, target spec.Target, key, vars string) {
	t.Helper()
	scope := job{profile: "c100"}.scope(t)
	scope.SourceDir, scope.Agent, target.Process.Vars, target.Container.Vars = "/source", "/agent", vars, vars
	launch, err := programs.Program(target.Process).Render(scope)
	check(t, err)
	forms := []string{fmt.Sprint(launch)}
	if target.Container.Source != "" {
		stack, err := programs.Program(target.Container).RenderStack(scope)
		check(t, err)
		forms = append(forms, fmt.Sprint(stack))
	}
	for _, form := range forms {
		if !strings.Contains(form, "7531") {
			t.Errorf("%s ignores %s in:\n%s", target.Name, key, form)
		}
	}
	for file, text := range launch.Files {
		var tree yaml.Node
		if strings.HasSuffix(file, ".json") && !json.Valid([]byte(text)) || strings.HasSuffix(file, "ml") && yaml.Unmarshal([]byte(text), &tree) != nil {
			t.Errorf("with %s, %s is malformed:\n%s", key, file, text)
		}
	}
}
