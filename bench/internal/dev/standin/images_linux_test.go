package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testengine"
)

const sessionPanelNeeds = "APP_ENVIRONMENT_ONLY=false CACHE_DRIVER=redis SESSION_DRIVER=redis QUEUE_CONNECTION=redis "

// images says what each product's own source asks for. Nothing here is read from the specs.
var images = map[string]struct {
	start  string
	traits map[string]string
}{
	"mariadb:11":     {`ENTRYPOINT ["database"]`, nil},
	"redis:7-alpine": {`CMD ["redis-server"]`, nil},
	"ghcr.io/pterodactyl/panel:latest": {`ENTRYPOINT ["laravel-panel"]`, map[string]string{
		"NAME": "pterodactyl", "USER_OPTIONS": "admin= name-first= name-last=", "NEEDS": sessionPanelNeeds + "RECAPTCHA_ENABLED=false",
	}},
	"ghcr.io/blueprintframework/hydrodactyl:latest": {`ENTRYPOINT ["laravel-panel"]`, map[string]string{
		"NAME": "hydrodactyl", "USER_OPTIONS": "admin name-first= name-last=", "NEEDS": sessionPanelNeeds + "HASHIDS_LENGTH=8 HASHIDS_SALT", "RELEASE": "git",
	}},
	"ghcr.io/pelican/panel:latest": {`ENTRYPOINT ["laravel-panel"]`, map[string]string{
		"LOGIN": "key", "USER_OPTIONS": "admin=", "NEEDS": "APP_INSTALLED=true BEHIND_PROXY=true DB_CONNECTION=sqlite XDG_DATA_HOME=/pelican-data",
	}},
	"ghcr.io/mythicalltd/featherpanel-backend:latest": {`ENTRYPOINT ["token-panel"]`, map[string]string{
		"NEEDS": "DATABASE_HOST=mysql REDIS_HOST=redis DATABASE_ENCRYPTION=xchacha20 REDIS_PASSWORD PANEL_DOCKER_DEPLOYMENT=true FRANKENPHP_WORKER=true",
	}},
	"ghcr.io/pterodactyl/wings:latest":        {`ENTRYPOINT ["daemon"]`, map[string]string{"NAME": "pterodactyl"}},
	"ghcr.io/pelican/wings:latest":            {`ENTRYPOINT ["daemon"]`, map[string]string{"NAME": "pelican", "NAMED_ARCHIVES": "yes"}},
	"ghcr.io/mythicalltd/featherwings:latest": {`ENTRYPOINT ["daemon"]`, map[string]string{"NAME": "featherpanel", "NAMED_ARCHIVES": "yes", "SENTRY": "on"}},
}

func importImages(t *testing.T) {
	t.Helper()
	program := filepath.Join(t.TempDir(), "standin")
	build := exec.Command("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", program)
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("build the stand-in: %v\n%s", err, output)
	}
	base := testengine.Image{Reference: "standin", Programs: []string{program}, Links: map[string]string{}}
	for name := range parts {
		base.Links[name] = "standin"
	}
	testengine.Import(t, base)
	for reference, image := range images {
		instructions := []string{image.start}
		for name, value := range image.traits {
			instructions = append(instructions, fmt.Sprintf("ENV STANDIN_%s=%q", name, value))
		}
		testengine.Derive(t, base.Reference, reference, instructions...)
	}
}
