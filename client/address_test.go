package client_test

import (
	"testing"

	"github.com/a2a-node/a2a-node/client"
)

func TestAddressesAreReadAsPeopleTypeThem(t *testing.T) {
	for _, c := range []struct {
		text, want string
		loopback   bool
	}{
		{"", client.DefaultAddress, true},
		{":9000", "127.0.0.1:9000", true},
		{"0.0.0.0:9000", "127.0.0.1:9000", true},
		{"[::]:9000", "127.0.0.1:9000", true},
		{"[::1]", "[::1]:7421", true},
		{" http://localhost:9000/ ", "localhost:9000", true},
		{"node.example", "node.example:7421", false},
		{"192.0.2.1:9000", "192.0.2.1:9000", false},
	} {
		got, err := client.ParseAddress(c.text)
		if err != nil || got.String() != c.want || got.IsLoopback() != c.loopback {
			t.Errorf("%q gives %s (loopback: %t), %v; want %s (%t)", c.text, got, got.IsLoopback(), err, c.want, c.loopback)
		}
	}
}

func TestWhatIsNotAnAddressIsRefused(t *testing.T) {
	for _, text := range []string{
		"7421", "::1", "host:port", "host:0", "host:65536", "https://node.example",
		"localhost:7421/v1", "localhost@node.example", "unix:///run/node",
	} {
		if got, err := client.ParseAddress(text); err == nil {
			t.Errorf("%q was read as %s", text, got)
		}
	}
}

func FuzzAnAddressReadsBackAsItself(f *testing.F) {
	f.Add("http://localhost:7421/")
	f.Add("[::1]")
	f.Fuzz(func(t *testing.T, text string) {
		address, err := client.ParseAddress(text)
		if err != nil {
			return
		}
		if again, err := client.ParseAddress(address.String()); err != nil || again != address {
			t.Errorf("%q gives %s, which gives %s, %v", text, address, again, err)
		}
	})
}
