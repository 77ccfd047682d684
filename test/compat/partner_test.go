package compat

import (
	"os"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/test/e2e"
)

func TestFleetWithAVoterOfTheReleaseSharesItsAgentsAndBansNobody(t *testing.T) {
	t.Parallel()
	release, current := releaseBinary(t), currentBinary(t)
	acme, globex := newFleet(t, release), openFleet(t, current)
	globex.offline("init", "globex")
	gateway := acme.member(current, "gateway", "voter-1", "eu", nil, "--voter", "--partner", "globex")
	acme.asRoot(gateway, "ledger", "init")
	old := acme.member(release, "old", "voter-2", "eu", gateway, "--voter")
	awaitVoters(t, gateway, 2)
	theirs := globex.member(current, "theirs", "logistics", "eu", nil, "--partner", "acme="+gateway.Peer)
	run(t, old, "publish", cardPath("fraud-scorer"))
	run(t, theirs, "publish", cardPath("quoter"))

	add := []string{"partner", "add", "globex", "--root", globex.path("fleet/root.crt"), "--export", "ledger/*"}
	old.UseBinary(current)
	expectRefusal(t, acme, old, "older release", add...)
	old.UseBinary(release)
	if _, err := os.Stat(acme.path("fleet/partners")); err == nil {
		t.Error("the folder keeps a change that was refused")
	}
	acme.asRoot(gateway, add...)
	globex.asRoot(theirs, "partner", "add", "acme", "--root", acme.path("fleet/root.crt"), "--export", "logistics/*")
	awaitOutput(t, theirs, "ledger.acme/fraud-scorer", "find", "--fleet", "acme", "--status", "up")
	awaitOutput(t, gateway, "logistics.globex/", "find", "--fleet", "globex", "--status", "up")
	awaitOutput(t, gateway, "changes of partners: old (eu)", "status")

	// The history goes on without the partner's record, and is the same on the old voter.
	run(t, gateway, "publish", cardPath("quoter"))
	awaitOutput(t, old, "ledger/quoter", "audit")
	acme.asRoot(old, "audit", "verify")
	if found := string(run(t, old, "find")); strings.Contains(found, "logistics") {
		t.Errorf("the old node has an import:\n%s", found)
	}
	expectNobodyBanned(t, []*e2e.Node{gateway, old})

	check(t, old.Stop())
	old.UseBinary(current)
	check(t, old.Start(t.Context(), "--join", gateway.Peer))
	awaitOutput(t, old, "partnered", "audit")
	awaitOutput(t, old, "logistics.globex/", "find", "--fleet", "globex", "--status", "up")
}
