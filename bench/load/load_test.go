package load

import (
	"crypto/tls"
	"fmt"
	"net/netip"
	"reflect"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func TestEverySettingReachesTheEngine(t *testing.T) {
	cfg := Config{
		URL: "u", Method: "m", Headers: map[string]string{"a": "b"}, Body: []byte("b"), BodySize: 1, Chunked: true,
		Expect: Expect{Status: 2}, Reply: Reply{Contains: []byte("c")}, Schedule: Schedule{From: 3}, Warmup: Schedule{From: 4},
		Connections: 5, Threads: 6, Timeout: 7, Deadline: 8, TLS: &tls.Config{ServerName: "s"}, Portable: true,
		Protocol: "p", Streams: 9, RequestsPerConnection: 10, TLSResumption: true, UnixSocket: "x",
		Peers: make([]netip.AddrPort, 1), Sources: make([]netip.Addr, 2), OnStart: func(result.Load) {}, OnWindow: func(result.Window) {},
	}
	inner := reflect.ValueOf(cfg.engine())
	for field, value := range reflect.ValueOf(cfg).Fields() {
		if field.Name == "Headers" {
			value = reflect.ValueOf([]protocol.Header{{Name: "a", Value: "b"}})
		}
		if got := inner.FieldByName(field.Name); value.IsZero() || fmt.Sprint(got) != fmt.Sprint(value) {
			t.Errorf("%s is %v, and the engine has %v", field.Name, value, got)
		}
	}
}
