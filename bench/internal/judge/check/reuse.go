package check

import (
	"fmt"

	"github.com/rampbench/terraform-provider-bench/bench/internal/judge/phrase"
	"github.com/rampbench/terraform-provider-bench/bench/internal/wire/catalog"
)

var _ = declare(Check{
	Name: "reuse", Title: "reuse", Order: 70,
	Rule: "The target reused its connections to the origins.",
	Advice: "Turn on keep-alive to the origins: speak HTTP/1.1 to them, send them no \"Connection: close\", drop any option that closes " +
		"the server's side after a reply, and keep a pool of idle connections as large as the number of requests in flight.",
	Test: atOrigins(func(f Facts, origins Origin) Finding {
		// Every stream may need a connection to every origin, in every load and after every event, and every failure may cost one.
		needed := int64((f.Connections*(1+f.Events.Firings)+f.LaterConnected)*f.Streams*len(f.Origins)) + f.Total.Errors()
		if f.Direct || f.Protocol == catalog.WebSocket {
			needed += f.Total.Connects // each of the clients' own reaches an origin
		}
		evidence := fmt.Sprintf("%s connections to the origins carried %s requests", phrase.Number(origins.Connections), phrase.Number(origins.Requests))
		switch {
		case origins.Connections > needed+origins.Requests/50:
			return broken("%s", evidence)
		case origins.Requests == 0 || 2*origins.Connections > origins.Requests:
			return unchecked("too few requests to tell: %s", evidence)
		}
		return passed("%s", evidence)
	}),
})
