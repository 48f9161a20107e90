package spec

import (
	"testing"

	"github.com/rampbench/terraform-provider-bench/bench/internal/specfile"
)

func TestBuiltInSpecsAreFarBelowTheBudget(t *testing.T) {
	const tenthOfOneBlock = 15_000_000
	free := specfile.Read(nil, fileSchema, builtinSpecs, nil)
	if _, err := decodeSpec(free); err != nil || free.Total.Spent != 0 {
		t.Errorf("the built-in specs take %d steps of the user's: %v", free.Total.Spent, err)
	}
	// From their folders, they count as a user's.
	paid := specfile.Read(nil, fileSchema, builtinSpecs, []string{"../../specs", "../../proxies", "../../backend"})
	if _, err := decodeSpec(paid); err != nil || paid.Total.Spent == 0 || paid.Total.Spent > tenthOfOneBlock {
		t.Errorf("together they take %d steps: %v", paid.Total.Spent, err)
	}
}
