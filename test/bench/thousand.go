package main

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/a2a-node/a2a-node/test/e2e"
)

// sourceVariable names the source tree. scripts/bench sets it.
const sourceVariable = "A2A_BENCH_SOURCE"

// measureThousand runs a test of the simulator, whose clock works only under "go test".
func measureThousand(ctx context.Context, l *lab) ([]row, error) {
	nodes := l.simulated
	cmd := e2e.Command(ctx, "go", "test", "./test/sim", "-v", "-count=1", "-timeout=0", "-exec=env TMPDIR=/dev/shm",
		"-run=^TestThousandNodesSpreadChangesAndRestartUnnoticed$")
	cmd.Dir, cmd.Env = os.Getenv(sourceVariable), append(cmd.Env, fmt.Sprint("A2A_NODE_SIM_NODES=", nodes))
	output, runErr := cmd.CombinedOutput()
	figures := readFigures(string(output))
	rows := []row{
		{Name: fmt.Sprintf("Simulated: a change reaches 99%% of %d", nodes), Unit: "ms", Ours: figures["spread_99_percent_ms"],
			Peer: "two round trips", Theirs: figures["spread_limit_ms"], Target: atMost(1)},
		{Name: "Simulated: lapses in a rolling restart", Ours: figures["restart_lapses"], Target: atMost(0)},
	}
	// The test fails when it misses a target, which the rows then say.
	complete := len(rows[0].Ours) == 1 && len(rows[0].Theirs) == 1 && len(rows[1].Ours) == 1
	if !complete || runErr != nil && rows[0].met() && rows[1].met() {
		const tail = 4000
		return nil, fmt.Errorf("the simulation did not end well (%s):\n%s", cmd.ProcessState, output[max(0, len(output)-tail):])
	}
	return rows, nil
}

// readFigures picks out the lines "figure NAME VALUE".
func readFigures(output string) map[string][]float64 {
	figures := map[string][]float64{}
	for line := range strings.Lines(output) {
		if words := strings.Fields(line); len(words) == 3 && words[0] == "figure" {
			if value, err := strconv.ParseFloat(words[2], 64); err == nil {
				figures[words[1]] = append(figures[words[1]], value)
			}
		}
	}
	return figures
}
