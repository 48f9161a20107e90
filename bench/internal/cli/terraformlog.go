package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// terraformLog puts the -json output of Terraform or OpenTofu into words, without the plan.
// Any other text passes unchanged.
type terraformLog struct {
	out     io.Writer
	pending []byte
	// errors is held back for the caller to show.
	errors string
	// warned holds the warnings so far, since Terraform gives those of a plan again when it applies.
	warned []string
}

type terraformMessage struct {
	Level      string `json:"@level"`
	Message    string `json:"@message"`
	Type       string
	Diagnostic struct {
		Detail, Address string
		Range           struct {
			Filename string
			Start    struct{ Line int }
		}
		Snippet struct {
			Code   string
			Values []struct{ Traversal, Statement string }
		}
	}
	Outputs map[string]struct {
		Sensitive bool
		Value     json.RawMessage
	}
}

func (l *terraformLog) Write(p []byte) (int, error) {
	for line := range bytes.Lines(p) {
		l.pending = append(l.pending, line...)
		// A prompt has no end of line, and must not wait for one.
		if l.pending[0] != '{' || bytes.HasSuffix(line, []byte("\n")) {
			l.flush()
		}
	}
	return len(p), nil
}

// flush ignores a failed write, which would otherwise end an apply halfway.
func (l *terraformLog) flush() {
	text := string(l.pending)
	var m terraformMessage
	if json.Unmarshal(l.pending, &m) == nil && m.Level != "" {
		text = m.text()
	}
	l.pending = l.pending[:0]
	switch diagnostic := m.Type == "diagnostic"; {
	case diagnostic && m.Level == "error":
		l.errors += text
	case text == "", diagnostic && slices.Contains(l.warned, text):
	default:
		fmt.Fprint(l.out, text)
		if diagnostic {
			l.warned = append(l.warned, text)
		}
	}
}

func (m terraformMessage) text() string {
	var text strings.Builder
	switch m.Type {
	case "version", "planned_change", "refresh_start", "refresh_complete", "apply_start", "apply_progress":
	case "diagnostic":
		d := m.Diagnostic
		fmt.Fprintf(&text, "\n%s\n", m.Message)
		if d.Range.Filename != "" {
			fmt.Fprintf(&text, "  %s:%d: %s\n", d.Range.Filename, d.Range.Start.Line, strings.TrimSpace(d.Snippet.Code))
		}
		for _, value := range d.Snippet.Values {
			fmt.Fprintf(&text, "  %s %s\n", value.Traversal, value.Statement)
		}
		if d.Address != "" {
			fmt.Fprintf(&text, "  with %s\n", d.Address)
		}
		if d.Detail != "" {
			fmt.Fprintln(&text, strings.TrimRight(d.Detail, "\n"))
		}
	case "outputs":
		for _, name := range slices.Sorted(maps.Keys(m.Outputs)) {
			if output := m.Outputs[name]; !output.Sensitive && output.Value != nil {
				fmt.Fprintf(&text, "%s = %s\n", name, output.Value)
			}
		}
	default:
		fmt.Fprintln(&text, m.Message)
	}
	return text.String()
}
