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
		{text: `profil "p" {}`, line: "1", want: `Did you mean "profile"?`},
		{text: profileWith(`warmpu = "1s"`), line: "2", want: `Did you mean "warmup"?`},
		{text: edit(`"p"`, `"a,b"`), line: "1", want: "comma"},
		{text: edit(`"p"`, `" "`), line: "1", want: "must not be empty"},
		{text: edit(`"p"`, `"a\u001b"`), line: "1", want: "control characters"},
		{text: edit("= 10\n", "= 1.5\n"), line: "3", want: "whole number"},
		{text: edit("= 10\n", "= 1000001\n"), line: "3", want: "from 1 to 1000000"},
		{text: edit("= 10\n", "= null\n"), line: "3", want: "must not be null"},
		{text: edit(`"1s"`, `"0s"`), line: "4", want: "more than zero"},
		{text: edit(`"1s"`, `5`), line: "4", want: `no unit. Did you mean "5s"`},
		{text: edit(`"1s"`, `1s`), line: "4", want: `Did you mean "1s", in quotes?`},
		{text: edit(`"1s"`, `1e999999`), line: "4", want: "out of range"},
		{text: edit("= 1000", "= 50"), line: "7", want: "cannot fall"},
		{text: edit("= 1000", "= 1e8"), line: "7", want: "from 0 to 10000000"},
		{text: edit("from     = 100", ""), line: "5", want: `needs a value for "from"`},
		{text: strings.NewReplacer("= 1000", "= 0.1", "= 100", "= 0.1", "30s", "3s").Replace(profileWith("")), line: "8", want: "too short for even one request at 0.1 a second"},
		{text: edit(`"30s"`, `"25h"`), line: "8", want: "at most 24h"},
		{text: edit(`"30s"`, "\"30s\"\narrivals = \"poison\""), line: "9", want: `Did you mean "poisson"?`},
		{text: edit(`"30s"`, "\"30s\"\nseed = 1"), line: "9", want: "no effect"},
		{text: "profile \"p\" {\nconnections = 1\ntimeout = \"1s\"\n}", line: "1", want: "ramp is missing"},
		{text: profileWith("request {}\nrequest {}"), line: "3", want: "Only one request block"},
		{text: profileWith("reference_rate = 5000"), line: "2", want: "the ramp only goes from"},
		{text: profileWith("reference_band = 20"), line: "2", want: "0.2 for 20%"},
		{text: profileWith(`relax = ["cach"]`), line: "2", want: `Did you mean "cache"?`},
		{text: profileWith(`relax = ["proof"]`), line: "2", want: "never a result"},
		{text: profileWith(`origins = "ngnix"`), line: "2", want: `Did you mean "nginx"?`},
		{text: profileWith(`protocol = "http"`), line: "2", want: `Did you mean "http1"?`},
		{text: profileWith(`protocol = "http3"`), line: "2", want: `needs TLS 1.3`},
		{text: profileWith(`streams = 2`), line: "2", want: "HTTP/1.1 has one request in flight"},
		{text: profileWith(`requests_per_connection = 0`), line: "2", want: "Leave it out"},
		{text: profileWith("tls_resumption = true\ntls = \"1.3\""), line: "2", want: "no effect on connections that stay open"},
		{text: profileWith("upstream_protocol = \"http1\"\nprotocol = \"grpc\""), line: "2", want: "all the way to the origins"},
		{text: profileWith("origins = \"nginx\"\nprotocol = \"grpc\""), line: "2", want: "a pool without a process block"},
		{text: profileWith("access_log = true\nprotocol = \"websocket\""), line: "2", want: "proxies do not log"},
		{text: profileWith("request { method = \"PUT\" }\nprotocol = \"grpc\""), line: "2", want: "always POST"},
		{text: profileWith("request { headers = { Upgrade = 1 } }\nprotocol = \"http2\""), line: "2", want: "cannot set Upgrade under HTTP/2"},
		{text: "target \"t\" {\nkind = \"direct\"\nprotocols = [\"gprc\"]\n}", line: "3", want: `Did you mean "grpc"?`},
		{text: "target \"t\" {\nkind = \"direct\"\nunsupported_output = \"(\"\n}", line: "3", want: "regular expression"},
		{text: request(`path = "/a%2Fb/é 100%"`), line: "3", want: `Did you mean "/a%2Fb/%C3%A9%20100%25"?`},
		{text: profileWith(`tls = "1.1"`), line: "2", want: `"1.2", "1.3"`},
		{text: profileWith(`expect { echo = "crc32" }`), line: "2", want: "needs a request body"},
		{text: profileWith("request { body = \"abc\" }\nexpect {\necho = \"tail\"\ntail_bytes = 4\n}"), line: "5", want: "body's 3 bytes"},
		{text: request(`method = "get"`), line: "3", want: `Did you mean "GET"?`},
		{text: request(`path = "/é b"`), line: "3", want: `Did you mean "/%C3%A9%20b"?`},
		{text: request(`path = "1k"`), line: "3", want: "start with a slash"},
		{text: request(`headers = { content-length = 1 }`), line: "3", want: "sets it from the body"},
		{text: request(`headers = { Bench-Nonce = 1 }`), line: "3", want: "prove that a request reached an origin"},
		{text: request(`headers = { A = "b\r\nC: d" }`), line: "3", want: "line break"},
		{text: request(`headers = { A = 1, a = 2 }`), line: "3", want: "twice"},
		{text: request(`body_size = "3GiB"`), line: "3", want: "2.0 GiB"},
		{text: request("body_size = 1\nbody = \"a\""), line: "3", want: "Keep one"},
		{text: request("body_file = \"absent\"\nchunked = true"), line: "3", want: "cannot be read"},
		{text: request("chunked = true"), line: "3", want: "needs a body"},
		{text: limits("cpus = 0.05\nmemory = \"1g\""), line: "2", want: `Set cpu_period to "20ms"`},
		{text: limits("cpus = 1\nmemory = 512"), line: "3", want: "Give it a unit"},
		{text: limits("cpus = 1\nmemory = \"1,5GiB\""), line: "3", want: "ambiguous"},
		{text: "origins \"o\" {\ncount = 1\nbodies = { \"/../x\" = 1 }\n}", line: "3", want: "dot segment"},
		{text: `target "t" {}`, line: "1", want: "process is missing"},
		{text: `target "t" { kind = "drect" }`, line: "1", want: `Did you mean "direct"?`},
		{text: `target "t" { kind = direct }`, line: "1", want: `Did you mean "direct", in quotes?`},
		{text: process(`command = "x -y"`), line: "3", want: "must be a list"},
		{text: process(`command = []`), line: "3", want: "program to run"},
		{text: process(`command = ["x", listn.port]`), line: "3", want: `Did you mean "listen"?`},
		{text: process(`command = origins[*].addrss`), line: "3", want: `Did you mean "address"?`},
		{text: process(`command = [jion(",", [])]`), line: "3", want: `Did you mean "join"?`},
		{text: process(`command = [file("a")]`), line: "3", want: `no function named "file"`},
		{text: process(`command = [profile.connections > 5000 ? listen.prot : "x"]`), line: "3", want: `Did you mean "port"?`},
		{text: process(`command = ["x", tls.pem_file]`), line: "3", want: "null"},
		{text: process(`command = ["x", access_log]`), line: "3", want: "item 2 must be a string, not null"},
		{text: command(`env = { "A=B" = 1 }`), line: "3", want: "environment variable"},
		{text: command(`file "../x" { content = "" }`), line: "3", want: "inside workdir"},
		{text: command(`file "x" {}`), line: "3", want: "exactly one of template, content and copy"},
		{text: command(`file "x" { template = "absent" }`), line: "3", want: "cannot be read"},
		{text: command(`file "x" { template = workdir }`), line: "3", want: "without variables"},
		{text: command("file \"x/y\" { content = \"\" }\nfile \"x\" { content = \"\" }"), line: "3", want: "both a file and a folder"},
		{text: command("version {\npattern = \"v.*\"\ncommand = [\"x\"]\n}"), line: "4", want: "one group"},
		{text: host("role = \"taget\"\naddress = \"a\""), line: "3", want: `Did you mean "target"?`},
		{text: host("role = \"origin\"\naddress = \"a\""), line: "1", want: `role = "target"`},
		{text: host("role = \"target\"\naddress = \"root@a\""), line: "4", want: "optional port"},
		{text: host("role = \"target\"\naddress = \"a\"\nhost_key = \"SHA256:abc\""), line: "5", want: "whole public key"},
		{text: "a\u00a0= 1", line: "1", want: "no-break space"},
		{text: "a = <<EOT \nx\nEOT\n", line: "1", want: "Remove the spaces after <<EOT"},
		{text: "\n# caf\xe9", line: "2", want: "save the file as UTF-8"},
		{text: "a = " + strings.Repeat("[", 1000), line: "1", want: "64 deep"},
		{text: "a = " + strings.Repeat("!", 20_000), line: "1", want: "10000 operators"},
		{text: "a = b" + strings.Repeat("[b].c\n", 20_000), line: "10001", want: "operators, indexes"},
		{text: `a = "` + strings.Repeat("%{for a in b}", 65), line: "1", want: "Loops may nest at most 64"},
		{text: "a = " + strings.Repeat("b", 1001), line: "1", want: "at most 1000 bytes"},
		{text: "a = " + strings.Repeat("1", 1001), line: "1", want: "at most 1000 digits"},
		{text: `a = "${1e999999999}s"`, line: "1", want: "number is out of range"},
		{text: "a = b[1e-600000000]", line: "1", want: "number is out of range"},
		{text: edit(`"1s"`, `1e300 * 1e300`), line: "4", want: "timeout is out of range"},
		{text: edit("= 10\n", "= format(\"%01001d\", 1)\n"), line: "3", want: "whole number"},
		{text: process(`command = [for i in range(1000) : listen[i]]`), line: "3", want: "Invalid index"},
		{text: command("version {\npattern = \"(" + strings.Repeat("a{1000}", 100) + ")\"\ncommand = [\"x\"]\n}"), line: "4", want: "too large a regular expression"},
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
			_, err := spec.LoadQuickly("a.hcl")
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
	wantError(t, p.Validate(), `origins "embedded": process.source, line 2:`, `Did you mean "port"?`)

	target := s.Targets["haproxy"]
	target.Process.Templates = nil
	wantError(t, target.Validate(), `holds no template "haproxy.cfg.tftpl"`)

	service := spec.Target{Name: "s", Kind: spec.Service, Process: spec.Program{Source: "process { command = [origins[0].host] }"}}
	wantError(t, service.Validate(), "Invalid index")

	wantError(t, spec.Limits{Name: "l", CPUs: math.NaN()}.Validate(), "cpus must be", "cpu_period must be", "memory must be")
	wantError(t, spec.Fleet{Name: "f", Hosts: []spec.Host{{Name: "a"}, {Name: "a"}}}.Validate(), "host[0].role", "is taken")
}
