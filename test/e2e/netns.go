package e2e

import (
	"crypto/rand"
	"os/exec"
	"slices"
	"strings"
)

// A Netns is a Linux network namespace: to a node, another machine. It has no
// way out but to the namespaces that it is connected to.
type Netns struct{ name string }

// NewNetns makes a namespace that has only loopback. It needs iproute2 and root.
func NewNetns() (*Netns, error) {
	ns := &Netns{name: "a2a-e2e-" + rand.Text()[:8]}
	if _, err := output(exec.Command("ip", "netns", "add", ns.name)); err != nil {
		return nil, err
	}
	if err := ns.IP("link set lo up"); err != nil {
		_ = ns.Close()
		return nil, err
	}
	return ns, nil
}

// IP runs "ip" commands, such as "link set eth0 down", inside the namespace.
func (ns *Netns) IP(commands ...string) error {
	for _, command := range commands {
		if _, err := output(exec.Command("ip", slices.Concat([]string{"-n", ns.name}, strings.Fields(command))...)); err != nil {
			return err
		}
	}
	return nil
}

// Connect joins two namespaces by a cable, whose ends are both named eth0. The
// addresses are in one /24, and each side's default route leads to the other.
func (ns *Netns) Connect(address string, other *Netns, otherAddress string) error {
	if err := ns.IP("link add eth0 type veth peer name eth0 netns " + other.name); err != nil {
		return err
	}
	if err := ns.bringUp(address, otherAddress); err != nil {
		return err
	}
	return other.bringUp(otherAddress, address)
}

func (ns *Netns) bringUp(address, gateway string) error {
	return ns.IP("address add "+address+"/24 dev eth0", "link set eth0 up", "route add default via "+gateway)
}

// Close deletes the namespace.
func (ns *Netns) Close() error {
	_, err := output(exec.Command("ip", "netns", "delete", ns.name))
	return err
}

func (ns *Netns) prefix() []string { return []string{"ip", "netns", "exec", ns.name} }
