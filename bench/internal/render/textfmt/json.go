package textfmt

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/seq"
)

// EncodeJSON writes value as indented JSON. An error calls it by name.
func EncodeJSON(w io.Writer, name string, value any) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return fmt.Errorf("write %s as JSON: %w", name, err)
	}
	return nil
}

// WriteBlocks writes the blocks that are not empty, with a blank line between them. An error calls them by name.
func WriteBlocks(w io.Writer, name string, blocks [][]string) error {
	texts := seq.Map(blocks, func(lines []string) string { return strings.Join(lines, "\n") })
	if _, err := io.WriteString(w, JoinNonEmpty("\n\n", texts...)+"\n"); err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	return nil
}
