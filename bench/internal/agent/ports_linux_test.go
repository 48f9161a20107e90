package agent

import (
	"net/netip"
	"testing"
)

func TestARouteByUDPNeedsAnAnswer(t *testing.T) {
	h := &hostService{role: newRole()}
	address, err := h.listen(t.Context(), netip.MustParseAddr("127.0.0.1"))
	if err != nil {
		t.Fatal(err)
	}
	defer h.cleanUp(t.Context()) //nolint:errcheck // only sockets are closed
	if problem, err := reach(t.Context(), Route{To: address, UDP: true}); problem != "" || err != nil {
		t.Errorf("an agent's port: %q, %v", problem, err)
	}
	onlyTCP, address, err := listenOnFreePort(address.Addr())
	if err != nil {
		t.Fatal(err)
	}
	defer onlyTCP.Close()
	for udp, refused := range map[bool]bool{false: false, true: true} {
		if problem, err := reach(t.Context(), Route{To: address, UDP: udp}); (problem != "") != refused || err != nil {
			t.Errorf("UDP %t: %q, %v", udp, problem, err)
		}
	}
}
