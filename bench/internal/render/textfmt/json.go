package textfmt

import (
	"encoding/json"
	"fmt"
	"io"
)

// EncodeJSON writes value as indented JSON. An error calls it by name.
func EncodeJSON[T any](w io.Writer, name string, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(value); err != nil {
		return fmt.Errorf("write %s as JSON: %w", name, err)
	}
	return nil
}
