package client

import (
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2aclient"

	"github.com/a2a-node/a2a-node/internal/sdkclient"
)

// newFactory holds the SDK's transports to the signed endpoint's
// origin. By default net/http sends the message and an API key wherever a
// redirect points.
func newFactory() *a2aclient.Factory {
	return sdkclient.NewFactory(&http.Client{Timeout: agentCallTimeout, CheckRedirect: stayOnOrigin})
}

func stayOnOrigin(req *http.Request, via []*http.Request) error {
	switch first := via[0].URL; {
	case req.URL.Scheme != first.Scheme || !strings.EqualFold(req.URL.Host, first.Host):
		return errors.New("the agent redirects to another origin than its card names; its author must put that one in the card")
	case len(via) > maxRedirects:
		return fmt.Errorf("the agent redirects more than %d times", maxRedirects)
	}
	return nil
}
