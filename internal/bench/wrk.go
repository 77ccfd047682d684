package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// wrkScript asks for the paths that the format and count in its arguments give,
// at random. Requests are built beforehand, so that wrk takes little of the CPU.
const wrkScript = `
local requests = {}
function init(args)
  for i = 1, tonumber(args[2]) do requests[i] = wrk.format("GET", args[1]:format(i - 1)) end
end
function request() return requests[math.random(#requests)] end
function done(s, latency)
  local e = s.errors
  print(("result %d %d %d %d"):format(s.requests, s.duration, latency:percentile(99),
    e.connect + e.read + e.write + e.status + e.timeout))
end
`

// A load is a closed loop of HTTP requests from wrk.
type load struct {
	pathFormat  string
	paths       int
	connections int
	duration    time.Duration
}

type throughput struct {
	perSecond float64
	p99       time.Duration
}

// run loads the server at address. One failed request fails the round.
func (l load) run(ctx context.Context, address string) (throughput, error) {
	script, err := os.CreateTemp("", "a2a-bench-*.lua")
	if err != nil {
		return throughput{}, err
	}
	defer os.Remove(script.Name())
	defer script.Close()
	if _, err := script.WriteString(wrkScript); err != nil {
		return throughput{}, err
	}
	output, err := exec.CommandContext(ctx, "wrk", "-t1", fmt.Sprint("-c", l.connections), fmt.Sprintf("-d%.0fs", l.duration.Seconds()),
		"-s", script.Name(), "http://"+address, "--", l.pathFormat, fmt.Sprint(l.paths)).CombinedOutput()
	if err != nil {
		return throughput{}, fmt.Errorf("wrk: %w\n%s", err, output)
	}
	var requests, micros, p99, failed int64
	_, result, _ := strings.Cut(string(output), "result ")
	if _, err := fmt.Sscan(result, &requests, &micros, &p99, &failed); err != nil || failed > 0 || requests == 0 {
		return throughput{}, fmt.Errorf("the round against %s was not clean:\n%s", address, output)
	}
	return throughput{float64(requests) * 1e6 / float64(micros), time.Duration(p99) * time.Microsecond}, nil
}
