package agent

import (
	"encoding/json"
	"fmt"
	"net"
	"testing"
	"testing/synctest"
	"time"
)

func TestLapseIsNoticed(t *testing.T) {
	for name, c := range map[string]struct {
		// pause comes once, before an answer; without one the agent dies there.
		pause time.Duration
		want  bool
	}{
		"a short silence":      {lease / 2, false},
		"a silence that heals": {lease - heartbeat/2, true},
		"a death":              {0, false},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				near, far := net.Pipe()
				go func() {
					defer far.Close()
					var call struct{ ID int }
					for calls, answer := json.NewDecoder(far), string(encoded(t, Greeting{Protocol: protocolVersion, Build: thisBuild()})); calls.Decode(&call) == nil; answer = "1" {
						if call.ID == clockSamples+3 {
							time.Sleep(c.pause)
							if c.pause == 0 {
								return
							}
						}
						fmt.Fprintf(far, `{"id": %d, "result": %s}`+"\n", call.ID, answer)
					}
				}()
				client, err := Connect(t.Context(), near)
				if err != nil {
					t.Fatal(err)
				}
				defer client.Close()
				time.Sleep(5 * lease)
				if client.Lapsed() != c.want {
					t.Errorf("Lapsed is %v", !c.want)
				}
			})
		})
	}
}
