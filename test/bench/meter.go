package main

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/a2a-node/a2a-node/test/e2e"
)

// meterRules counts each packet of gossip once, as it is received, with its IP
// and TCP or UDP headers. One end of such a packet is always a gossip address.
const meterRules = `table ip bench {
	counter to` + nodeHost + ` {}
	counter to` + serfHost + ` {}
	counter to` + otherHost + ` {}
	chain input {
		type filter hook input priority 0
		ip daddr ` + nodeHost + ` counter name to` + nodeHost + ` accept
		ip saddr ` + nodeHost + ` counter name to` + nodeHost + ` accept
		ip daddr ` + serfHost + ` counter name to` + serfHost + ` accept
		ip saddr ` + serfHost + ` counter name to` + serfHost + ` accept
		ip daddr ` + otherHost + ` counter name to` + otherHost + ` accept
		ip saddr ` + otherHost + ` counter name to` + otherHost + ` accept
	}
}`

func runNft(ctx context.Context, script string) (string, error) {
	cmd := e2e.Command(ctx, string(nft), "-f", "-")
	cmd.Stdin = strings.NewReader(script + "\n")
	output, err := cmd.CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("nft: %w: %s", err, output)
	}
	return string(output), nil
}

// startMeter makes the kernel count gossip until the lab is cleared.
func (l *lab) startMeter(ctx context.Context) error {
	l.onClear(func() { _, _ = runNft(ctx, "delete table ip bench") })
	_, err := runNft(ctx, meterRules)
	return err
}

// gossipBytes returns what the members on a host have received since the meter was started.
func gossipBytes(ctx context.Context, host string) (bytes float64, err error) {
	output, err := runNft(ctx, "list counter ip bench to"+host)
	if err != nil {
		return 0, err
	}
	_, count, _ := strings.Cut(output, " bytes ")
	if _, err := fmt.Sscan(count, &bytes); err != nil {
		return 0, fmt.Errorf("cannot read nft's counter in %q: %w", output, err)
	}
	return bytes, nil
}

// A usage is what a whole crowd has used.
type usage struct {
	seconds, bytes, cpuSeconds float64
}

// meter starts counting what the crowd uses, and returns the function that reads the count.
func (c *crowd) meter(ctx context.Context) (func() (usage, error), error) {
	before, err := c.used(ctx)
	began := time.Now()
	return func() (usage, error) {
		after, err := c.used(ctx)
		return usage{time.Since(began).Seconds(), after.bytes - before.bytes, after.cpuSeconds - before.cpuSeconds}, err
	}, err
}

func (c *crowd) used(ctx context.Context) (u usage, err error) {
	if u.bytes, err = gossipBytes(ctx, c.host); err != nil {
		return u, err
	}
	cpu, err := cpuTime(c.pids...)
	u.cpuSeconds = cpu.Seconds()
	return u, err
}

// during returns what the crowd uses while work runs.
func (c *crowd) during(ctx context.Context, work func() error) (usage, error) {
	read, err := c.meter(ctx)
	if err != nil {
		return usage{}, err
	}
	if err := work(); err != nil {
		return usage{}, err
	}
	return read()
}

// less takes away what an idle crowd would have used in the same time.
func (u usage) less(idle usage) usage {
	share := u.seconds / idle.seconds
	return usage{u.seconds, u.bytes - share*idle.bytes, u.cpuSeconds - share*idle.cpuSeconds}
}
