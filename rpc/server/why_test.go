package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
)

func TestWhyTakesALookupsFiltersAndRefusesOthers(t *testing.T) {
	a := startAPI(t, []byte(scorer))
	for target, want := range map[string]string{
		"fraud-scorer/why?tag=fraud": "returned", "Fraud%20Scorer/why?q=weather": "filtered", "other/why": "unknown",
	} {
		var got struct {
			Reason      string
			Explanation []string
		}
		if a.get("/v1/agents/payments/" + target).decode(&got); got.Reason != want || len(got.Explanation) == 0 {
			t.Errorf("%s gave %+v, want %s", target, got, want)
		}
	}
	a.get("/v1/agents/payments/fraud-scorer/why?tags=fraud").refused(http.StatusBadRequest, "unknown parameter")
	a.get("/v1/agents/payments/other/why?version=newest").refused(http.StatusBadRequest, "not a version range")
}

func TestPeersListTheirLinks(t *testing.T) {
	fleet := nodetest.NewFleet(t)
	voter := fleet.StartVoter("platform")
	n := fleet.Start("payments", nodetest.Joining(voter))
	nodetest.Eventually(t, "both ends list the link", func() bool {
		body := apiOf(t, n).get("/v1/peers").ok()
		return strings.Contains(body, `"voter":true,"links":["`+n.ID()+`"]`) && strings.Contains(body, `"voter":false,"links":["`+voter.ID()+`"]`)
	})
}
