package metrics

import (
	"fmt"
	"testing"

	"github.com/a2a-node/a2a-node/record"
)

func TestInventedRegionsAreSummedAndDisplaceNoRealOne(t *testing.T) {
	peers := []record.Peer{{Region: "zz-own", InContact: true}, {Region: "us"}, {Region: "us", InContact: true}}
	for i := range 1000 {
		peers = append(peers, record.Peer{Region: fmt.Sprint("a", i)})
	}
	got := contactByRegion(peers, "zz-own")
	if len(got) != maxRegions+1 || got["zz-own"] != (contact{1, 1}) || got["us"] != (contact{2, 1}) || got[otherRegions] != (contact{1000 - (maxRegions - 2), 0}) {
		t.Errorf("got %v", got)
	}
}
