package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/a2a-node/a2a-node/test/e2e"
)

// A tool is a program that a measure needs.
type tool string

const (
	wrk     tool = "wrk"
	serf    tool = "serf"
	etcd    tool = "etcd"
	etcdctl tool = "etcdctl"
	redis   tool = "redis-server"
	nft     tool = "nft"
	nginx   tool = "nginx"
	curl    tool = "curl"
)

func (t tool) debianPackage() string {
	return cmp.Or(map[tool]string{etcd: "etcd-server", etcdctl: "etcd-client", nft: "nftables"}[t], string(t))
}

// version is what the tool says of itself.
func (t tool) version(ctx context.Context) (string, error) {
	if _, err := exec.LookPath(string(t)); err != nil {
		return "", fmt.Errorf("%s is not installed\n  on Debian: apt-get install %s", t, t.debianPackage())
	}
	flag := cmp.Or(map[tool]string{nginx: "-v", etcdctl: "version"}[t], "--version")
	text, _ := e2e.Command(ctx, string(t), flag).CombinedOutput() // wrk exits with 1.
	return cmp.Or(string(regexp.MustCompile(`\d+\.\d+\.\d+[\w+-]*`).Find(text)), "unknown"), nil
}

// A setup is what a reader needs to know to repeat a run.
type setup struct {
	Hardware string   `json:"hardware"`
	Versions []string `json:"versions"`
	Quick    bool     `json:"quick"`
}

func describeSetup(ctx context.Context, o options) (setup, error) {
	ours, err := versionOf(ctx, o.binary)
	if err != nil {
		return setup{}, err
	}
	s := setup{Hardware: hardware(), Versions: []string{ours, runtime.Version()}, Quick: o.quick}
	if o.baseline != "" {
		theirs, err := versionOf(ctx, o.baseline)
		if err != nil {
			return setup{}, err
		}
		s.Versions = append(s.Versions, "baseline "+theirs)
	}
	var tools []tool
	for _, m := range o.measures {
		tools = append(tools, m.tools...)
	}
	slices.Sort(tools)
	var missing []error
	for _, t := range slices.Compact(tools) {
		version, err := t.version(ctx)
		s.Versions, missing = append(s.Versions, string(t)+" "+version), append(missing, err)
	}
	return s, errors.Join(missing...)
}

func versionOf(ctx context.Context, binary string) (string, error) {
	text, err := e2e.Command(ctx, binary, "version").Output()
	if err != nil {
		return "", fmt.Errorf("cannot run %s: %w", binary, err)
	}
	version, _, _ := strings.Cut(string(text), "\n")
	return version, nil
}

func hardware() string {
	model, _ := procField("/proc/cpuinfo", "model name") // Not every architecture has one.
	memory, _ := procMegabytes("/proc/meminfo", "MemTotal")
	kernel, _ := os.ReadFile("/proc/sys/kernel/osrelease")
	return fmt.Sprintf("%d cores of %s, %.0f GB, Linux %s", runtime.NumCPU(), cmp.Or(model, runtime.GOARCH), memory/1000, strings.TrimSpace(string(kernel)))
}

// checkIsolated refuses the machine's own network, since measures take fixed
// ports and add firewall rules.
func checkIsolated() error {
	interfaces, err := net.Interfaces()
	if err != nil {
		return err
	}
	for _, i := range interfaces {
		if i.Flags&net.FlagUp != 0 && i.Flags&net.FlagLoopback == 0 {
			return fmt.Errorf("this network has more than loopback (%s)\n  run scripts/bench, which makes one that does not", i.Name)
		}
	}
	return nil
}
