package schedule

import (
	"math"
	"math/rand/v2"
	"slices"
)

// longestCycle bounds the memory of a mix whose weights have no small common measure.
const longestCycle = 1 << 20

// Mix says which of several weighted entries each request of a schedule is. Every cycle of
// requests holds each entry exactly as often as its weight says, in an order that the seed decides.
type Mix struct {
	seed   int64
	counts []int64 // of each entry in a cycle
	cycle  []slot
}

// slot is one request of a cycle: its entry, and how many of that entry lie before it.
type slot struct{ entry, nth int32 }

// NewMix takes weights above 0.
func NewMix(weights []float64, seed int64) *Mix {
	m := &Mix{seed: seed, counts: wholeCounts(weights)}
	for entry, count := range m.counts {
		m.cycle = append(m.cycle, slices.Repeat([]slot{{entry: int32(entry)}}, int(count))...)
	}
	rand.New(rand.NewPCG(uint64(seed), 1)).Shuffle(len(m.cycle), func(i, j int) { m.cycle[i], m.cycle[j] = m.cycle[j], m.cycle[i] })
	seen := make([]int32, len(weights))
	for i, s := range m.cycle {
		m.cycle[i].nth = seen[s.entry]
		seen[s.entry]++
	}
	return m
}

// wholeCounts returns the smallest whole numbers in the ratio of the weights, to six decimals.
func wholeCounts(weights []float64) []int64 {
	counts := make([]int64, len(weights))
	var total, common int64
	for i, weight := range weights {
		counts[i] = max(int64(math.Round(weight*1e6)), 1)
		total += counts[i]
		for rest := counts[i]; rest > 0; {
			common, rest = rest, common%rest
		}
	}
	unit := max(float64(common), float64(total)/longestCycle)
	for i, count := range counts {
		counts[i] = max(int64(math.Round(float64(count)/unit)), 1)
	}
	return counts
}

// Pick returns the entry of the request at an index, and a number that counts that entry's requests from 0.
func (m *Mix) Pick(index int64) (entry int, nth int64) {
	length := int64(len(m.cycle))
	lap := index / length
	// Each cycle begins somewhere else, or an entry would always meet the same connections and origins.
	s := m.cycle[(index+int64(Draw(^m.seed, lap)%uint64(length)))%length]
	return int(s.entry), lap*m.counts[s.entry] + int64(s.nth)
}

// Draw returns the random number that a seed gives to an index, by SplitMix64. No thread needs to draw those before it.
func Draw(seed, index int64) uint64 {
	const step = 0x9e3779b97f4a7c15
	return scramble(scramble(uint64(seed)+step) + uint64(index)*step)
}

func scramble(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
