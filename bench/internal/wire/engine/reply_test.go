package engine

import (
	"hash/crc32"
	"strings"
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/audit"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func TestBodiesAreHeldToTheReply(t *testing.T) {
	body := strings.Repeat("x", 150_000) + "needle" + strings.Repeat("y", 149_994)
	sum := crc32.ChecksumIEEE([]byte(body))
	for name, c := range map[string]struct {
		reply  audit.Reply
		breach result.Breach
	}{
		"all met":        {reply: audit.Reply{Contains: []byte("xneedley"), Length: new(int64(300_000)), CRC32: &sum}},
		"text alone":     {reply: audit.Reply{Contains: []byte("needle")}},
		"length alone":   {reply: audit.Reply{Length: new(int64(300_000))}},
		"not empty":      {audit.Reply{Length: new(int64)}, result.WrongLength},
		"other bytes":    {audit.Reply{CRC32: new(sum + 1)}, result.WrongContent},
		"no such text":   {audit.Reply{Contains: []byte("thread")}, result.WrongContent},
		"across replies": {audit.Reply{Contains: []byte("yx")}, result.WrongContent},
	} {
		t.Run(name, func(t *testing.T) {
			onEachPath(t, func(t *testing.T, cfg Config) {
				cfg.URL, cfg.Reply = rawServer(t, "", replying("HTTP/1.1 200 OK\r\nContent-Length: 300000\r\n\r\n"+body, true)), c.reply
				o := run(t, cfg)
				if c.breach == "" {
					wantCounts(t, o.total.Counts, 10, nil)
					return
				}
				wantCounts(t, o.total.Counts, 0, classes{result.Mismatch: 10})
				if o.total.Breaches[c.breach] != 10 || !strings.Contains(o.Messages["mismatch"], "expected") {
					t.Errorf("breaches %v, with messages %v", o.total.Breaches, o.Messages)
				}
			})
		})
	}
}
