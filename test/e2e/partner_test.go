package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/a2a-node/a2a-node/internal/testkit/agenttest"
)

// A partnerPath carries connections to a gateway. While it is cut it drops their bytes, and closes nothing.
type partnerPath struct {
	address string
	isCut   atomic.Bool
}

func newPartnerPath(t *testing.T, to string) *partnerPath {
	listener, err := net.Listen("tcp", freePort)
	check(t, err)
	p := &partnerPath{address: listener.Addr().String()}
	t.Cleanup(func() { listener.Close() })
	go func() {
		for in, err := listener.Accept(); err == nil; in, err = listener.Accept() {
			if p.isCut.Load() {
				in.Close()
				continue
			}
			out, err := net.Dial("tcp", to)
			if err != nil {
				in.Close()
				continue
			}
			go p.carry(in, out)
			go p.carry(out, in)
		}
	}()
	return p
}

func (p *partnerPath) carry(from, to net.Conn) {
	defer from.Close()
	for data := make([]byte, 32<<10); ; {
		n, err := from.Read(data)
		if p.isCut.Load() {
			_, _ = io.Copy(io.Discard, from)
			return
		}
		if _, _ = to.Write(data[:n]); err != nil {
			to.Close()
			return
		}
	}
}

// A partnerSide is a fleet with a gateway, and a node that is none.
type partnerSide struct {
	*Fleet
	t             *testing.T
	name          string
	gateway, node *Node
}

func newPartnerSide(t *testing.T, name, namespace, partner string) *partnerSide {
	s := &partnerSide{Fleet: newFleet(t, name), t: t, name: name}
	check(t, os.Rename(issueAnother(t, s.Fleet, "edge", "--voter"), filepath.Join(s.dir, "edge.pem")))
	s.gateway = start(t, s.Fleet, Spec{Name: "gateway", Namespace: "edge", Flags: []string{"--voter", "--partner", partner}})
	s.node = start(t, s.Fleet, Spec{Name: namespace, Namespace: namespace, Join: []*Node{s.gateway}})
	return s
}

// newPartners starts two fleets. Only globex knows the other's address.
func newPartners(t *testing.T) (acme, globex *partnerSide, path *partnerPath) {
	acme = newPartnerSide(t, "acme", "payments", "globex")
	path = newPartnerPath(t, acme.gateway.Peer)
	return acme, newPartnerSide(t, "globex", "logistics", "acme="+path.address), path
}

func (s *partnerSide) rootFile() string {
	text, err := s.offline(s.t, "root", "export")
	check(s.t, err)
	if strings.Contains(text, "PRIVATE") {
		s.t.Fatalf("the file for a partner holds a key:\n%s", text)
	}
	return policyFile(s.t, text)
}

func (s *partnerSide) add(other *partnerSide, flags ...string) {
	s.t.Helper()
	governSoon(s.t, s.Fleet, s.node, append([]string{"partner", "add", other.name, "--root", other.rootFile()}, flags...)...)
}

// awaitImports waits until the node that is no gateway has just these agents of a partner, as "ID VERSION STATUS".
func (s *partnerSide) awaitImports(other *partnerSide, want ...string) {
	s.t.Helper()
	awaitFound(s.t, s.node, "fleet="+other.name+"&status=up&status=stale&status=down", want...)
}

func awaitPrinted(t *testing.T, n *Node, words string, args ...string) {
	t.Helper()
	eventually(t, func() error {
		if out, err := n.Run(t.Context(), args...); !strings.Contains(strings.Join(strings.Fields(string(out)), " "), words) {
			return fmt.Errorf("%s lacks %q: %w\n%s", args, words, err, out)
		}
		return nil
	})
}

func TestTwoFleetsShareAgentsThroughAGatewayThatOnlyDialsOutAndThroughACut(t *testing.T) {
	t.Parallel()
	acme, globex, path := newPartners(t)
	agent := agenttest.Start(t, agenttest.Protocol{Version: "1.0", Binding: "JSONRPC"})
	publish(t, acme.node, list(card("biller", "1.0.0"), card("quoter", "1.0.0"), card("scorer", "1.0.0"), card("internal", "1.0.0")))
	publish(t, globex.node, list(agenttest.Protocol{Version: "1.0", Binding: "JSONRPC"}.Card("planner", agent.URL), card("tracker", "1.0.0")))
	awaitComplaint(t, globex.gateway, "not linked to partner acme")
	awaitMetricLine(t, globex.gateway, `a2a_node_gateway_links{partner="acme"} 0`)
	acme.add(globex, "--export", "payments/biller", "--export", "payments/Quoter,payments/scorer", "--allow", "127.0.0.1")
	globex.add(acme, "--export", "logistics/*")

	globex.awaitImports(acme, "payments.acme/biller 1.0.0 up", "payments.acme/quoter 1.0.0 up", "payments.acme/scorer 1.0.0 up")
	acme.awaitImports(globex, "logistics.globex/planner 2.1.0 up", "logistics.globex/tracker 1.0.0 up")
	awaitFound(t, globex.node, "tag=fraud", "logistics/tracker 1.0.0 up")
	awaitPrinted(t, acme.node, "got hello", "call", "logistics.globex/planner", "hello")
	awaitPrinted(t, acme.node, "2 3 gateway (linked) payments/biller, payments/quoter, payments/scorer 127.0.0.1/32", "partner", "list")
	awaitMetricLine(t, globex.gateway, `a2a_node_gateway_links{partner="acme"} 1`)
	body, err := globex.node.Get(t.Context(), "/v1/partners")
	check(t, err)
	var listed struct{ Partners []struct{ Offers []string } }
	if check(t, json.Unmarshal(body, &listed)); len(listed.Partners) != 1 || len(listed.Partners[0].Offers) != 3 {
		t.Errorf("the partners are %s", body)
	}

	path.isCut.Store(true)
	publish(t, acme.node, card("scorer", "2.0.0"))
	printed(t, acme.node, "withdraw", "payments/biller")
	globex.awaitImports(acme, "payments.acme/biller 1.0.0 stale", "payments.acme/quoter 1.0.0 stale", "payments.acme/scorer 1.0.0 stale")
	acme.awaitImports(globex, "logistics.globex/planner 2.1.0 stale", "logistics.globex/tracker 1.0.0 stale")
	awaitComplaint(t, acme.gateway, "not linked to partner globex: its gateway has been silent")
	awaitPrinted(t, acme.node, "gateway (not linked)", "partner", "list")

	path.isCut.Store(false)
	globex.awaitImports(acme, "payments.acme/quoter 1.0.0 up", "payments.acme/scorer 2.0.0 up")
	acme.awaitImports(globex, "logistics.globex/planner 2.1.0 up", "logistics.globex/tracker 1.0.0 up")
}

func TestEachKindOfChangeCrossesToAPartner(t *testing.T) {
	t.Parallel()
	acme, globex, _ := newPartners(t)
	governSoon(t, acme.Fleet, acme.gateway, "ledger", "init")
	acme.add(globex, "--export", "payments/*", "--export", "support/*")
	globex.add(acme, "--export", "logistics/*")
	publish(t, globex.node, card("tracker", "1.0.0"))
	publish(t, acme.node, list(card("quoter", "1.0.0"), card("scorer", "1.0.0")))
	startScorer(t, acme.Fleet, "support", acme.gateway)
	const quoter, scorer = "payments.acme/quoter 1.0.0 up", "payments.acme/scorer 1.0.0 up"
	globex.awaitImports(acme, quoter, scorer, "support.acme/scorer 1.0.0 up")

	govern(t, acme.Fleet, acme.node, "revoke", "--credential", filepath.Join(acme.dir, "support.pem"))
	globex.awaitImports(acme, quoter, scorer)
	printed(t, acme.node, "drain", "payments/scorer")
	globex.awaitImports(acme, quoter, "payments.acme/scorer 1.0.0 down")
	printed(t, acme.node, "drain", "payments/scorer", "--undo")
	globex.awaitImports(acme, quoter, scorer)

	governSoon(t, acme.Fleet, acme.node, "policy", "apply", policyFile(t, "block: [{agent: payments/scorer}, {agent: payments/rogue}]"))
	globex.awaitImports(acme, quoter, "payments.acme/scorer 1.0.0 stale")
	publish(t, acme.node, card("rogue", "1.0.0"))
	publish(t, acme.node, card("quoter", "1.1.0"))
	globex.awaitImports(acme, "payments.acme/quoter 1.1.0 up", "payments.acme/scorer 1.0.0 stale")
	printed(t, acme.node, "withdraw", "payments/rogue")
	printed(t, acme.node, "withdraw", "payments/quoter")
	governSoon(t, acme.Fleet, acme.node, "policy", "apply", policyFile(t, "block: []"))
	globex.awaitImports(acme, scorer)

	// The partner needs to do nothing for a new root, and the retirement keeps its record.
	left := start(t, acme.Fleet, Spec{Name: "left-behind", Namespace: "support", Join: []*Node{acme.gateway}, Flags: []string{"--credential", issueAnother(t, acme.Fleet, "support")}})
	publish(t, left, card("desk", "1.0.0"))
	globex.awaitImports(acme, scorer, "support.acme/desk 1.0.0 up")
	governSoon(t, acme.Fleet, acme.node, "root", "rotate")
	reissue(t, acme.Fleet, acme.node, "payments")
	reissue(t, acme.Fleet, acme.gateway, "edge", "--voter")
	eventually(t, func() error {
		err := tryToGovern(t, acme.Fleet, acme.node, "root", "retire")
		if err == nil || !strings.Contains(err.Error(), "earlier root: left-behind (default)\n") {
			return fmt.Errorf("more than one node depends on the first root: %w", err)
		}
		return nil
	})
	governSoon(t, acme.Fleet, acme.node, "root", "retire", "--force")
	publish(t, acme.node, card("quoter", "1.0.0"))
	globex.awaitImports(acme, quoter, scorer)
	acme.awaitImports(globex, "logistics.globex/tracker 1.0.0 up")

	acme.add(globex, "--export", "payments/quoter")
	globex.awaitImports(acme, quoter)
	govern(t, acme.Fleet, acme.node, "partner", "remove", "globex")
	globex.awaitImports(acme)
	for _, n := range []*Node{acme.node, acme.gateway} {
		eventually(t, func() error {
			if _, err := n.Run(t.Context(), "get", "logistics.globex/tracker"); err == nil {
				return fmt.Errorf("%s still has the agent of a partner that was removed", n.Name)
			}
			return nil
		})
	}
	awaitPrinted(t, acme.node, "unpartnered globex", "audit")
	awaitPrinted(t, acme.node, "exports payments/* exports support/*", "audit")
	governSoon(t, acme.Fleet, acme.node, "audit", "verify")

	acme.add(globex, "--export", "payments/scorer")
	globex.awaitImports(acme, scorer)
	acme.awaitImports(globex, "logistics.globex/tracker 1.0.0 up")
}

func TestRootFileKeepsOutAThiefOfAPartnersRetiredRoot(t *testing.T) {
	t.Parallel()
	acme := newPartnerSide(t, "acme", "payments", "globex")
	globex := &partnerSide{Fleet: newFleet(t, "globex"), t: t, name: "globex"}
	stolen := &partnerSide{Fleet: copyOfFolder(t, globex.Fleet), t: t, name: "globex"}
	globex.node = start(t, globex.Fleet, Spec{Name: "logistics", Namespace: "logistics"})
	governSoon(t, globex.Fleet, globex.node, "root", "rotate")
	reissue(t, globex.Fleet, globex.node, "logistics")
	governSoon(t, globex.Fleet, globex.node, "root", "retire")
	acme.add(globex, "--export", "payments/*")
	acme.add(stolen, "--export", "payments/*") // The first root alone, as in an old file.

	stolen.node = start(t, stolen.Fleet, Spec{Name: "thief", Namespace: "edge", Flags: []string{"--partner", "acme=" + acme.gateway.Peer}})
	stolen.add(acme)
	awaitComplaint(t, acme.gateway, "retired")
	awaitComplaint(t, stolen.node, "refuses this node")
}

func TestPartnerCommandsRefuseASlipAndWorkWithTheKeyOffline(t *testing.T) {
	t.Parallel()
	f, globex, initech := newFleet(t, "acme"), newFleet(t, "globex"), newFleet(t, "initech")
	n := start(t, f, Spec{Name: "only", Namespace: "payments"})
	rootOf := func(f *Fleet) string { return filepath.Join(f.Folder(), "root.crt") }
	change, unaware := filepath.Join(t.TempDir(), "change.json"), copyOfFolder(t, f)
	_, err := f.offline(t, "partner", "add", "globex", "--root", rootOf(globex), "--export", "payments/*", "--out", change)
	check(t, err)
	awaitPrinted(t, n, `"partners":[]`, "partner", "list", "--json")
	printed(t, n, "partner", "apply", change)
	awaitPrinted(t, n, "0 0 - payments/*", "partner", "list")

	for words, args := range map[string][]string{
		"needs --root":               {"add", "initech"},
		"own root":                   {"add", "initech", "--root", rootOf(f)},
		"own name":                   {"add", "acme", "--root", rootOf(initech)},
		"a partner already":          {"add", "second", "--root", rootOf(globex)},
		"has another root":           {"add", "globex", "--root", rootOf(initech)},
		"cannot export":              {"add", "initech", "--root", rootOf(initech), "--export", "payments"},
		"is of a partner":            {"add", "initech", "--root", rootOf(initech), "--export", "logistics.globex/*"},
		"cannot allow":               {"add", "initech", "--root", rootOf(initech), "--allow", "intranet"},
		"cannot read a fleet's root": {"add", "initech", "--root", change},
		"no partner named":           {"remove", "initech"},
		"--out is empty":             {"remove", "globex", "--out", ""},
	} {
		failsSaying(t, tryToGovern(t, f, n, append([]string{"partner"}, args...)...), words)
	}
	failsSaying(t, tryToGovern(t, initech, n, "partner", "add", "globex", "--root", rootOf(globex)), "belongs to fleet")

	// A removal is not undone by the file, by a node that has lost its data, or by a retirement from a folder that lacks it.
	behind := copyOfFolder(t, f)
	govern(t, f, n, "partner", "remove", "globex")
	_, err = n.Run(t.Context(), "partner", "apply", change)
	failsSaying(t, err, "a later record")
	failsSaying(t, tryToGovern(t, f, n, "partner", "add", "second", "--root", rootOf(globex)), "add it as globex again")
	renamed := filepath.Join(t.TempDir(), "renamed.json")
	_, err = unaware.offline(t, "partner", "add", "second", "--root", rootOf(globex), "--out", renamed)
	check(t, err)
	_, err = n.Run(t.Context(), "partner", "apply", renamed)
	failsSaying(t, err, "add it as globex again")
	fresh := start(t, f, Spec{Name: "fresh", Namespace: "payments"})
	printed(t, fresh, "partner", "apply", change)
	govern(t, f, fresh, "revoke", "--resubmit", "--alone")
	awaitPrinted(t, fresh, `"partners":[]`, "partner", "list", "--json")

	governSoon(t, behind, n, "root", "rotate")
	check(t, os.Rename(issueAnother(t, behind, "payments"), filepath.Join(f.dir, "payments.pem")))
	governSoon(t, behind, n, "root", "retire", "--stolen")
	if out := printed(t, n, "partner", "list"); slices.Contains(strings.Fields(out), "globex") {
		t.Errorf("the retirement has brought the partner back:\n%s", out)
	}
}
