package control

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/merge"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

func TestOutlast(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		defer cancel()
		longer, cancelLonger := outlast(ctx, time.Second)
		defer cancelLonger()
		<-longer.Done()
		if took := time.Since(start); took != time.Minute+time.Second {
			t.Errorf("it ended after %v", took)
		}
	})
}

func TestWindowsOutOfOrderAreAFault(t *testing.T) {
	for name, second := range map[string][2]result.Window{
		"a gap":             {{Index: 1}, {Index: 3}},
		"a repeat":          {{Index: 1}, {Index: 1}},
		"after the partial": {{Index: 1, Partial: true}, {Index: 2}},
	} {
		f := follower{received: []int{0}, merger: merge.Merger{Sources: 1, Emit: func(result.Window) {}}}
		if err := f.receive(0, []result.Window{{}}); err != nil {
			t.Fatal(err)
		}
		if f.receive(0, second[:]) == nil {
			t.Errorf("%s was accepted", name)
		}
	}
}
