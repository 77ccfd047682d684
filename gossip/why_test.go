package gossip_test

import (
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/cardstore"
	"github.com/a2a-node/a2a-node/cardstore/catalog"
	"github.com/a2a-node/a2a-node/internal/explain"
	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	"github.com/a2a-node/a2a-node/record"
)

func TestWhyNamesAForgeryButNotAgainstAHealthyAgent(t *testing.T) {
	t.Parallel()
	for name, want := range map[string]explain.Verdict{"new": explain.VerdictRefused, "till": explain.VerdictReturned} {
		expectDrop(t, record.Trespass, func(p *peer, victim *nodetest.Node) {
			p.push(p.sign(p.instance(victim.ID(), name)))
			if p.sync() == nil {
				t.Fatal("the link stayed up")
			}
			e, err := explain.Why(victim.Store().View(cardstore.Caller{}), "shop/"+name, catalog.Query{})
			must(t, err)
			named := strings.Contains(strings.Join(e.Sentences, " "), "a credential of namespace rogue signed a record of namespace shop")
			if e.Verdict != want || named != (want == explain.VerdictRefused) {
				t.Errorf("of shop/%s it says %s: %q", name, e.Verdict, e.Sentences)
			}
		})
	}
}
