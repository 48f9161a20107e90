package spec_test

import (
	"math"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

func TestOneMistakeGivesOneMessage(t *testing.T) {
	edit := func(from, to string) string { return strings.Replace(profileWith(""), from, to, 1) }
	request := func(settings string) string { return profileWith("request {\n" + settings + "\n}") }
	limits := func(settings string) string { return "limits \"l\" {\n" + settings + "\n}" }
	process := func(settings string) string { return "target \"t\" {\nprocess {\n" + settings + "\n}\n}" }
	command := func(settings string) string { return process(settings + "\ncommand = [\"x\"]") }
	host := func(settings string) string {
		return "fleet \"f\" {\nhost \"a\" {\n" + settings + "\n}\nhost \"b\" {\nrole = \"generator\"\naddress = \"b\"\n}\n}"
	}
	wantOneMessageEach(t, nil, []mistake{
		{`profil "p" {}`, "1", `Did you mean "profile"?`},
		{profileWith(`warmpu = "1s"`), "2", `Did you mean "warmup"?`},
		{edit(`"p"`, `"a,b"`), "1", "comma"},
		{edit(`"p"`, `" "`), "1", "must not be empty"},
		{edit(`"p"`, `"a\u001b"`), "1", "control characters"},
		{edit("= 10\n", "= 1.5\n"), "3", "whole number"},
		{edit("= 10\n", "= 1000001\n"), "3", "from 1 to 1000000"},
		{edit("= 10\n", "= null\n"), "3", "must not be null"},
		{edit(`"1s"`, `"0s"`), "4", "more than zero"},
		{edit(`"1s"`, `5`), "4", `no unit. Did you mean "5s"`},
		{edit(`"1s"`, `1s`), "4", `Did you mean "1s", in quotes?`},
		{edit(`"1s"`, `1e999999`), "4", "out of range"},
		{edit("= 1000", "= 50"), "7", "cannot fall"},
		{edit("= 1000", "= 1e8"), "7", "from 0 to 10000000"},
		{edit("from     = 100", ""), "5", `needs a value for "from"`},
		{strings.NewReplacer("= 1000", "= 0.1", "= 100", "= 0.1", "30s", "3s").Replace(profileWith("")), "8", "no request is due at 0.1 a second"},
		{edit(`"30s"`, `"25h"`), "8", "at most 24h"},
		{edit(`"30s"`, "\"30s\"\narrivals = \"poison\""), "9", `Did you mean "poisson"?`},
		{edit(`"30s"`, "\"30s\"\nseed = 1"), "9", "no effect"},
		{"profile \"p\" {\nconnections = 1\ntimeout = \"1s\"\n}", "1", "ramp is missing"},
		{profileWith("request {}\nrequest {}"), "3", "Only one request block"},
		{profileWith("reference_rate = 5000"), "2", "off the ramp"},
		{profileWith("reference_band = 20"), "2", "0.2 for 20%"},
		{profileWith(`relax = ["cach"]`), "2", `Did you mean "cache"?`},
		{profileWith(`relax = ["proof"]`), "2", "never a result"},
		{profileWith(`origins = "ngnix"`), "2", `Did you mean "nginx"?`},
		{profileWith(`tls = "1.1"`), "2", `"1.2", "1.3"`},
		{profileWith(`expect { echo = "crc32" }`), "2", "needs a request body"},
		{profileWith("request { body = \"abc\" }\nexpect {\necho = \"tail\"\ntail_bytes = 4\n}"), "5", "body's 3 bytes"},
		{request(`method = "get"`), "3", `Did you mean "GET"?`},
		{request(`path = "/é b"`), "3", `Did you mean "/%C3%A9%20b"?`},
		{request(`path = "1k"`), "3", "start with a slash"},
		{request(`headers = { content-length = 1 }`), "3", "follows from the body"},
		{request(`headers = { Bench-Nonce = 1 }`), "3", "proof of work"},
		{request(`headers = { A = "b\r\nC: d" }`), "3", "line break"},
		{request(`headers = { A = 1, a = 2 }`), "3", "twice"},
		{request(`body_size = "3GiB"`), "3", "2.0 GiB"},
		{request("body_size = 1\nbody = \"a\""), "3", "Keep one"},
		{request("body_file = \"absent\"\nchunked = true"), "3", "cannot be read"},
		{request("chunked = true"), "3", "needs a body"},
		{limits("cpus = 0.05\nmemory = \"1g\""), "2", `Set cpu_period to "20ms"`},
		{limits("cpus = 1\nmemory = 512"), "3", "Give it a unit"},
		{limits("cpus = 1\nmemory = \"1,5GiB\""), "3", "ambiguous"},
		{"origins \"o\" {\ncount = 1\nbodies = { \"/../x\" = 1 }\n}", "3", "dot segment"},
		{`target "t" {}`, "1", "process is missing"},
		{`target "t" { kind = "drect" }`, "1", `Did you mean "direct"?`},
		{`target "t" { kind = direct }`, "1", `Did you mean "direct", in quotes?`},
		{process(`command = "x -y"`), "3", "must be a list"},
		{process(`command = []`), "3", "program to run"},
		{process(`command = ["x", listn.port]`), "3", `Did you mean "listen"?`},
		{process(`command = origins[*].addrss`), "3", `Did you mean "address"?`},
		{process(`command = [jion(",", [])]`), "3", `Did you mean "join"?`},
		{process(`command = [file("a")]`), "3", `no function named "file"`},
		{process(`command = [profile.connections > 5000 ? listen.prot : "x"]`), "3", `Did you mean "port"?`},
		{process(`command = ["x", tls.pem_file]`), "3", "null"},
		{process(`command = ["x", access_log]`), "3", "item 2 must be a string, not null"},
		{command(`env = { "A=B" = 1 }`), "3", "environment variable"},
		{command(`file "../x" { content = "" }`), "3", "inside workdir"},
		{command(`file "x" {}`), "3", "either template or content"},
		{command(`file "x" { template = "absent" }`), "3", "cannot be read"},
		{command(`file "x" { template = workdir }`), "3", "without variables"},
		{command("file \"x/y\" { content = \"\" }\nfile \"x\" { content = \"\" }"), "3", "both a file and a folder"},
		{command("version {\npattern = \"v.*\"\ncommand = [\"x\"]\n}"), "4", "one group"},
		{host("role = \"taget\"\naddress = \"a\""), "3", `Did you mean "target"?`},
		{host("role = \"origin\"\naddress = \"a\""), "1", `role = "target"`},
		{host("role = \"target\"\naddress = \"root@a\""), "4", "optional port"},
		{host("role = \"target\"\naddress = \"a\"\nhost_key = \"SHA256:abc\""), "5", "whole public key"},
		{"a\u00a0= 1", "1", "no-break space"},
		{"a = <<EOT \nx\nEOT\n", "1", "Remove the spaces after <<EOT"},
		{"\n# caf\xe9", "2", "save the file as UTF-8"},
		{"a = " + strings.Repeat("[", 1000), "1", "64 deep"},
		{"a = " + strings.Repeat("!", 20_000), "1", "10000 operators"},
		{"a = b" + strings.Repeat("[b].c\n", 20_000), "10001", "operators, indexes"},
		{`a = "` + strings.Repeat("%{for a in b}", 65), "1", "Loops may nest at most 64"},
		{"a = " + strings.Repeat("b", 1001), "1", "at most 1000 bytes"},
		{"a = " + strings.Repeat("1", 1001), "1", "at most 1000 digits"},
		{`a = "${1e999999999}s"`, "1", "number is out of range"},
		{"a = b[1e-600000000]", "1", "number is out of range"},
		{edit(`"1s"`, `1e300 * 1e300`), "4", "timeout is out of range"},
		{edit("= 10\n", "= format(\"%01001d\", 1)\n"), "3", "whole number"},
		{process(`command = [for i in range(1000) : listen[i]]`), "3", "Invalid index"},
		{command("version {\npattern = \"(" + strings.Repeat("a{1000}", 100) + ")\"\ncommand = [\"x\"]\n}"), "4", "too large a regular expression"},
	})
}

// A mistake is a spec, and the line and words of its refusal.
type mistake struct{ text, line, want string }

func wantOneMessageEach(t *testing.T, beside files, mistakes []mistake) {
	// The folder is named after the test, so its path must stay out of the errors.
	t.Chdir(writeFiles(t, t.TempDir(), beside))
	for _, c := range mistakes {
		t.Run(c.want, func(t *testing.T) {
			writeFiles(t, ".", files{"a.hcl": c.text})
			_, err := spec.Load("a.hcl")
			wantError(t, err, "a.hcl:"+c.line+": ", c.want)
			if n := strings.Count(err.Error(), "a.hcl:"); n != 1 {
				t.Errorf("%d messages:\n%v", n, err)
			}
		})
	}
}

func TestEveryProblemAtOnce(t *testing.T) {
	t.Chdir(writeFiles(t, t.TempDir(), files{
		"a.hcl":      profileWith("  hold = 3\n  tls  = \"1.4\""),
		"b.hcl.json": "{\"target\": {\"t\": {\"process\": {\n\"command\": [],\n\"file\": {\"x\": {\"template\": \"x.tftpl\"}}}}}}",
		"x.tftpl":    "first\n%{ if tls != null }${tls.pem_fil}%{ endif }\n",
	}))
	_, err := spec.Load(".")
	wantError(t, err)
	equal(t, err.Error(), `a.hcl:2: hold has no unit. Did you mean "3s" or "3ms"?
    2 |   hold = 3
a.hcl:3: tls cannot be "1.4". Did you mean "1.2"? Choose from "1.2", "1.3"
    3 |   tls  = "1.4"
b.hcl.json:2: command must start with the program to run
    2 | "command": [],
x.tftpl:2: Unsupported attribute: This object does not have an attribute named "pem_fil". Did you mean "pem_file"?
    2 | %{ if tls != null }${tls.pem_fil}%{ endif }`)
}

func TestOversizedFiles(t *testing.T) {
	_, err := spec.Load(writeFiles(t, t.TempDir(), files{
		"a.hcl":      strings.Repeat("#", 1<<20+1),
		"b.hcl.json": strings.Repeat("[", 1<<20),
	}))
	wantError(t, err, "a.hcl is larger than the limit of 1.0 MiB", "b.hcl.json:1: Brackets may nest")
}

func TestValidate(t *testing.T) {
	s := load(t)
	p := s.Profiles["c1k"]
	p.Connections, p.Ramp.To, p.Origins.Count = 0, math.NaN(), 0
	wantError(t, p.Validate(), `profile "c1k": connections must be from 1`, "ramp.to must be", "origins.count must be")

	p = s.Profiles["c1k"]
	p.Origins.Process.Source = "process {\n command = [listen.prt]\n}"
	wantError(t, p.Validate(), `origins "embedded": process:2:`, `Did you mean "port"?`)

	target := s.Targets["haproxy"]
	target.Process.Templates = nil
	wantError(t, target.Validate(), `holds no template "haproxy.cfg.tftpl"`)

	service := spec.Target{Name: "s", Kind: spec.Service, Process: spec.Program{Source: "process { command = [origins[0].host] }"}}
	wantError(t, service.Validate(), "Invalid index")

	wantError(t, spec.Limits{Name: "l", CPUs: math.NaN()}.Validate(), "cpus must be", "cpu_period must be", "memory must be")
	wantError(t, spec.Fleet{Name: "f", Hosts: []spec.Host{{Name: "a"}, {Name: "a"}}}.Validate(), "host[0].role", "is taken")
}
