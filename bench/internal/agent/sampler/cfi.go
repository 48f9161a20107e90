//go:build linux

package sampler

// The call frame instructions of DWARF 5, section 6.4.2. The last three hold an operand in their low six bits.
const (
	cfaNop              = 0x00
	cfaAdvance1         = 0x02
	cfaAdvance2         = 0x03
	cfaAdvance4         = 0x04
	cfaUndefined        = 0x07
	cfaSameValue        = 0x08
	cfaRegister         = 0x09
	cfaRememberState    = 0x0a
	cfaRestoreState     = 0x0b
	cfaDefine           = 0x0c
	cfaDefineRegister   = 0x0d
	cfaDefineOffset     = 0x0e
	cfaDefineExpression = 0x0f
	cfaExpression       = 0x10
	cfaOffsetSigned     = 0x11
	cfaArgumentsSize    = 0x2e
	cfaAdvance          = 0x40
	cfaOffset           = 0x80
	cfaRestore          = 0xc0
)

// An interpreter runs call frame instructions, and heeds only the CFA, the frame pointer and the return address.
type interpreter struct {
	*cie
	location   uint64
	rule       rule
	remembered []rule
}

func (f fde) rule(address uint64) rule {
	in := interpreter{cie: f.common, location: f.start}
	for _, instructions := range [][]byte{f.common.instructions, f.instructions} {
		c := &cursor{data: instructions}
		for c.more() && in.location <= address {
			in.step(c)
		}
		if c.failed {
			return rule{}
		}
	}
	r := in.rule
	r.keepsFP = r.expression == nil && r.register == regFP && r.offset == 16 && r.savedFP == -16
	return r
}

func (in *interpreter) step(c *cursor) {
	op, operand := c.fixed(1), uint64(0)
	if op >= cfaAdvance {
		op, operand = op&0xc0, op&0x3f
	}
	r := &in.rule
	switch op {
	case cfaNop:
	case cfaArgumentsSize:
		c.unsigned()
	case cfaAdvance:
		in.location += operand * in.codeFactor
	case cfaAdvance1, cfaAdvance2, cfaAdvance4:
		in.location += c.fixed(1<<(op-cfaAdvance1)) * in.codeFactor
	case cfaDefine:
		r.register, r.offset, r.expression = c.unsigned(), c.unsigned(), nil
	case cfaDefineRegister:
		r.register, r.expression = c.unsigned(), nil
	case cfaDefineOffset:
		r.offset = c.unsigned()
	case cfaDefineExpression:
		r.expression = c.bytes(c.unsigned())
	case cfaOffset:
		in.save(operand, int64(c.unsigned())*in.dataFactor)
	case cfaOffsetSigned:
		in.save(c.unsigned(), c.signed()*in.dataFactor)
	case cfaRestore:
		in.restore(operand)
	case cfaSameValue:
		in.save(c.unsigned(), 0)
	case cfaRegister:
		in.save(c.unsigned(), elsewhere)
		c.unsigned()
	case cfaExpression:
		in.save(c.unsigned(), elsewhere)
		c.bytes(c.unsigned())
	case cfaUndefined:
		register := c.unsigned()
		in.save(register, elsewhere)
		if register == regPC {
			r.kind = outermost
		}
	case cfaRememberState:
		in.remembered = append(in.remembered, *r)
	case cfaRestoreState:
		if last := len(in.remembered) - 1; last >= 0 {
			*r, in.remembered = in.remembered[last], in.remembered[:last]
		} else {
			c.fail()
		}
	default:
		c.fail()
	}
}

// save notes where the caller's value of a register is, counted from the CFA.
func (in *interpreter) save(register uint64, at int64) {
	switch {
	case register == regFP:
		in.rule.savedFP = at
	case register == regPC && at == -8:
		in.rule.kind = called
	case register == regPC:
		in.rule.kind = undescribed
	}
}

// restore goes back to the state after a call instruction, with which every CIE begins.
func (in *interpreter) restore(register uint64) {
	if register == regPC {
		in.save(register, -8)
	} else {
		in.save(register, 0)
	}
}
