//go:build linux

package sampler

import "encoding/binary"

// DWARF's numbers for the registers of amd64.
const (
	regFP = 6
	regSP = 7
	regPC = 16
)

// sampledRegisters selects AX to IP and R8 to R15 in asm/perf_regs.h.
const sampledRegisters = 0xff01ff

// dwarfNumbers are those of the sampled registers, in the kernel's order.
var dwarfNumbers = [...]int{0, 3, 2, 1, 4, 5, regFP, regSP, regPC, 8, 9, 10, 11, 12, 13, 14, 15}

// userState is what a sample holds of a thread in user space. Unwinding moves its registers from caller to caller.
type userState struct {
	registers [len(dwarfNumbers)]uint64
	unwound   bool // the registers are those of a caller
	stack     []byte
	base      uint64 // the address of stack[0]
}

// register fails for those that a callee may have saved and reused, as only the frame pointer is restored.
// A table names a scratch register at a call only if the callee leaves it alone, as in OpenSSL's AES-GCM.
func (u *userState) register(number uint64) (uint64, bool) {
	const calleeSaved = 1<<3 | 0xf<<12 // BX, and R12 to R15
	if number > regPC || u.unwound && calleeSaved>>number&1 != 0 {
		return 0, false
	}
	return u.registers[number], true
}

func (u *userState) word(address uint64) (uint64, bool) {
	if at := address - u.base; at < uint64(len(u.stack)) && at+8 <= uint64(len(u.stack)) {
		return binary.NativeEndian.Uint64(u.stack[at:]), true
	}
	return 0, false
}

// cfa applies a rule of the kind called. Callers are at higher addresses, which also makes unwinding end.
func (u *userState) cfa(r rule) (uint64, bool) {
	cfa, ok := u.register(r.register)
	cfa += r.offset
	if r.expression != nil {
		cfa, ok = u.evaluate(r.expression)
	}
	return cfa, ok && cfa >= 8 && cfa-8 >= u.registers[regSP]
}

// leave moves to the caller, unless the return address is beyond the copy.
func (u *userState) leave(r rule, cfa uint64) bool {
	pc, ok := u.word(cfa - 8)
	if !ok {
		return false
	}
	// A place below the stack pointer has been popped: compilers do not note that in an epilogue.
	if at := cfa + uint64(r.savedFP); r.savedFP != 0 && at >= u.registers[regSP] {
		u.registers[regFP], _ = u.word(at) // zero, if it is elsewhere
	}
	u.registers[regSP], u.registers[regPC], u.unwound = cfa, pc, true
	return true
}

// links counts the steps from one frame pointer to another, as the kernel took them for its chain.
func (u *userState) links(from, to uint64) (int, bool) {
	for n := range maxDepth {
		if from == to {
			return n, true
		}
		next, ok := u.word(from)
		if !ok {
			break
		}
		from = next
	}
	return 0, false
}
