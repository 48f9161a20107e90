package catalog

import (
	"fmt"
	"slices"
)

var callStatuses = []string{
	"OK", "CANCELLED", "UNKNOWN", "INVALID_ARGUMENT", "DEADLINE_EXCEEDED", "NOT_FOUND", "ALREADY_EXISTS", "PERMISSION_DENIED", "RESOURCE_EXHAUSTED",
	"FAILED_PRECONDITION", "ABORTED", "OUT_OF_RANGE", "UNIMPLEMENTED", "INTERNAL", "UNAVAILABLE", "DATA_LOSS", "UNAUTHENTICATED",
}

// CallStatus names the status of a gRPC call, as in "grpc-status 14 (UNAVAILABLE)".
func CallStatus(status int) string {
	if status < 0 || status >= len(callStatuses) {
		return fmt.Sprintf("grpc-status %d", status)
	}
	return fmt.Sprintf("grpc-status %d (%s)", status, callStatuses[status])
}

// BlamesCall reports whether the status of a gRPC call puts the fault on the request, as a 4xx does, so that no overload explains it.
func BlamesCall(status int) bool { return slices.Contains([]int{3, 5, 6, 7, 9, 11, 12, 16}, status) }
