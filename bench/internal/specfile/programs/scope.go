package programs

import (
	"net"
	"strconv"
	"time"

	"github.com/zclconf/go-cty/cty"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
)

// Endpoint is an IP address and a port. HCL sees its host, port and address.
type Endpoint struct {
	Host string
	Port int
}

// TLSFiles holds the paths of a certificate and its key.
type TLSFiles struct {
	Cert, Key string
	// PEM holds both.
	PEM string
}

// Scope is what a process or container block and its templates can refer to.
type Scope struct {
	Listen  Endpoint
	Origins []Endpoint
	// Workdir is the process's current folder, which holds Launch.Files.
	Workdir string
	// SourceDir holds the target's source, built. If it is empty, HCL has no source variable.
	SourceDir string
	// Agent is the path of the bench agent's executable.
	Agent string
	// AccessLog is the file to log requests to; empty is null in HCL.
	AccessLog string
	// TLS is nil for plain text. The version is the profile's.
	TLS *TLSFiles
	// Mock is where the target reaches its application block's mock.
	Mock    Endpoint
	Profile Profile
	Limits  Limits
	// Reloads counts those so far. HCL sees the generation, which is one more.
	Reloads int
}

// Profile is what a block sees of a spec.Profile.
type Profile struct {
	Name, TLS   string
	Connections int
	// Protocol, Upstream and Streams hold their effective values.
	Protocol, Upstream             string
	Streams, RequestsPerConnection int
	TLSResumption                  bool
	Timeout                        time.Duration
	// From, To and Duration are the ramp's.
	From, To float64
	Duration time.Duration
	Request  Request
	// AccessLog asks the agent for a Scope.AccessLog.
	AccessLog bool
	// Reloads is set if the target will be reloaded.
	Reloads bool
	Retries int
	// HealthCheck is the interval between health checks; 0 is null in HCL.
	HealthCheck time.Duration
}

// Limits is a spec.Limits.
type Limits struct {
	Name      string
	CPUs      float64
	Memory    int64
	CPUPeriod time.Duration
}

type object = map[string]cty.Value

func (s Scope) variables(vars cty.Value) object {
	origins := cty.ListValEmpty(Endpoint{}.value().Type())
	if len(s.Origins) > 0 {
		values := make([]cty.Value, len(s.Origins))
		for i, origin := range s.Origins {
			values[i] = origin.value()
		}
		origins = cty.ListVal(values)
	}
	accessLog := cty.NullVal(cty.String)
	if s.AccessLog != "" {
		accessLog = cty.StringVal(s.AccessLog)
	}
	variables := object{
		"listen":     s.Listen.value(),
		"origins":    origins,
		"workdir":    cty.StringVal(s.Workdir),
		"agent":      cty.StringVal(s.Agent),
		"access_log": accessLog,
		"tls":        s.TLS.value(s.Profile),
		"profile":    s.Profile.value(),
		"limits":     s.Limits.value(),
		"mock":       s.Mock.value(),
		"generation": cty.NumberIntVal(int64(s.Reloads + 1)),
		"vars":       vars,
	}
	if vars.Type().HasAttribute("each") {
		variables["each"] = vars.GetAttr("each")
	}
	if s.SourceDir != "" {
		variables["source"] = cty.ObjectVal(object{"dir": cty.StringVal(s.SourceDir)})
	}
	return variables
}

func (e Endpoint) value() cty.Value {
	return cty.ObjectVal(object{
		"host":    cty.StringVal(e.Host),
		"port":    cty.NumberIntVal(int64(e.Port)),
		"address": cty.StringVal(net.JoinHostPort(e.Host, strconv.Itoa(e.Port))),
	})
}

func (f *TLSFiles) value(p Profile) cty.Value {
	if f == nil {
		return cty.NullVal(new(TLSFiles).value(p).Type())
	}
	return cty.ObjectVal(object{
		"version":    cty.StringVal(p.TLS),
		"resumption": cty.BoolVal(p.TLSResumption),
		"cert_file":  cty.StringVal(f.Cert),
		"key_file":   cty.StringVal(f.Key),
		"pem_file":   cty.StringVal(f.PEM),
	})
}

func (p Profile) value() cty.Value {
	perConnection := cty.NullVal(cty.Number)
	if p.RequestsPerConnection > 0 {
		perConnection = cty.NumberIntVal(int64(p.RequestsPerConnection))
	}
	healthCheck := cty.ObjectVal(object{"path": cty.StringVal(catalog.HealthPath), "interval_ms": cty.NumberIntVal(p.HealthCheck.Milliseconds())})
	if p.HealthCheck == 0 {
		healthCheck = cty.NullVal(healthCheck.Type())
	}
	return cty.ObjectVal(object{
		"reloads":      cty.BoolVal(p.Reloads),
		"retries":      cty.NumberIntVal(int64(p.Retries)),
		"health_check": healthCheck,

		"protocol":                cty.StringVal(p.Protocol),
		"upstream_protocol":       cty.StringVal(p.Upstream),
		"streams":                 cty.NumberIntVal(int64(p.Streams)),
		"requests_per_connection": perConnection,

		"name":        cty.StringVal(p.Name),
		"connections": cty.NumberIntVal(int64(p.Connections)),
		"timeout_ms":  cty.NumberIntVal(p.Timeout.Milliseconds()),
		"ramp": cty.ObjectVal(object{
			"from":        numberValue(p.From),
			"to":          numberValue(p.To),
			"duration_ms": cty.NumberIntVal(p.Duration.Milliseconds()),
		}),
		"request": cty.ObjectVal(object{
			"method":    cty.StringVal(p.Request.Method),
			"path":      cty.StringVal(p.Request.Path),
			"body_size": cty.NumberIntVal(p.Request.BodyLength()),
			"chunked":   cty.BoolVal(p.Request.Chunked),
		}),
	})
}

func (l Limits) value() cty.Value {
	return cty.ObjectVal(object{
		"name":   cty.StringVal(l.Name),
		"cpus":   numberValue(l.CPUs),
		"memory": cty.NumberIntVal(l.Memory),
	})
}

// numberValue goes through decimal text, so that 0.1 * 10 is 1 in a template.
func numberValue(f float64) cty.Value {
	value, err := cty.ParseNumberVal(strconv.FormatFloat(f, 'g', -1, 64))
	if err != nil {
		return cty.NullVal(cty.Number)
	}
	return value
}
