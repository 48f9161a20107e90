//go:build linux

package container

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

// adopt takes the model from a user's compose file, as Compose resolves it.
func (p *project) adopt(ctx context.Context) error {
	file := p.Compose
	if err := writeFiles(p.workdir, file.Files); err != nil {
		return err
	}
	resolved, err := p.isolated(p.compose).query(ctx, "--file", filepath.Join(p.workdir, file.File), "config", "--format", "json")
	if err == nil {
		decoder := json.NewDecoder(strings.NewReader(resolved))
		decoder.UseNumber()
		err = decoder.Decode(&p.model)
	}
	if err != nil {
		return fmt.Errorf("read %s: %w", file.File, err)
	}
	p.target = file.Service
	if !slices.Contains(p.services(), p.target) {
		return fmt.Errorf("%s has no service %q; it has %s", file.File, p.target, strings.Join(p.services(), ", "))
	}
	if p.unconfined(p.service(p.target)) {
		return fmt.Errorf("service %q of %s is privileged or runs without seccomp, and a target never runs unconfined. Give it a seccomp profile instead", p.target, file.File)
	}
	p.dropFixedNames()
	p.dropRelabelling()
	p.retagBuilds()
	return nil
}

func (p *project) unconfined(service object) bool {
	lifted := slices.ContainsFunc(service.list("security_opt"), func(option any) bool {
		return isSeccomp(option) && strings.HasSuffix(fmt.Sprint(option), "unconfined")
	})
	return service["privileged"] == true || lifted && p.Target.Seccomp == "" && len(p.Target.AllowSyscalls) == 0
}

// dropFixedNames keeps a turn from sharing anything with a real deployment of the same file.
func (p *project) dropFixedNames() {
	for _, resource := range p.resources() {
		resource.remove("name")
	}
	for _, name := range p.services() {
		service := p.service(name)
		if alias, ok := service["container_name"]; ok {
			for _, network := range service.keys("networks") {
				service.child("networks").child(network).add("aliases", alias)
			}
			service.remove("container_name")
		}
	}
}

// resources lists the networks and volumes that Compose will make.
func (p *project) resources() []object {
	var made []object
	for _, kind := range []string{"networks", "volumes"} {
		for _, name := range p.model.keys(kind) {
			if resource := p.model.child(kind).child(name); resource["external"] != true {
				made = append(made, resource)
			}
		}
	}
	return made
}

// retagBuilds keeps a build from replacing an image of the user's.
func (p *project) retagBuilds() {
	tags := map[string]string{}
	for _, name := range p.services() {
		if service := p.service(name); service.has("build") {
			tag := builtTag(p.Compose.Files, p.Compose.File, name)
			tags[service.text("image")] = tag
			service.setText("image", tag)
			service.child("build").remove("tags")
		}
	}
	for _, name := range p.services() {
		service := p.service(name)
		service.setText("image", tags[service.text("image")])
	}
}
