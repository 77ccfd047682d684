package main

import (
	"context"
	"fmt"
	"os"

	"github.com/a2a-node/a2a-node/test/e2e"
)

const (
	nearHost   = "10.0.1.2"
	farHost    = "10.0.2.2"
	farAPIHost = "10.0.3.2"

	// slowQueue passes 256 kbit/s, and drops what would wait over a quarter of a second.
	slowQueue = "root tbf rate 256kbit burst 2kb limit 8kb"
)

// A netns is a network namespace, named by the id of a process in it. One from
// "ip netns" would need the machine's root.
type netns int

func (l *lab) newNetns(ctx context.Context) (netns, error) {
	// The shell speaks once it is in the new namespace.
	cmd := e2e.Command(ctx, "unshare", "--net", "sh", "-c", "ip link set lo up && echo && exec sleep infinity")
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return 0, err
	}
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	l.onClear(func() {
		_ = cmd.Process.Kill() // It may have ended already.
		_ = cmd.Wait()
	})
	if _, err := stdout.Read(make([]byte, 1)); err != nil {
		return 0, fmt.Errorf("cannot make a network namespace: %w", err)
	}
	return netns(cmd.Process.Pid), nil
}

func (ns netns) prefix() []string {
	return []string{"nsenter", "--net", "--target", fmt.Sprint(int(ns))}
}

func (ns netns) run(ctx context.Context, commands ...string) error {
	for _, command := range commands {
		line := append(ns.prefix(), "sh", "-c", command)
		if output, err := e2e.Command(ctx, line[0], line[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", command, err, output)
		}
	}
	return nil
}

// startSlowPath returns a new namespace, whose farHost reaches nearHost in this one through a
// slow router. The queues are the router's, since TCP holds back for a queue on its own
// machine. farAPIHost is on a direct link, for asking the far nodes.
func (l *lab) startSlowPath(ctx context.Context) (far netns, err error) {
	router, err := l.newNetns(ctx)
	if err != nil {
		return 0, err
	}
	if far, err = l.newNetns(ctx); err != nil {
		return 0, err
	}
	near := netns(os.Getpid())
	// The kernel would delete these with the namespaces, but only some time later.
	l.onClear(func() { _ = near.run(ctx, "ip link delete wan", "ip link delete api") })
	if err := near.run(ctx,
		fmt.Sprint("ip link add name wan up type veth peer name near netns ", router),
		fmt.Sprint("ip link add name api up type veth peer name api netns ", far),
		"ip address add "+nearHost+"/24 dev wan", "ip address add 10.0.3.1/24 dev api",
		"ip route add "+farHost+" via 10.0.1.1",
	); err != nil {
		return 0, err
	}
	if err := router.run(ctx,
		fmt.Sprint("ip link add name far up type veth peer name wan netns ", far), "ip link set near up",
		"ip address add 10.0.1.1/24 dev near", "ip address add 10.0.2.1/24 dev far",
		"tc qdisc add dev near "+slowQueue, "tc qdisc add dev far "+slowQueue,
		"echo 1 >/proc/sys/net/ipv4/ip_forward",
	); err != nil {
		return 0, err
	}
	return far, far.run(ctx,
		"ip link set wan up", "ip link set api up",
		"ip address add "+farHost+"/24 dev wan", "ip address add "+farAPIHost+"/24 dev api",
		"ip route add "+nearHost+" via 10.0.2.1",
	)
}

// received returns the bytes that have come into the namespace over the slow path.
func (ns netns) received() (bytes float64, err error) {
	counts, err := procField(fmt.Sprintf("/proc/%d/net/dev", ns), "wan")
	if err == nil {
		_, err = fmt.Sscan(counts, &bytes)
	}
	return bytes, err
}
