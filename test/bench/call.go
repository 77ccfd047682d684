package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"net"
	"net/http"
	"strings"
	"time"
)

const (
	largeCallSize = 256 << 10
	// callsPerTurn are made over one route, before the next has its turn.
	callsPerTurn = 20
	callPatience = 30 * time.Second
)

// A callShape is one kind of call, and how many turns a round has of it.
type callShape struct {
	name, body string
	turns      int
}

func measureCall(ctx context.Context, l *lab) (rows []row, err error) {
	r, err := l.startCallRoutes(ctx)
	if err != nil {
		return nil, err
	}
	viaNginx, err := l.startNginx(ctx, r.direct.address)
	if err != nil {
		return nil, err
	}
	writer := newAuthor(0, 0)
	var document strings.Builder
	for document.Len() < largeCallSize {
		document.WriteString(writer.prose(79) + "\n")
	}
	small := callBody("SendMessage", "", writer.prose(200))
	for _, shape := range []callShape{
		{"small call", small, pick(l, 150, 25)},
		{"call in a task", callBody("SendMessage", openTask+",", writer.prose(200)), pick(l, 150, 25)},
		{"call of 256 KiB", callBody("SendMessage", "", document.String()), pick(l, 15, 3)},
	} {
		micros, err := l.timeCalls(ctx, shape, r.direct, r.node, r.proxy, viaNginx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", shape.name, err)
		}
		added := func(route callRoute) (rounds []float64) {
			for i, direct := range micros[r.direct] {
				rounds = append(rounds, micros[route][i]-direct)
			}
			return rounds
		}
		rows = append(rows,
			row{Name: "Time added to a " + shape.name, Unit: "us", Ours: added(r.node), Peer: r.proxy.name, Theirs: added(r.proxy), Target: atMost(1.25)},
			row{Name: "  the same", Unit: "us", Ours: added(r.node), Peer: viaNginx.name, Theirs: added(viaNginx)},
			row{Name: "  the whole call", Unit: "us", Ours: micros[r.node], Peer: r.direct.name, Theirs: micros[r.direct]},
		)
	}
	rates, err := l.rateCalls(ctx, small, r.node, r.proxy, viaNginx)
	return append(rows, rates...), err
}

// timeCalls returns, for each route, the median time of a call in each round.
func (l *lab) timeCalls(ctx context.Context, shape callShape, routes ...callRoute) (map[callRoute][]float64, error) {
	conns := make([]*callConn, len(routes))
	for i, route := range routes {
		conn, err := l.dialCalls(ctx, route, shape.body)
		if err != nil {
			return nil, err
		}
		conns[i] = conn
	}
	medians := make(map[callRoute][]float64)
	// The round before the first warms up, and has the node learn of the open task.
	for round := -1; round < pick(l, 5, 3); round++ {
		micros := make([][]float64, len(routes))
		for call := range shape.turns * len(routes) * callsPerTurn {
			i := call / callsPerTurn % len(routes)
			took, err := conns[i].call()
			if err != nil {
				return nil, fmt.Errorf("%s: %w", routes[i].name, err)
			}
			micros[i] = append(micros[i], float64(took.Nanoseconds())/1e3)
		}
		for i, route := range routes {
			if round >= 0 {
				medians[route] = append(medians[route], median(micros[i]))
			}
		}
	}
	return medians, nil
}

// rateCalls compares the first route with each of the others, under load.
func (l *lab) rateCalls(ctx context.Context, body string, routes ...callRoute) (rows []row, _ error) {
	calls := []httpCall{{method: http.MethodPost, path: callPath, body: body, check: checkEcho(body)}}
	var contenders []*contender
	for _, route := range routes {
		c, _, err := l.httpContender(ctx, route.name, route.address, calls, route.pid)
		if err != nil {
			return nil, err
		}
		contenders = append(contenders, c)
	}
	if err := l.contest(ctx, contenders...); err != nil {
		return nil, err
	}
	for _, peer := range contenders[1:] {
		rows = append(rows, contenders[0].against(peer, fmt.Sprintf("Small calls, %d in flight", connections), nil)...)
	}
	return rows, nil
}

// checkEcho passes only the agent's answer to body. A node's refusal also has the status 200.
func checkEcho(body string) func(answer []byte) error {
	ending := fmt.Appendf(nil, `"parts":%s}]}}}`, partsOf([]byte(body)))
	return func(answer []byte) error {
		if !bytes.HasSuffix(answer, ending) {
			return fmt.Errorf("the answer lacks the message's parts: %.300s", answer)
		}
		return nil
	}
}

// A callConn repeats one call on one connection, with less work than http.Client would add to each.
type callConn struct {
	conn    net.Conn
	reader  *bufio.Reader
	request []byte
	answer  bytes.Buffer
	check   func(answer []byte) error
}

func (l *lab) dialCalls(ctx context.Context, route callRoute, body string) (*callConn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", route.address)
	if err != nil {
		return nil, err
	}
	l.onClear(func() { conn.Close() })
	request := fmt.Appendf(nil, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nA2A-Version: 1.0\r\nContent-Length: %d\r\n\r\n%s",
		callPath, route.address, len(body), body)
	return &callConn{conn: conn, reader: bufio.NewReader(conn), request: request, check: checkEcho(body)}, nil
}

// send returns once the answer's headers have come.
func (c *callConn) send() (*http.Response, error) {
	if err := c.conn.SetDeadline(time.Now().Add(callPatience)); err != nil {
		return nil, err
	}
	if _, err := c.conn.Write(c.request); err != nil {
		return nil, err
	}
	return http.ReadResponse(c.reader, nil)
}

// call returns the time until the answer's last byte, and then checks the answer.
func (c *callConn) call() (time.Duration, error) {
	c.answer.Reset()
	began := time.Now()
	response, err := c.send()
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	if _, err := c.answer.ReadFrom(response.Body); err != nil {
		return 0, err
	}
	return time.Since(began), c.check(c.answer.Bytes())
}
