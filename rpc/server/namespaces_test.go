package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/internal/testkit/nodetest"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
	"github.com/a2a-node/a2a-node/rpc/apijson"
)

func TestNamespacesComeLargestFirstUnderTheLookupsFilters(t *testing.T) {
	fleet := nodetest.NewFleet(t)
	first := fleet.Start("payments")
	a, support := apiOf(t, first), apiOf(t, fleet.Start("support", nodetest.Joining(first)))
	a.publish([]byte(scorer))
	support.publish(nodetest.Card("Desk", "fraud"))
	support.publish(nodetest.Card("Books", "ledger"))
	nodetest.Eventually(t, "the cards arrive", func() bool { return a.get("/v1/agents").page().Total == 3 })

	for parameters, want := range map[string]string{
		"":            `[{"namespace":"support","count":2},{"namespace":"payments","count":1}]`,
		"tag=fraud":   `[{"namespace":"payments","count":1},{"namespace":"support","count":1}]`,
		"q=ledger":    `[{"namespace":"support","count":1}]`,
		"status=down": `[]`,
	} {
		if got := a.get("/v1/namespaces?" + parameters).ok(); !strings.HasPrefix(got, `{"namespaces":`+want) {
			t.Errorf("%s gave %s, want %s", parameters, got, want)
		}
	}

	token := a.get("/v1/namespaces?limit=1").page().NextPageToken
	second, err := a.discovery().ListNamespaces(t.Context(), &a2anodev1.ListNamespacesRequest{Limit: 1, PageToken: token})
	must(t, err)
	got, err := apijson.Marshal(second)
	if want := `{"namespaces":[{"namespace":"payments","count":1}],"total":2,"nextPageToken":""}`; err != nil || string(got) != want {
		t.Errorf("the second page is %s, %v", got, err)
	}
	a.get("/v1/namespaces?limit=1001").refused(http.StatusBadRequest, "1 to 1000")
}
