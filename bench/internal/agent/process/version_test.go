//go:build linux

package process

import "testing"

func TestFindVersion(t *testing.T) {
	for pattern, want := range map[string]string{"": "app 1.2", `app (\S+)`: "1.2", `other (\S+)`: "", "(": ""} {
		if got := FindVersion(pattern, "\napp 1.2\nbuilt today\n"); got != want {
			t.Errorf("pattern %q: got %q, want %q", pattern, got, want)
		}
	}
}
