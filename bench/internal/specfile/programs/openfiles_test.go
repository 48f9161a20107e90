package programs

import (
	"strings"
	"testing"
)

func TestAWrongOpenFilesIsFoundBeforeARun(t *testing.T) {
	for value, want := range map[string]string{"2 * profile.connections": "", "null": "", "0": "must be at least 1", `"many"`: "open_files must be"} {
		for _, set := range []Set{
			{Process: Program{Source: "process {\ncommand = [\"a\"]\nopen_files = " + value + "\n}"}},
			{Container: Program{Source: "container {\nimage = \"a\"\nopen_files = " + value + "\n}"}},
		} {
			if err := set.Validate(Available{}); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("%+v: got %v, want %q", set, err, want)
			}
		}
	}
}
