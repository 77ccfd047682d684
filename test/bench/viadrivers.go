package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/a2a-node/a2a-node/test/e2e"
)

// A driver is a program that uses a client which is not in this one. It reads a driverRequest on each line,
// times what that asks for, and writes a driverReply.
type driver struct {
	requests *jsontext.Encoder
	replies  *jsontext.Decoder
}

// A driverRequest names a feature with its sample, or else the URL of a ceiling.
type driverRequest struct {
	Feature string `json:"feature"`
	Sample  sample `json:"sample"`
	Agent   string `json:"agent"`
	Message string `json:"message"`
	URL     string `json:"url"`
	Body    string `json:"body"`
}

type driverReply struct {
	Answer string  `json:"answer"`
	Millis float64 `json:"millis"`
}

func (l *lab) viaDrivers(ctx context.Context, s *stage) (paths []accessPath, _ error) {
	ofClients := []string{"find", "search", "get", "tags", "watch", "call", "publish"}
	for _, each := range []struct {
		name, program string
		features      []string
	}{
		{"Python", "python", ofClients},
		{"TypeScript", "typescript", ofClients},
		{"Page", "page", []string{"find", "search", "get", "tags", "open"}},
	} {
		d, err := l.startDriver(ctx, s, each.program)
		if err != nil {
			return nil, fmt.Errorf("cannot drive %s: %w\n  name features to scripts/bench, also with --build, so that it prepares the clients", each.name, err)
		}
		via := accessPath{name: each.name, overHTTP: true, actions: make(map[string]action), ceiling: d.ceiling(bareName), pageCeiling: d.ceiling("openBare")}
		for _, name := range each.features {
			via.actions[name] = d.action(driverRequest{Feature: name, Agent: echoAgent, Message: echoText})
		}
		paths = append(paths, via)
	}
	return paths, nil
}

func (l *lab) startDriver(ctx context.Context, s *stage, program string) (*driver, error) {
	cmd := e2e.Command(ctx, filepath.Join(l.drivers, program))
	cmd.Env, cmd.Stderr = append(os.Environ(), "A2A_NODE_API="+s.node.API, "A2A_NODE_TOKEN_FILE="+s.tokenFile), os.Stderr
	stdin, inErr := cmd.StdinPipe()
	stdout, outErr := cmd.StdoutPipe()
	if err := errors.Join(inErr, outErr, cmd.Start()); err != nil {
		return nil, err
	}
	l.onClear(func() {
		_ = stdin.Close() // That ends it, with any browser of its own.
		_ = cmd.Wait()
	})
	d := &driver{jsontext.NewEncoder(stdin), jsontext.NewDecoder(stdout)}
	// Until it has answered, its start would take CPU from what is being timed.
	_, _, err := d.action(driverRequest{Feature: bareName, URL: s.answers.url("")})(ctx, sample{})
	return d, err
}

func (d *driver) ceiling(feature string) func(url string, body []byte) action {
	return func(url string, body []byte) action {
		return d.action(driverRequest{Feature: feature, URL: url, Body: string(body)})
	}
}

func (d *driver) action(request driverRequest) action {
	return func(_ context.Context, s sample) ([]byte, time.Duration, error) {
		request.Sample = s
		if err := json.MarshalEncode(d.requests, request); err != nil {
			return nil, 0, err
		}
		var reply driverReply
		err := json.UnmarshalDecode(d.replies, &reply)
		return []byte(reply.Answer), time.Duration(reply.Millis * float64(time.Millisecond)), err
	}
}
