package engine

import (
	"cmp"
	"container/heap"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/rampbench/terraform-provider-bench/bench/internal/cli/calibrate/model"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/http1"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/merge"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/network"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/protocol"
	"github.com/rampbench/terraform-provider-bench/bench/result"
)

// sim is a network and a server on a simulated clock, under the real worker.
type sim struct {
	handler network.Handler
	clock   time.Duration
	events  eventHeap
	serial  int
	links   []*simLink

	// answer is called with each complete request.
	answer func(s *sim, l *simLink)
	// protocol, if set, takes the place of HTTP/1.1, and serve then gets what is written.
	protocol *protocol.Protocol
	serve    func(l *simLink, data []byte)
	// opened, if set, is called with each new connection.
	opened func(l *simLink)
	// refuse, if set, decides whether a connection fails.
	refuse func() error
	// room, if set, limits what one write takes.
	room func() int
	// oversleep, if set, makes a wait end late, as on a busy machine.
	oversleep func() time.Duration

	arrivals                []time.Duration
	dials, waits, shutdowns int
	buffer                  []byte
}

type simLink struct {
	id int
	// server finds where each request ends, and the test decides the reply.
	server protocol.Server
	served int
	// gone says that the server has closed, so that what is written is lost.
	gone, lost bool
}

type simEvent struct {
	at     time.Duration
	serial int
	link   *simLink
	run    func()
}

type eventHeap []simEvent

func (h eventHeap) Len() int      { return len(h) }
func (h eventHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *eventHeap) Push(e any)   { *h = append(*h, e.(simEvent)) }

func (h eventHeap) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(h[i].at, h[j].at), cmp.Compare(h[i].serial, h[j].serial)) < 0
}

func (h *eventHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}

func (s *sim) at(when time.Duration, l *simLink, run func()) {
	s.serial++
	heap.Push(&s.events, simEvent{when, s.serial, l, run})
}

func (s *sim) send(when time.Duration, l *simLink, data string) {
	s.at(when, l, func() { s.handler.Received(l.id, []byte(data)) })
}

func (s *sim) end(when time.Duration, l *simLink, err error) {
	l.gone = true
	s.at(when, l, func() { s.handler.Closed(l.id, err) })
}

func (s *sim) Now() time.Duration { return s.clock }

func (s *sim) Dial(id int) error {
	l := &simLink{id: id}
	l.server = http1.Protocol.NewServer(func(protocol.Incoming) protocol.Answer {
		l.served++
		s.arrivals = append(s.arrivals, s.clock)
		s.answer(s, l)
		return protocol.Answer{}
	})
	s.links[id] = l
	s.dials++
	if s.refuse != nil {
		if err := s.refuse(); err != nil {
			s.end(s.clock, l, err)
			return nil
		}
	}
	s.at(s.clock, l, func() { s.handler.Connected(id) })
	if s.opened != nil {
		s.opened(l)
	}
	return nil
}

func (s *sim) Write(id int, first, second []byte) (int, error) {
	l, data := s.links[id], slices.Concat(first, second)
	if s.room != nil {
		data = data[:min(len(data), s.room())]
	}
	l.lost = l.gone
	if l.lost {
		return len(data), nil
	}
	if s.serve != nil {
		s.serve(l, data)
		return len(data), nil
	}
	for rest := data; len(rest) > 0; {
		s.buffer, _, rest = l.server.Serve(rest, s.buffer[:0])
		if l.server.Closing() {
			panic(fmt.Sprintf("malformed request: %q", data))
		}
	}
	return len(data), nil
}

func (s *sim) AwaitRoom(id int) {
	s.at(s.clock+time.Microsecond, s.links[id], func() { s.handler.Writable(id) })
}

func (s *sim) Undelivered(id int) bool { return s.links[id].lost }
func (s *sim) HangUp(id int)           { s.links[id] = nil }
func (*sim) Awaited(int) string        { return network.Connecting }

func (s *sim) Shutdown(id int, _ []byte) {
	s.shutdowns++
	s.HangUp(id)
}

func (*sim) Close() {}

func (s *sim) Wait(timeout time.Duration) error {
	s.waits++
	wake := s.clock + max(timeout, 0)
	if len(s.events) > 0 {
		wake = max(min(wake, s.events[0].at), s.clock)
	}
	s.clock = wake
	if s.oversleep != nil {
		s.clock += s.oversleep()
	}
	return nil
}

func (s *sim) Deliver() bool {
	if len(s.events) == 0 || s.events[0].at > s.clock {
		return false
	}
	if event := heap.Pop(&s.events).(simEvent); s.links[event.link.id] == event.link {
		event.run()
	}
	return true
}

const okReply = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"

func playing(server model.Server) *sim {
	return &sim{answer: func(s *sim, l *simLink) {
		when, status := server(s.clock)
		reply := okReply
		if status != 200 {
			reply = fmt.Sprintf("HTTP/1.1 %d No\r\nContent-Length: 0\r\n\r\n", status)
		}
		s.send(when, l, reply)
	}}
}

// outcome is a simulated load, with its windows added up and each thread's network.
type outcome struct {
	result.Load
	total result.Window
	sims  []*sim
}

func (o outcome) arrivals() []time.Duration {
	var all []time.Duration
	for _, s := range o.sims {
		all = append(all, s.arrivals...)
	}
	slices.Sort(all)
	return all
}

// simulate runs cfg with a fresh server for each thread, one thread after another.
func simulate(cfg Config, server func() *sim) outcome {
	cfg.URL, cfg.Timeout = "http://sim", cmp.Or(cfg.Timeout, time.Second)
	plan, err := newPlan(cfg)
	if err != nil {
		panic(err)
	}
	var o outcome
	o.Offered = cfg.Schedule
	merger := merge.Merger{Sources: len(cfg.lanes()), Emit: func(w result.Window) { o.Windows = append(o.Windows, w) }}
	for _, l := range cfg.lanes() {
		s := server()
		w := newWorker(&cfg, l, *cmp.Or(s.protocol, &http1.Protocol), plan, new(atomic.Bool))
		s.handler, s.links, w.net = w, make([]*simLink, len(w.conns)), s
		w.connect()
		if cfg.Warmup.Duration > 0 {
			w.warmUp(s.clock, func(w result.Window) { o.Warmup.Add(w.Counts) })
		}
		start := s.clock
		w.measure(start, merger.Add)
		o.Sessions = w.tally.sessions
		o.sims, o.Messages, o.Elapsed = append(o.sims, s), w.tally.messages, max(o.Elapsed, s.clock-start)
	}
	merger.Finish()
	o.total = result.Merge(o.Windows...)
	return o
}

func constant(rate float64, length time.Duration) result.Schedule {
	return result.Schedule{From: rate, To: rate, Duration: length}
}

func failures(c result.Counts) (n int64) {
	for _, count := range c.Failed {
		n += count
	}
	return n
}
