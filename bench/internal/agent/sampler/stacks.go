//go:build linux

package sampler

import (
	"encoding/binary"
	"iter"
)

// maxStacks bounds memory. Beyond it, a sample with a new stack keeps only its innermost frame.
const maxStacks = 1 << 19

// A frame is a place in a file, the same for every process that maps it. In the kernel it is an address.
type frame struct {
	file   *file
	offset uint64
}

// stacks counts the samples of each distinct stack.
type stacks struct {
	frames  []frame
	indexes map[frame]uint32 // into frames
	counts  map[string]int64 // by the indexes of the stack's frames

	total, lost, shortened int64
	ended                  [endings]int64 // the samples that have frames in user space
}

func newStacks() *stacks {
	return &stacks{indexes: map[frame]uint32{}, counts: map[string]int64{}}
}

func (s *stacks) add(stack []frame) {
	if len(stack) == 0 {
		stack = []frame{{file: unknown}}
	}
	key := make([]byte, 0, 4*len(stack))
	for _, f := range stack {
		index, known := s.indexes[f]
		if !known {
			index = uint32(len(s.frames))
			s.indexes[f], s.frames = index, append(s.frames, f)
		}
		key = binary.NativeEndian.AppendUint32(key, index)
	}
	if len(s.counts) >= maxStacks && s.counts[string(key)] == 0 {
		key = key[:4]
		s.shortened++
	}
	s.counts[string(key)]++
	s.total++
}

// all yields each stack, innermost frame first, with its count.
func (s *stacks) all() iter.Seq2[[]frame, int64] {
	return func(yield func([]frame, int64) bool) {
		for key, count := range s.counts {
			stack := make([]frame, len(key)/4)
			for i := range stack {
				stack[i] = s.frames[binary.NativeEndian.Uint32([]byte(key[4*i:4*i+4]))]
			}
			if !yield(stack, count) {
				return
			}
		}
	}
}
