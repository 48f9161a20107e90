package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"reflect"
	"strings"
	"testing"
)

func TestOtherBuildIsRefused(t *testing.T) {
	for name, greeting := range map[string]Greeting{
		"the first release":    {Protocol: 3},
		"the one with net/rpc": {Protocol: 4},
		"other settings":       {Protocol: protocolVersion, Build: build{Messages: "other"}},
	} {
		near, far := net.Pipe()
		reply := encoded(t, greeting)
		go func() {
			var hello struct{ ID int }
			_ = json.NewDecoder(far).Decode(&hello)
			fmt.Fprintf(far, `{"id": %d, "result": %s}`+"\n", hello.ID, reply)
			_, _ = io.Copy(io.Discard, far)
		}()
		if _, err := Connect(t.Context(), near); !errors.Is(err, ErrOtherBuild) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestVersionsAreComparedWhereBothAreKnown(t *testing.T) {
	for versions, refused := range map[[2]string]bool{{"v1.0.0", "v1.0.1"}: true, {"v1.0.0", "v1.0.0"}: false, {"", "v1.0.0"}: false, {"v1.0.0", ""}: false} {
		if err := (build{Version: versions[0]}).accept(Greeting{Protocol: protocolVersion, Build: build{Version: versions[1]}}); (err != nil) != refused {
			t.Errorf("%q: got %v", versions, err)
		}
	}
}

func TestBuildCoversSettingsAtAnyDepth(t *testing.T) {
	var text strings.Builder
	describe(&text, signatures[assignCall.Name][0], map[reflect.Type]bool{})
	if want := `json:"threads,omitzero"`; !strings.Contains(text.String(), want) {
		t.Errorf("a profile's %s is not in %s", want, &text)
	}
}

func TestDigestChangesWithAnyArgumentOrReply(t *testing.T) {
	for name := range signatures {
		for side := range 2 {
			changed := maps.Clone(signatures)
			signature := changed[name]
			signature[side] = reflect.TypeFor[struct{ Added int }]()
			changed[name] = signature
			if digestOf(changed) == thisBuild().Messages {
				t.Errorf("type %d of %s is not in the digest", side, name)
			}
		}
	}
}
