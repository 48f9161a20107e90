package textfmt

import (
	"fmt"
	"testing"
	"time"
)

func TestFormats(t *testing.T) {
	for i, c := range []struct{ got, want string }{
		{Trimmed(0), "0"},
		{Trimmed(0.004), "0.004"},
		{Trimmed(61.54), "61.5"},
		{Trimmed(99.96), "100"},
		{Trimmed(38419.6), "38,420"},
		{Compact(500), "500"},
		{Compact(0.1 * 3), "0.3"},
		{Compact(50250), "50.25k"},
		{Compact(2e6), "2M"},
		{Latency(7), "7 µs"},
		{Latency(31.24), "31.2 µs"},
		{Latency(999), "999 µs"},
		{Latency(999.7), "1.00 ms"},
		{Latency(9996), "10.0 ms"},
		{Latency(999_700), "1.00 s"},
		{Latency(3.6e9), "3,600 s"},
		{Duration(0), "none"},
		{Duration(1500 * time.Millisecond), "1.5 s"},
		{Size(0), "0 B"},
		{Size(1536), "1.5 KiB"},
		{Size(4 << 30), "4 GiB"},
		{Percent(0.001), "0.1%"},
		{ShareOf(999_999, 1_000_000), "99.99%"},
		{ShareOf(5, 5), "100%"},
		{Plural(1, "CPU"), "1 CPU"},
		{Plural(0.5, "CPU"), "0.5 CPUs"},
		{Printable("é\x1b[2J\u009b\u202e\r\n\xff"), `é\x1b[2J\u009b\u202e\r ` + "\ufffd"},
		{Shorten("nginx-with-a-long-name-v2", 12), "nginx-…me-v2"},
		{Shorten("代理服务器", 7), "代理…器"},
		{fmt.Sprintf("%q", LastLines("a\r\nb\r\nc\r\n", 2)), `["b" "c"]`},
	} {
		if c.got != c.want {
			t.Errorf("case %d: got %q, want %q", i, c.got, c.want)
		}
	}
}

func TestAChangeInCPUTimeKeepsItsUnitAndSign(t *testing.T) {
	for micros, want := range map[float64]string{0: "0.00 µs", 0.001: "+< 0.01 µs", -2.5: "-2.50 µs", 12345.6: "+12,346 µs"} {
		if got := MicrosChange(micros); got != want {
			t.Errorf("%g: got %q, want %q", micros, got, want)
		}
	}
}
