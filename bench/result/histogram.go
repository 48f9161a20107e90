package result

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"iter"
	"math"
	"math/bits"
	"sync"
	"time"
)

// MaxLatency is the largest value that a histogram holds. Longer ones are clamped to it.
const MaxLatency = time.Hour

// The bucket layout is HdrHistogram's, for microseconds at three significant
// digits: one bucket per value below 2,048, then 1,024 for each doubling.
const (
	halfBits    = 10
	bucketCount = 23 << halfBits
)

func bucketOf(micros int64) int {
	shift := max(bits.Len64(uint64(micros))-halfBits-1, 0)
	return shift<<halfBits + int(micros>>shift)
}

// highestIn returns the largest value that falls into a bucket.
func highestIn(bucket int) time.Duration {
	shift := max(bucket>>halfBits-1, 0)
	micros := int64(bucket-shift<<halfBits+1)<<shift - 1
	return min(time.Duration(micros)*time.Microsecond, MaxLatency)
}

// Histogram is an HdrHistogram of durations. It keeps only the buckets in use,
// packed, since a run holds thousands of them. The zero value is empty.
type Histogram struct {
	packed []byte // varint pairs: the step to the next bucket, and its count
	count  int64
	// floor is the smallest sample that is only a lower bound, or 0.
	floor   time.Duration
	clamped int64
}

// Count returns the number of samples.
func (h Histogram) Count() int64 { return h.count }

// Clamped returns the number of samples that were beyond MaxLatency.
func (h Histogram) Clamped() int64 { return h.clamped }

// IsZero reports whether h is empty.
func (h Histogram) IsZero() bool { return h.count == 0 }

func (h Histogram) buckets(yield func(int, int64) bool) {
	bucket := 0
	for rest := h.packed; len(rest) > 0; {
		step, n := binary.Uvarint(rest)
		count, m := binary.Uvarint(rest[n:])
		rest = rest[n+m:]
		bucket += int(step)
		if !yield(bucket, int64(count)) {
			return
		}
	}
}

// All yields each bucket in use, from low to high, as its highest value and its count.
func (h Histogram) All() iter.Seq2[time.Duration, int64] {
	return func(yield func(time.Duration, int64) bool) {
		for bucket, count := range h.buckets {
			if !yield(highestIn(bucket), count) {
				return
			}
		}
	}
}

// Quantile returns the value at or below which the share q of samples lie, or
// 0 if there are none. It is only a lower bound, atLeast, where timeouts or
// clamped samples could have changed it.
func (h Histogram) Quantile(q float64) (value time.Duration, atLeast bool) {
	// The epsilon keeps 0.07*100, which is 7.000000000000001, at rank 7.
	rank := max(int64(math.Ceil(q*float64(h.count)-1e-9)), 1)
	for bound, count := range h.All() {
		value = bound
		if rank -= count; rank <= 0 {
			break
		}
	}
	return value, h.floor > 0 && value >= h.floor
}

// Mean returns the average of the samples, or 0 if there are none.
func (h Histogram) Mean() time.Duration {
	var sum float64
	for value, count := range h.All() {
		sum += float64(value) * float64(count)
	}
	return time.Duration(sum / float64(max(h.count, 1)))
}

type storedHistogram struct {
	Buckets []byte `json:"buckets"`
	Floor   int64  `json:"at_least_from_us,omitzero"`
	Clamped int64  `json:"clamped,omitzero"`
}

// MarshalJSON implements json.Marshaler.
func (h Histogram) MarshalJSON() ([]byte, error) {
	return json.Marshal(storedHistogram{h.packed, h.floor.Microseconds(), h.clamped})
}

// UnmarshalJSON implements json.Unmarshaler.
func (h *Histogram) UnmarshalJSON(data []byte) error {
	var stored storedHistogram
	if err := json.Unmarshal(data, &stored); err != nil {
		return err
	}
	var bucket, total uint64
	for rest := stored.Buckets; len(rest) > 0; {
		step, n := binary.Uvarint(rest)
		if n <= 0 || step >= bucketCount-bucket || step == 0 && total > 0 {
			return errors.New("histogram has a bucket out of range or out of order")
		}
		count, m := binary.Uvarint(rest[n:])
		if m <= 0 || count == 0 || count > 1<<48 {
			return errors.New("histogram has a count out of range")
		}
		bucket, total, rest = bucket+step, total+count, rest[n+m:]
	}
	if stored.Floor < 0 || stored.Floor > MaxLatency.Microseconds() || stored.Floor > 0 && total == 0 || uint64(stored.Clamped) > total {
		return errors.New("histogram has lower bounds that its samples cannot have")
	}
	*h = Histogram{stored.Buckets, int64(total), time.Duration(stored.Floor) * time.Microsecond, stored.Clamped}
	return nil
}

// Recorder builds histograms, and does not allocate per sample. The zero value is ready.
type Recorder struct {
	counts  []int64
	used    []uint16
	floor   time.Duration
	clamped int64
}

// Record adds a sample.
func (r *Recorder) Record(d time.Duration) {
	if d > MaxLatency {
		d = MaxLatency
		r.clamped++
		r.lowerFloor(d)
	}
	r.add(bucketOf(max(d.Microseconds(), 0)), 1)
}

// RecordAtLeast adds a sample of which only a lower bound is known.
func (r *Recorder) RecordAtLeast(d time.Duration) {
	r.Record(d)
	r.lowerFloor(max(min(d, MaxLatency).Truncate(time.Microsecond), time.Microsecond))
}

func (r *Recorder) lowerFloor(d time.Duration) {
	if d > 0 && (r.floor == 0 || d < r.floor) {
		r.floor = d
	}
}

func (r *Recorder) add(bucket int, count int64) {
	if r.counts == nil {
		r.counts, r.used = make([]int64, bucketCount), make([]uint16, 0, bucketCount)
	}
	if r.counts[bucket] == 0 {
		r.used = append(r.used, uint16(bucket))
	}
	r.counts[bucket] += count
}

// Add adds every sample of h.
func (r *Recorder) Add(h Histogram) {
	for bucket, count := range h.buckets {
		r.add(bucket, count)
	}
	r.lowerFloor(h.floor)
	r.clamped += h.clamped
}

// Take returns what was recorded since the last call. It costs by the buckets
// in use, not by the range, so that the event loop can call it between sends.
func (r *Recorder) Take() Histogram {
	if len(r.used) == 0 {
		return Histogram{}
	}
	h := Histogram{packed: make([]byte, 0, 2*len(r.used)+16), floor: r.floor, clamped: r.clamped}
	previous := 0
	pack := func(bucket int) {
		h.packed = binary.AppendUvarint(binary.AppendUvarint(h.packed, uint64(bucket-previous)), uint64(r.counts[bucket]))
		h.count += r.counts[bucket]
		r.counts[bucket], previous = 0, bucket
	}
	// A bitmap puts the buckets in order far sooner than a sort would.
	var marks [bucketCount / 64]uint64
	for _, bucket := range r.used {
		marks[bucket/64] |= 1 << (bucket % 64)
	}
	for word, mark := range marks {
		for ; mark != 0; mark &= mark - 1 {
			pack(word*64 + bits.TrailingZeros64(mark))
		}
	}
	r.used, r.floor, r.clamped = r.used[:0], 0, 0
	return h
}

// MergeHistograms adds up histograms exactly.
func MergeHistograms(histograms ...Histogram) Histogram {
	if len(histograms) == 1 {
		return histograms[0]
	}
	sum := mergers.Get().(*Recorder)
	defer mergers.Put(sum)
	for _, h := range histograms {
		sum.Add(h)
	}
	return sum.Take()
}

var mergers = sync.Pool{New: func() any { return new(Recorder) }}
