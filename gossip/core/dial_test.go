package core

import (
	"errors"
	"testing"
)

func TestAnAddressThatHasLongFailedAsABridgeIsDialledSoonToRestoreContact(t *testing.T) {
	const address = "seed:7420"
	c := new(Core)
	c.initDialler()
	for range 10 {
		c.now.Uptime += slowRetry
		if !c.dialAddress(address, toBridge) {
			t.Fatal("it is not dialled after the longest wait")
		}
		c.dialFailed(DialFailed{Address: address, Err: errors.New("timeout")})
	}
	if c.mayDial(address, toJoin) {
		t.Error("it is dialled again with no pause")
	}
	c.now.Uptime += fastRetry
	if !c.mayDial(address, toJoin) || !c.mayDial(address, toRegain) || c.mayDial(address, toBridge) {
		t.Error("a dial that restores contact waits, or another does not")
	}
}
