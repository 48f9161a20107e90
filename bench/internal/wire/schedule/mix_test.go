package schedule

import (
	"slices"
	"testing"
)

func TestAMixHoldsEachEntryAsOftenAsItsWeightSays(t *testing.T) {
	order := func(seed int64) (entries []int) {
		m, counts := NewMix([]float64{8, 1.5, 0.5}, seed), make([]int64, 3)
		taken := map[[2]int64]bool{}
		for i := range int64(2000) {
			entry, nth := m.Pick(i)
			entries, taken[[2]int64{int64(entry), nth}] = append(entries, entry), true
			counts[entry]++
		}
		if !slices.Equal(counts, []int64{1600, 300, 100}) || len(taken) != 2000 || !taken[[2]int64{2, 99}] {
			t.Errorf("seed %d gives %v, with %d distinct numbers", seed, counts, len(taken))
		}
		return entries
	}
	if first := order(1); !slices.Equal(first, order(1)) || slices.Equal(first, order(2)) {
		t.Error("the seed alone must decide the order")
	}
}
