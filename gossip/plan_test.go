package gossip

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func incarnations(ids string) (named []incarnation) {
	for id := range strings.FieldsSeq(ids) {
		named = append(named, incarnation{id, 1})
	}
	return named
}

func star(hub string, points int) (links string) {
	for i := range points {
		links += fmt.Sprintf(" %s-%s%d", hub, hub, i)
	}
	return links
}

func TestPlanDialsUnlinkedNodesOfItsRegionProvenFirst(t *testing.T) {
	s := draw("a-b b-proven b-unproven b-left b-eu.x lost>b")
	s["unproven"].Reachable, s["left"].Left = false, true
	p := newPlan(s.seenBy("a"), incarnations("b"))
	if want := []string{"proven", "unproven"}; !slices.Equal(p.near, want) || p.wanted != fanout-1 {
		t.Errorf("it dials %d of %v, want %d of %v", p.wanted, p.near, fanout-1, want)
	}
}

func TestPlanUnlinksANodeOverMaxDegreeOnlyIfItStaysInReach(t *testing.T) {
	links, dialled := "a-hub a-b a-c a-d"+star("hub", maxDegree), "hub b c d"
	if p := newPlan(draw(links).seenBy("a"), incarnations(dialled)); len(p.surplus) > 0 {
		t.Errorf("it closes %v, the only way to the hub", p.surplus)
	}
	if p := newPlan(draw(links+" b-hub").seenBy("a"), incarnations(dialled)); !slices.Equal(p.surplus, incarnations("hub")) {
		t.Errorf("it closes %v, want the hub", p.surplus)
	}
}

func TestPlanSeeksRegionsWithTooFewLinks(t *testing.T) {
	p := newPlan(draw("a-b b-eu.x eu.x-eu.y b-us.x b-us.y").seenBy("a"), nil)
	if got := sorted(p.far["eu"]); got != "eu.x eu.y" || len(p.far) != 1 {
		t.Errorf("it seeks %v, want eu alone", p.far)
	}
}

func TestRegionsKeepTheirLinksWhenAllCloseTheirSurplusAtOnce(t *testing.T) {
	for seed := range uint64(50) {
		random := rand.New(rand.NewPCG(seed, 0))
		s := draw(star("eu.n", 5) + star("us.n", 5))
		outgoing := make(map[string]bool)
		for _, n := range random.Perm(25)[:regionLinks+random.IntN(10)] {
			eu, us := fmt.Sprint("eu.n", n/5), fmt.Sprint("us.n", n%5)
			s.list(eu, us)
			s.list(us, eu)
			outgoing[sorted([]string{eu, us})] = true
		}
		for id := range s {
			for _, peer := range newPlan(s.seenBy(id), nil).surplus {
				delete(outgoing, sorted([]string{id, peer.id}))
			}
		}
		if len(outgoing) != regionLinks {
			t.Fatalf("seed %d: %v stay, want %d links", seed, outgoing, regionLinks)
		}
	}
}

func TestPlanRedialsANodeThatLeftOnlyWhenAlone(t *testing.T) {
	for links, want := range map[string]string{"a-b dead>a left>a": "dead", "dead>a left>a": "dead left"} {
		s := draw(links)
		s["left"].Left = true
		if got := sorted(newPlan(s.seenBy("a"), nil).lost["home"]); got != want {
			t.Errorf("with %q it redials %q, want %q", links, got, want)
		}
	}
}

func TestAsManyNodesDialARegionAsItLacksLinks(t *testing.T) {
	regions := star("eu.n", 5) + star("us.n", 5) + " eu.n-zz.n us.n-zz.n"
	for outgoing, want := range map[string]int{"": 2, " eu.n1-us.n1": 1, " eu.n1-us.n1 eu.n2-us.n2": 0} {
		s, diallers := draw(regions+outgoing), 0
		for id := range s {
			if first := newPlan(s.seenBy(id), nil).farFirst; !strings.HasPrefix(id, "zz") && (first["eu"] || first["us"]) {
				diallers++
			}
		}
		if diallers != want {
			t.Errorf("with the links %q, %d nodes dial, want %d", outgoing, diallers, want)
		}
	}
}

func TestRestartedNodeDialsOnlyReachableNodesOfItsRegion(t *testing.T) {
	s := draw("b>a c>a hidden>a eu.x>a")
	s["hidden"].Reachable = false
	if got := sorted(s.seenBy("a").formerNeighbours()); got != "b c" {
		t.Errorf("it dials %q, want b c", got)
	}
}
