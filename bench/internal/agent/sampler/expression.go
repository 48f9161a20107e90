//go:build linux

package sampler

// The operations of DWARF 5, section 2.5.1, that linkers emit for the PLT and OpenSSL for its assembly.
const (
	opDeref        = 0x06
	opPlusConstant = 0x23
	opLiteral0     = 0x30
	opRegister0    = 0x70
)

var binaryOps = map[uint64]func(a, b uint64) uint64{
	0x1a: func(a, b uint64) uint64 { return a & b },
	0x1e: func(a, b uint64) uint64 { return a * b },
	0x22: func(a, b uint64) uint64 { return a + b },
	0x24: func(a, b uint64) uint64 { return a << b },
	0x2a: func(a, b uint64) uint64 {
		if int64(a) >= int64(b) {
			return 1
		}
		return 0
	},
}

// evaluate computes a DWARF expression, unless it needs what the sample does not hold.
func (u *userState) evaluate(expression []byte) (uint64, bool) {
	const longest = 32 // it runs for each sample
	var values []uint64
	c, ok := cursor{data: expression}, len(expression) <= longest
	for ok && c.more() {
		op, top := c.fixed(1), len(values)-1
		switch {
		case op >= opLiteral0 && op < opLiteral0+32:
			values = append(values, op-opLiteral0)
		case op >= opRegister0 && op < opRegister0+32:
			var base uint64
			base, ok = u.register(op - opRegister0)
			values = append(values, base+uint64(c.signed()))
		case op == opDeref && top >= 0:
			values[top], ok = u.word(values[top])
		case op == opPlusConstant && top >= 0:
			values[top] += c.unsigned()
		case binaryOps[op] != nil && top >= 1:
			values = append(values[:top-1], binaryOps[op](values[top-1], values[top]))
		default:
			ok = false
		}
	}
	if !ok || c.failed || len(values) != 1 {
		return 0, false
	}
	return values[0], true
}
