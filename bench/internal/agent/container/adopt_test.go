//go:build linux

package container

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent/process"
	"github.com/rampbench/terraform-provider-bench/bench/internal/dev/testengine"
)

const composeBlock = `
compose {
  file    = "deploy/compose.yaml"
  service = "web"
  include = ["conf", "db", ".env"]
}`

func testComposeFile(t *testing.T) {
	testengine.Docker(t, "volume", "create", "production")
	defer testengine.Docker(t, "volume", "rm", "production") // fails if the stack took it
	t.Setenv("CLOUD_KEY", "the controller's")
	t.Setenv("IMAGE", "the-controllers")
	useProxySettings(t)
	program := block(t, composeBlock+"\nport = 80\nenv = { ADDED = \"$b\" }", files{
		"deploy/compose.yaml": `
services:
  web:
    image: ${IMAGE}
    command: [nginx, -c, /conf/nginx.conf, -e, stderr]
    environment: [KEPT=$$a, CLOUD_KEY, "COPY=${CLOUD_KEY}"]
    ports: ["9000:80"]
    restart: always
    volumes: ["./conf:/conf:ro"]
    deploy: {resources: {limits: {cpus: "2", memory: 1g}}}
    depends_on: {db: {condition: service_healthy}}
  db:
    build: db
    image: base
    container_name: storage
    volumes: ["data:/data"]
    healthcheck: {test: [CMD, cat, /tmp/nginx.pid], interval: 100ms, retries: 300}
volumes:
  data: {name: production}
`,
		"deploy/.env":            "IMAGE=web",
		"deploy/conf/nginx.conf": nginxConfig("proxy_pass http://storage;"),
		"deploy/db/nginx.conf":   nginxConfig("return 200 stored;"),
		"deploy/db/Dockerfile":   "FROM base\nCOPY nginx.conf /\nCMD [\"nginx\", \"-c\", \"/nginx.conf\", \"-e\", \"stderr\"]",
	})
	testengine.Docker(t, "tag", "base", "web")
	images := prepare(t, program)
	if len(images) != 2 || images[0].Reference != "web" || images[1].Service != "db" || !strings.HasPrefix(images[1].Reference, builtName) {
		t.Errorf("images %+v", images)
	}
	equal(t, testengine.Docker(t, "inspect", "--format", "{{.Id}}", "base"), images[0].Digest)

	scope := newScope(t)
	s := start(t, program, scope)
	equal(t, get(t, scope), "stored")
	equal(t, testengine.Docker(t, "port", s.id), "80/tcp -> 127.0.0.1:8080")
	equal(t, testengine.Docker(t, "exec", s.id, "sh", "-c", "echo $KEPT $ADDED $CLOUD_KEY $COPY $HTTP_PROXY $https_proxy"), "$a $b")
	equal(t, slices.Contains(s.Env(), "KEPT=$a") && slices.Contains(s.Env(), "ADDED=$b"), true)
	confinement, err := s.Confinement()
	check(t, err)
	equal(t, []int64{confinement.Memory, confinement.Quota.Milliseconds()}, []int64{64 << 20, 10})
	_, err = s.Sockets(process.Port{Number: scope.Listen.Port})
	wantError(t, err, "cannot be checked")
}

func testComposeOnHostNetwork(t *testing.T) {
	scope := newScope(t)
	scope.Listen.Port = 80
	s := start(t, block(t, `
		compose {
		  file    = "c.yaml"
		  service = "web"
		}
		command = ["nginx", "-c", "${workdir}/nginx.conf", "-e", "stderr"]
		file "nginx.conf" { template = "nginx.conf" }`, files{
		"c.yaml":     "services: {web: {image: base, command: [sleep, '600'], networks: [front], ports: ['9000:80']}}\nnetworks: {front: {}}",
		"nginx.conf": nginxConfig("return 200 host;"),
	}), scope)
	equal(t, get(t, scope), "host")
	sockets, err := s.Sockets(process.Port{Number: scope.Listen.Port})
	check(t, err)
	equal(t, sockets.Own, 1)
}

func nginxConfig(location string) string {
	config := "daemon off; pid /tmp/nginx.pid; events {}\nhttp { access_log off;\n"
	for _, kind := range []string{"client_body", "proxy", "fastcgi", "scgi", "uwsgi"} {
		config += kind + "_temp_path /tmp/" + kind + ";\n"
	}
	return config + "server { listen 80; location / { " + location + " } } }"
}

func testRefusedComposeFiles(t *testing.T) {
	for text, want := range map[string]string{
		"services: {app: {image: base}}":                                       `no service "web"; it has app`,
		"services: {web: {image: base, security_opt: ['seccomp:unconfined']}}": "never runs unconfined",
		"services: {web: {image: base, privileged: true}}":                     "never runs unconfined",
		"services: {web: {imag: base}}":                                        "imag",
	} {
		program := block(t, "compose {\nfile = \"c.yaml\"\nservice = \"web\"\n}", files{"c.yaml": text})
		_, err := Prepare(t.Context(), program, newScope(t), true)
		wantError(t, err, "c.yaml", want)
	}
}

// useProxySettings gives Docker's client proxies, which it would pass on to every container.
func useProxySettings(t *testing.T) {
	dir := t.TempDir()
	if own := os.Getenv("DOCKER_CONFIG"); own != "" {
		check(t, os.Symlink(filepath.Join(own, "cli-plugins"), filepath.Join(dir, "cli-plugins")))
	}
	const settings = `{"proxies": {"default": {"httpProxy": "http://me:sesame@127.0.0.1:1", "httpsProxy": "http://me:sesame@127.0.0.1:1"}}}`
	check(t, os.WriteFile(filepath.Join(dir, "config.json"), []byte(settings), 0o600))
	t.Setenv("DOCKER_CONFIG", dir)
}
