package main

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/test/e2e"
)

// wrkScript sends the requests in a file, in turn. They are built beforehand,
// so that wrk takes little of the CPU.
const wrkScript = `
local requests, sent = {}, 0
function init(args)
  for line in io.lines(args[1]) do
    local method, path, body = line:match("(%S+) (%S+) (.*)")
    requests[#requests + 1] = wrk.format(method, path, nil, body ~= "" and body or nil)
  end
  sent = tonumber(args[2])
end
function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
function done(s)
  local e = s.errors
  print(("result %d %d %d %d"):format(s.requests, s.duration, s.bytes, e.connect + e.read + e.write + e.status + e.timeout))
end
`

// An httpCall is a request, and the check of its answer.
type httpCall struct {
	method, path, body string
	check              func(answer []byte) error
}

func (c httpCall) send(ctx context.Context, address string) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, c.method, "http://"+address+c.path, strings.NewReader(c.body))
	if err != nil {
		return nil, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if err == nil && response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s %s: %s: %s", c.method, c.path, response.Status, answer)
	}
	return answer, err
}

// checkHTTP checks the answers to the first calls, and returns one of their mean size.
func (l *lab) checkHTTP(ctx context.Context, address string, calls []httpCall) ([]byte, error) {
	answers := make([][]byte, min(len(calls), pick(l, 10_000, 1000)))
	for i := range answers {
		var err error
		if answers[i], err = calls[i].send(ctx, address); err != nil {
			return nil, err
		}
		if err := calls[i].check(answers[i]); err != nil {
			return nil, err
		}
	}
	return typical(answers), nil
}

// typical returns the answer whose size is nearest to the mean.
func typical(answers [][]byte) []byte {
	total := 0
	for _, answer := range answers {
		total += len(answer)
	}
	mean, best := total/len(answers), answers[0]
	distance := func(answer []byte) int { return max(len(answer)-mean, mean-len(answer)) }
	for _, answer := range answers {
		if distance(answer) < distance(best) {
			best = answer
		}
	}
	return best
}

// httpLoad runs wrk. Reading each answer would slow wrk and flatter the slower
// server, so a round only checks their status, and that they are not smaller
// than the typical one.
func (l *lab) httpLoad(address string, calls []httpCall, typical []byte) (load, error) {
	var lines bytes.Buffer
	for _, c := range calls {
		fmt.Fprintln(&lines, c.method, c.path, c.body)
	}
	requests, err := l.file(lines.Bytes())
	if err != nil {
		return nil, err
	}
	script, err := l.file([]byte(wrkScript))
	sent := 0 // Each round goes on where the last one stopped.
	return func(ctx context.Context, duration time.Duration) (float64, error) {
		output, err := e2e.Command(ctx, string(wrk), "-t1", fmt.Sprint("-c", connections), fmt.Sprintf("-d%.0fs", duration.Seconds()),
			"-s", script, "http://"+address, "--", requests, fmt.Sprint(sent)).CombinedOutput()
		if err != nil {
			return 0, fmt.Errorf("wrk: %w\n%s", err, output)
		}
		var answers, micros, size, failed int
		_, result, _ := strings.Cut(string(output), "result ")
		if _, err := fmt.Sscan(result, &answers, &micros, &size, &failed); err != nil || failed > 0 || answers == 0 {
			return 0, fmt.Errorf("requests failed:\n%s", output)
		}
		if size/answers < len(typical)*99/100 {
			return 0, fmt.Errorf("under load an answer has %d bytes, and a right one %d", size/answers, len(typical))
		}
		sent += answers
		return float64(answers) * 1e6 / float64(micros), nil
	}, err
}

// httpContender checks a server's answers and prepares its load. It also returns a typical answer.
func (l *lab) httpContender(ctx context.Context, name, address string, calls []httpCall, pids ...int) (*contender, []byte, error) {
	answer, err := l.checkHTTP(ctx, address, calls)
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", name, err)
	}
	load, err := l.httpLoad(address, calls, answer)
	return &contender{name: name, pids: pids, load: load}, answer, err
}
