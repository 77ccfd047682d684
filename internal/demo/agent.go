package demo

import (
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/a2a-node/a2a-node/examples/agent/shop"
)

const (
	scorerID = "payments/fraud-scorer"
	deskID   = "support/refund-desk"
)

// A role makes the agent that stands beside a node, given the node's name and
// the address of its API.
type role struct {
	namespace string
	agent     func(name, api string) shop.Agent
}

func scorer() role {
	return role{"payments", func(name, _ string) shop.Agent { return shop.Scorer(name) }}
}

func (d *demo) desk() role {
	return role{"support", func(_, api string) shop.Agent { return shop.Desk(api, d.say) }}
}

// serve runs an agent until it is stopped or the demo ends.
func (d *demo) serve(agent shop.Agent) (url string, stop func() error, err error) {
	listener, err := d.listen()
	if err != nil {
		return "", nil, err
	}
	url = "http://" + listener.Addr().String()
	server := &http.Server{Handler: agent.Handler(url), ReadHeaderTimeout: 10 * time.Second}
	// A call that meets a connection just as its agent dies may have arrived, and so is not sent again.
	server.SetKeepAlivesEnabled(false)
	done := make(chan error, 1)
	go func() { done <- server.Serve(listener) }()
	stop = sync.OnceValue(func() error {
		server.Close()
		if err := <-done; !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})
	d.stops = append(d.stops, stop)
	return url, stop, nil
}
