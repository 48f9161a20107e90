package host

import (
	"errors"
	"strings"
	"sync"

	"github.com/safchain/ethtool"
	"golang.org/x/sys/unix"
)

// exceededSuffix ends the names under which EC2's driver counts the packets that it has queued or dropped.
const exceededSuffix = "_allowance_exceeded"

// withoutAllowances holds the interfaces that need not be asked again: a driver may go to its firmware for each answer.
var withoutAllowances sync.Map

// allowancesExceeded returns nil where the driver has no such counters, or does not answer.
func allowancesExceeded(name string) map[string]int64 {
	if _, known := withoutAllowances.Load(name); known {
		return nil
	}
	counters, err := driverCounters(name, exceededSuffix)
	if counters == nil && (err == nil || errors.Is(err, unix.EOPNOTSUPP)) {
		withoutAllowances.Store(name, true)
	}
	return counters
}

// driverCounters returns those lines of ethtool -S whose names end in suffix. It needs no privilege.
func driverCounters(name, suffix string) (counters map[string]int64, _ error) {
	tool, err := ethtool.NewEthtool()
	if err != nil {
		return nil, err
	}
	defer tool.Close()
	all, err := tool.Stats(name)
	for counter, value := range all {
		if strings.HasSuffix(counter, suffix) {
			if counters == nil {
				counters = map[string]int64{}
			}
			counters[counter] = int64(value)
		}
	}
	return counters, err
}
