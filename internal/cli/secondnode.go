package cli

import (
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/a2a-node/a2a-node/enrol/invitation"
	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/internal/source"
)

// suggestSecondNode adds, to an error about a port or data folder in use, the
// same command with ports and a folder that are free.
func (o *runOptions) suggestSecondNode(flags *pflag.FlagSet, err error) error {
	if !errors.Is(err, syscall.EADDRINUSE) && !errors.Is(err, fault.ErrLocked) {
		return err
	}
	var probes listeners
	defer probes.close()
	moved := map[string]string{
		"listen":   probes.freeAddress(o.listen),
		"api":      probes.freeAddress(o.api),
		"data-dir": unusedDir(o.dataDir),
	}
	if o.metrics != "" {
		moved["metrics"] = probes.freeAddress(o.metrics)
	}
	if o.advertise != "" {
		host, _, _ := splitAddress(o.advertise)
		_, port, _ := splitAddress(moved["listen"])
		moved["advertise"] = joinAddress(host, port)
	}
	if failed, ok := errors.AsType[*listenError](err); ok && failed.flag == "listen" && len(o.join) == 0 {
		moved["join"] = dialAddress(o.listen)
	}
	words, withheld := flagWords(flags, moved)
	advice := "if a node is already running here, start a second one with"
	if len(withheld) > 0 {
		advice += " this, and your " + strings.Join(withheld, " and ") + ", which may hold a secret"
	}
	return fmt.Errorf("%w\n  %s:\n    %s", err, advice, commandLine(slices.Insert(words, 0, "run")...))
}

// flagWords spells the command line's flags, and those in replaced with the
// values there. Errors end up in logs, so it withholds a flag that has an invitation, a header,
// or a URL with a password or a query.
func flagWords(flags *pflag.FlagSet, replaced map[string]string) (words, withheld []string) {
	hasSecret := func(value string) bool {
		spec, _ := source.ParseSpec(value) // What is no source has no header.
		return strings.Contains(value, invitation.Prefix) || len(spec.Fetch.Header) > 0 || strings.Contains(value, "://") && strings.ContainsAny(value, "@?")
	}
	flags.VisitAll(func(flag *pflag.Flag) {
		values := typedValues(flag)
		if value, ok := replaced[flag.Name]; ok {
			values = []string{value}
		}
		if slices.ContainsFunc(values, hasSecret) {
			withheld = append(withheld, "--"+flag.Name)
			return
		}
		for _, value := range values {
			if flag.NoOptDefVal != "" { // A boolean would leave the next word as an argument.
				words = append(words, "--"+flag.Name+"="+value)
			} else {
				words = append(words, "--"+flag.Name, value)
			}
		}
	})
	return words, withheld
}

// typedValues returns what the command line gave a flag.
func typedValues(flag *pflag.Flag) []string {
	if !flag.Changed {
		return nil
	}
	if list, ok := flag.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{flag.Value.String()}
}

// freeAddress returns the next free one of :7430, :7440 and so on for :7420. It
// holds the port, so that a later call does not choose it too.
func (l *listeners) freeAddress(taken string) string {
	const step, tries = 10, 100
	host, port, _ := splitAddress(taken)
	for next := port + step; port != 0 && next <= min(port+step*tries, math.MaxUint16); next += step {
		if _, err := l.open("", joinAddress(host, next)); err == nil {
			return joinAddress(host, next)
		}
	}
	return joinAddress(host, 0)
}

// unusedDir returns the first of DIR-2, DIR-3 and so on that does not exist.
func unusedDir(taken string) string {
	if absolute, err := filepath.Abs(taken); err == nil {
		taken = absolute
	}
	for n := 2; ; n++ {
		dir := fmt.Sprintf("%s-%d", taken, n)
		if _, err := os.Lstat(dir); err != nil {
			return dir
		}
	}
}

// dialAddress returns where this machine reaches its own listener.
func dialAddress(listen string) string {
	host, port, err := net.SplitHostPort(listen)
	if err == nil && (host == "" || net.ParseIP(host).IsUnspecified()) {
		return net.JoinHostPort("127.0.0.1", port)
	}
	return listen
}
