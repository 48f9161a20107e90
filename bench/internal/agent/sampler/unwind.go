//go:build linux

package sampler

// maxDepth bounds the frames in user space. It is the kernel's default limit for its chain.
const maxDepth = 127

// An ending says why a stack goes no further.
type ending uint8

const (
	whole          ending = iota // as far as is known
	noRule                       // the tables do not tell where the caller is
	noFramePointer               // the sample has only the kernel's chain, and that has no caller
	beyondCopy                   // the caller is beyond the copy of the stack
	beyondCopyInGo               // likewise, where no compiler flag would help
	endings
)

// A walk collects the frames in user space of one sample, innermost first.
type walk struct {
	process *tracked
	rules   *rules
	frames  []frame
}

// add places an address, unless it is not in code.
func (w *walk) add(address uint64) bool {
	if len(w.frames) > 0 {
		address-- // into the call, which may be the last instruction of its function
	}
	f, ok := w.process.locate(address)
	if ok {
		w.frames = append(w.frames, f)
	}
	return ok
}

func (w *walk) lastRule() rule { return w.rules.find(w.frames[len(w.frames)-1]) }

// trust takes the kernel's chain of frame pointers as it is.
func (w *walk) trust(chain []uint64) ending {
	for _, address := range chain {
		if !w.add(address) {
			break // without frame pointers, the rest is garbage
		}
	}
	if len(w.frames) == 1 {
		return noFramePointer
	}
	return whole
}

// unwind follows the tables through the copy of the stack, and then the kernel's chain where that is valid.
func (w *walk) unwind(u *userState, chain []uint64) ending {
	firstFP := u.registers[regFP]
	// join continues with the chain, if the kernel went through the present frame pointer.
	join := func() bool {
		n, ok := u.links(firstFP, u.registers[regFP])
		if ok && 1+n < len(chain) {
			w.follow(chain[1+n:]) // the chain begins with the PC
		}
		return ok
	}
	for len(w.frames) < maxDepth {
		if !w.add(u.registers[regPC]) {
			return noRule
		}
		r := w.lastRule()
		if r.kind == outermost || r.kind == chained && join() {
			return whole
		}
		cfa, ok := u.cfa(r)
		switch {
		case r.kind != called || !ok:
			return noRule
		case u.leave(r, cfa):
		case r.keepsFP && u.registers[regFP] == cfa-16 && join():
			return whole
		case r.inGo:
			return beyondCopyInGo
		default:
			return beyondCopy
		}
	}
	return whole
}

// follow adds return addresses up to the first function without a frame pointer, after which they mean nothing.
func (w *walk) follow(chain []uint64) {
	for _, address := range chain {
		if len(w.frames) == maxDepth || !w.add(address) || !w.lastRule().keepsFP {
			return
		}
	}
}
