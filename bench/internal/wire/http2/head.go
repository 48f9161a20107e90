package http2

import (
	"bytes"
	"strconv"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
)

// The headers of the proof, as HTTP/2 spells them.
const (
	nonceField = "bench-nonce"
	proofField = "bench-proof"
)

// field is a header that bench acts on.
type field uint8

const (
	otherField field = iota
	statusField
	methodField
	pathField
	lengthField
	typeField
	encodingField
	nonceTag
	proofTag
	generationField
	callStatusField
	callMessageField
	callEncodingField
	forbiddenField
)

func fieldOf(name []byte) field {
	switch string(name) {
	case ":status":
		return statusField
	case ":method":
		return methodField
	case ":path":
		return pathField
	case "content-length":
		return lengthField
	case "content-type":
		return typeField
	case "content-encoding":
		return encodingField
	case nonceField:
		return nonceTag
	case proofField:
		return proofTag
	case "bench-generation":
		return generationField
	case "grpc-status":
		return callStatusField
	case "grpc-message":
		return callMessageField
	case "grpc-encoding":
		return callEncodingField
	}
	if protocol.IsForbiddenField(name) {
		return forbiddenField
	}
	return otherField
}

// absent stands for a number that a head does not have, and invalid for one that is no number.
const (
	absent  = -1
	invalid = -2
)

// head is what bench needs of a header block.
type head struct {
	status, length, callStatus int64
	nonce, proof               uint64
	generation                 int
	hasNonce, hasProof         bool
	isHEAD, isGRPC, encoded    bool
	callEncoded, malformed     bool
	path, callMessage          []byte
}

func (h *head) reset() {
	*h = head{status: absent, length: absent, callStatus: absent, path: h.path[:0], callMessage: h.callMessage[:0]}
}

func (h *head) set(f field, value []byte) {
	switch f {
	case statusField:
		h.malformed, h.status = h.malformed || h.status != absent, number(value)
	case methodField:
		h.isHEAD = string(value) == "HEAD"
	case pathField:
		path, _, _ := bytes.Cut(value, []byte{'?'})
		h.path = append(h.path[:0], path...)
	case lengthField:
		h.length = number(value)
	case typeField:
		h.isGRPC = bytes.HasPrefix(value, []byte(grpcType))
	case encodingField:
		h.encoded = h.encoded || len(value) > 0 && !bytes.EqualFold(value, []byte("identity"))
	case nonceTag:
		h.nonce, h.hasNonce = protocol.ParseTag(value)
	case proofTag:
		h.proof, h.hasProof = protocol.ParseTag(value)
	case generationField:
		h.generation = protocol.ParseGeneration(value)
	case callStatusField:
		h.callStatus = number(value)
	case callMessageField:
		h.callMessage = append(h.callMessage[:0], value...)
	case callEncodingField:
		h.callEncoded = string(value) != "identity"
	case forbiddenField:
		h.malformed = true
	case otherField:
	}
}

func number(digits []byte) int64 {
	n, err := strconv.ParseUint(string(digits), 10, 63)
	if err != nil {
		return invalid
	}
	return int64(n)
}

// appendField appends a header that enters no table. Its name and its value must be shorter than 127 bytes.
func appendField[Text string | []byte](block []byte, name string, value Text) []byte {
	block = append(append(block, 0, byte(len(name))), name...)
	return append(append(block, byte(len(value))), value...)
}

func appendTagField(block []byte, name string, tag uint64) []byte {
	var digits [protocol.TagLength]byte
	return appendField(block, name, protocol.AppendTag(digits[:0], tag))
}
