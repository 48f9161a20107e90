package control

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/rampbench/terraform-provider-bench/bench/internal/agent"
	"github.com/rampbench/terraform-provider-bench/bench/internal/control/fleet"
	"github.com/rampbench/terraform-provider-bench/bench/internal/store"
	"github.com/rampbench/terraform-provider-bench/bench/spec"
)

// rigFault is a failure of a generator or an origin. One on the target's own host may be the target's doing.
type rigFault struct{ error }

func (f rigFault) Unwrap() error { return f.error }

// trouble returns what a poll says has gone wrong: an ending if that is the target's doing, or else a fault of the host.
func (c *conductor) trouble(m *fleet.Member, news agent.News, err error) error {
	isTarget := m.Role == spec.TargetRole
	// Where origins run beside the target, its agent says who has filled their disk.
	besideTarget := c.launched && m.Greeting.Network == c.crew.Target().Greeting.Network
	switch {
	case news.Disk != nil && isTarget:
		return fullDisk(*news.Disk, fmt.Sprintf("during the %s", c.phase))
	case news.Disk != nil && besideTarget:
		return nil
	case news.Disk != nil:
		news.Fault = "its disk is full"
	}
	switch {
	case err != nil || news.Fault != "":
		fault := fmt.Errorf("the %s's host failed during the %s: %w", m.Role, c.phase, cmp.Or(err, errors.New(news.Fault)))
		if isTarget {
			return fault
		}
		return rigFault{fault}
	case news.Exit != "":
		return ending{store.Crashed, fmt.Sprintf("it ended with %s during the %s", news.Exit, c.phase)}
	}
	return nil
}

// fullDisk blames the target only if its own files take at least half of the space that it found.
func fullDisk(disk agent.FullDisk, when string) error {
	written, free := humanize.IBytes(uint64(disk.Written)), humanize.IBytes(uint64(disk.Free))
	if disk.Free >= agent.LeastFreeDisk && 2*disk.Written >= disk.Free {
		return ending{store.DiskFilled, fmt.Sprintf("it filled its disk %s: it wrote %s to its workdir, and %s were free at its start", when, written, free)}
	}
	return fmt.Errorf("the target's disk is full %s. Of the %s that were free at its start, its own files in its workdir take %s", when, free, written)
}
