package node

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strconv"
	"strings"

	"github.com/a2a-node/a2a-node/internal/fault"
	"github.com/a2a-node/a2a-node/record"
)

const defaultPeerPort = "7420"

// withPort gives HOST or HOST:PORT a port, and checks it.
func withPort(address, port string) (string, error) {
	address = strings.TrimSpace(address)
	if _, _, err := net.SplitHostPort(address); err != nil {
		host := strings.Trim(address, "[]")
		if _, err := netip.ParseAddr(host); err == nil || !strings.Contains(host, ":") {
			address = net.JoinHostPort(host, port)
		}
	}
	_, port, _ = net.SplitHostPort(address)
	if number, err := strconv.ParseUint(port, 10, 16); err != nil || number == 0 || record.CheckAddress(address) != nil {
		return "", fmt.Errorf("%.100q is not HOST or HOST:PORT", address)
	}
	return address, nil
}

func joinAddresses(targets []string) ([]string, error) {
	addresses := make([]string, len(targets))
	for i, target := range targets {
		var err error
		if addresses[i], err = withPort(target, defaultPeerPort); err != nil {
			return nil, fault.Errorf(fault.ErrInvalid, "--join: %w\n  write a node's peer address, such as 10.0.3.7:7420", err)
		}
	}
	return addresses, nil
}

// advertised is where peers dial a node that listens at listen.
func advertised(given string, listen net.Addr) (string, error) {
	host, port, err := net.SplitHostPort(listen.String())
	if err != nil {
		return "", err
	}
	if isWildcard(host) && given == "" {
		host = routedHost(host)
	}
	address, err := withPort(cmp.Or(given, host), port)
	if host, _, _ := net.SplitHostPort(address); err == nil && isWildcard(host) {
		err = fmt.Errorf("nobody can dial %s", address)
	}
	if err != nil {
		return "", fault.Errorf(fault.ErrInvalid, "--advertise: %w\n  write the address at which other machines reach this one, such as 10.0.3.7:7420", err)
	}
	return address, nil
}

func isWildcard(host string) bool { return net.ParseIP(host).IsUnspecified() }

// routedHost is this machine's address on its default route, or else loopback.
// Connecting a UDP socket only consults the routing table: nothing is sent.
func routedHost(wildcard string) string {
	elsewhere := []string{"192.0.2.1:9", "[2001:db8::1]:9"} // reserved for documentation
	if net.ParseIP(wildcard).To4() != nil {
		elsewhere = elsewhere[:1]
	}
	for _, address := range elsewhere {
		if c, err := net.Dial("udp", address); err == nil {
			ip := c.LocalAddr().(*net.UDPAddr).IP
			_ = c.Close()
			if ip.IsGlobalUnicast() {
				return ip.String()
			}
		}
	}
	return "127.0.0.1"
}

// loopbackID is the same for all processes that share a loopback interface: on
// Linux those of one boot and one network namespace, elsewhere those of one host.
func loopbackID() uint64 {
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/net")
	machine := string(boot) + namespace
	if len(boot) == 0 {
		host, _ := os.Hostname()
		machine += host
	}
	sum := sha256.Sum256([]byte(machine))
	return binary.BigEndian.Uint64(sum[:]) | 1
}

// portsOf skips a listener that is nil.
func portsOf(listeners ...net.Listener) (ports []uint16) {
	for _, listener := range listeners {
		if listener == nil {
			continue
		}
		if address, ok := listener.Addr().(*net.TCPAddr); ok {
			ports = append(ports, address.AddrPort().Port())
		}
	}
	return ports
}
