package e2e

import (
	"bytes"
	"errors"
	"fmt"
	"net/url"
	"os"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/client"
	a2anodev1 "github.com/a2a-node/a2a-node/proto/a2anode/v1"
)

// cardWith is a 1.0 card with more members, which end in no comma.
func cardWith(name, version, members string) []byte {
	return fmt.Appendf(nil, `{"name":%q,"version":%q,%s,
		"supportedInterfaces":[{"url":"https://agent.example/a2a","protocolBinding":"JSONRPC","protocolVersion":"1.0"}]}`, name, version, members)
}

const (
	scoresRefunds = `"description":"Scores a refund for fraud.","skills":[{"id":"s","name":"Score a refund","tags":["refund"]}]`
	paysOut       = `"description":"Sends money to sellers, suppliers and banks, and on request a refund."`
	needsBearer   = `"securitySchemes":{"token":{"type":"http","scheme":"bearer"}},"security":[{"token":[]}]`
)

// connectTo returns the "ID VERSION STATUS" that Connect picks for a refund's score.
func connectTo(t *testing.T, n *Node, query *a2anodev1.Query) (string, error) {
	t.Helper()
	c, err := n.Client()
	check(t, err)
	defer c.Close()
	query.Text = "score a refund"
	remote, err := c.Connect(t.Context(), query)
	if err != nil {
		return "", err
	}
	return remote.Agent.Id + " " + remote.Agent.Version + " " + remote.Agent.Status, remote.Destroy()
}

func TestWeakMatchNeverDisplacesTheRightAgent(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	caller := start(t, f, Spec{Name: "caller", Namespace: "payments"})
	old := start(t, f, Spec{Name: "old", Namespace: "payments", Join: []*Node{caller}, Flags: []string{"--weight", "0"}})
	newest := start(t, f, Spec{Name: "newest", Namespace: "payments", Join: []*Node{caller}})
	publish(t, caller, cardWith("Payout", "1.0.0", paysOut))
	publish(t, old, cardWith("Refund Scorer", "1.0.0", scoresRefunds))
	publish(t, newest, cardWith("Refund Scorer", "2.0.0", scoresRefunds+","+needsBearer))
	awaitFound(t, caller, "q=score+a+refund", "payments/refund-scorer 2.0.0 up", "payments/payout 1.0.0 up")
	awaitFound(t, caller, "tag=refund&auth=none", "payments/refund-scorer 1.0.0 up")
	picks := func(want string) {
		t.Helper()
		if got, err := connectTo(t, caller, &a2anodev1.Query{}); got != want {
			t.Fatalf("Connect picks %q (%v), want %q", got, err, want)
		}
	}
	refuses := func(query *a2anodev1.Query) {
		t.Helper()
		if got, err := connectTo(t, caller, query); !errors.Is(err, client.ErrNoAgent) || !strings.Contains(err.Error(), "much less well") {
			t.Fatalf("with %v Connect picks %q (%v)", query, got, err)
		}
	}
	picks("payments/refund-scorer 1.0.0 up")

	check(t, old.Stop())
	awaitFound(t, caller, "tag=refund&auth=none")
	refuses(&a2anodev1.Query{})
	refuses(&a2anodev1.Query{Auth: []string{"none"}})

	publish(t, newest, cardWith("Refund Scorer", "3.0.0", scoresRefunds))
	awaitFound(t, caller, "tag=refund", "payments/refund-scorer 3.0.0 up")
	newest.Kill()
	awaitFound(t, caller, "tag=refund", "payments/refund-scorer 3.0.0 stale")
	agents, err := caller.Find(t.Context(), "q=score+a+refund")
	check(t, are(agents, err, "payments/refund-scorer 3.0.0 stale", "payments/payout 1.0.0 up"))
	picks("payments/refund-scorer 3.0.0 stale")
	refuses(&a2anodev1.Query{Statuses: []string{"up"}})
}

// findsNames checks the names, less their namespace, that each query finds.
func findsNames(t *testing.T, n *Node, wants map[string]string) {
	t.Helper()
	for query, want := range wants {
		agents, err := n.Find(t.Context(), query)
		var names []string
		for _, agent := range agents {
			names = append(names, strings.TrimPrefix(agent.ID, "shop/"))
		}
		if got := strings.Join(names, " "); err != nil || got != want {
			t.Errorf("%s finds %q (%v), want %q", query, got, err, want)
		}
	}
}

func TestAuthAndModesHoldOnTheSkillThatIsAskedFor(t *testing.T) {
	t.Parallel()
	n := start(t, newFleet(t, "acme"), Spec{Name: "n", Namespace: "shop"})
	const schemes = `"securitySchemes":{"token":{"type":"http","scheme":"bearer"},"key":{"type":"apiKey","in":"header","name":"X-Key"}}`
	publish(t, n, cardWith("Desk", "1.0.0", schemes+`,"defaultInputModes":["text/plain"],"defaultOutputModes":["text/plain"],"skills":[
		{"id":"refund","tags":["money"],"security":[{"token":[]}]},
		{"id":"faq","tags":["help"]},
		{"id":"scan","tags":["help","photo"],"inputModes":["image/png"],"outputModes":["application/json"]}]`))
	publish(t, n, cardWith("Vault", "1.0.0", schemes+`,"security":[{"key":[]}],"skills":[{"id":"open","security":[{"token":[]}]},{"id":"peek"}]`))
	for _, text := range []string{"", "&q=desk+vault"} {
		findsNames(t, n, map[string]string{
			"skill=refund&auth=none" + text: "", "tag=money&auth=none" + text: "", "skill=refund&auth=bearer" + text: "desk",
			"skill=faq&auth=none" + text: "desk", "auth=none" + text: "desk",
			"skill=faq&inputMode=image/png" + text: "", "skill=scan&inputMode=text/plain" + text: "", "tag=money&outputMode=json" + text: "",
			"tag=help&inputMode=image/png" + text: "desk", "tag=help&inputMode=text/plain" + text: "desk", "inputMode=image/png" + text: "desk",
			"tag=help&inputMode=image/png&outputMode=text/plain" + text: "",
			"skill=open&auth=apiKey" + text:                             "", "skill=open&auth=bearer" + text: "", "skill=open&auth=bearer&auth=apiKey" + text: "vault",
			"skill=peek&auth=apiKey" + text: "vault",
		})
	}
	why, err := n.Run(t.Context(), "why", "shop/desk", "--skill", "refund", "--auth", "none")
	if want := `its skill "refund" takes one of "bearer"`; !strings.Contains(string(why), want) {
		t.Errorf("why says %s (%v), want %q", why, err, want)
	}

	c, err := n.Client()
	check(t, err)
	defer c.Close()
	_, err = c.Connect(t.Context(), &a2anodev1.Query{Skills: &a2anodev1.SkillFilter{Id: "Refund"}})
	failsSaying(t, err, "it needs bearer")
}

func TestModesMatchMediaRanges(t *testing.T) {
	t.Parallel()
	n := start(t, newFleet(t, "acme"), Spec{Name: "n", Namespace: "shop"})
	for name, mode := range map[string]string{"any": "*/*", "images": "Image/*", "png": "image/png", "utf8": "text/plain; charset=utf-8"} {
		publish(t, n, cardWith(name, "1.0.0", fmt.Sprintf(`"description":"Works.","defaultInputModes":[%q],"defaultOutputModes":[%[1]q]`, mode)))
	}
	findsNames(t, n, map[string]string{
		"inputMode=image/png": "any images png", "outputMode=image/jpeg": "any images", "inputMode=image/*": "any images png",
		"inputMode=audio/wav": "any", "inputMode=text": "any utf8", "inputMode=" + url.QueryEscape("text/plain;charset=latin1"): "any",
		"inputMode=image/jpeg&q=images+png": "images",
	})
}

func TestAcronymsLanguagesAndSkillIDsAreSearched(t *testing.T) {
	t.Parallel()
	n := start(t, newFleet(t, "acme"), Spec{Name: "n", Namespace: "shop"})
	for name, members := range map[string]string{
		"helpdesk": `"description":"Handles IT tickets."`,
		"laptops":  `"skills":[{"id":"order","name":"Order","tags":["it-support"]}]`,
		"prose":    `"description":"It does it all for us."`,
		"native":   `"description":"Reviews C++ code."`,
		"managed":  `"description":"Reviews C# code."`,
		"books":    `"skills":[{"id":"reconcile_invoices","name":"Match"}]`,
	} {
		publish(t, n, cardWith(name, "1.0.0", members))
	}
	findsNames(t, n, map[string]string{
		"q=IT&namespace=shop": "laptops helpdesk", "q=ALL": "", "q=C%2B%2B": "native", "q=c%23": "managed",
		"q=reconcile_invoices": "books", "q=invoice": "books",
	})
}

func TestCardURLOutlastsANewKeyButNotANewCard(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	owner := start(t, f, Spec{Name: "owner", Namespace: "payments"})
	reader := start(t, f, Spec{Name: "reader", Namespace: "support", Join: []*Node{owner}})
	publish(t, owner, card("Scorer", "1.0.0"))
	awaitFound(t, reader, "", "payments/scorer 1.0.0 up")
	before, err := reader.Find(t.Context(), "")
	check(t, err)
	path := strings.TrimPrefix(before[0].CardURL, "http://"+reader.API)
	serves := func(want []byte) error {
		served, err := reader.Get(t.Context(), path)
		if err == nil && !bytes.Equal(served, want) {
			err = fmt.Errorf("the old cardUrl gives %s", served)
		}
		return err
	}

	check(t, os.Rename(issueAnother(t, f, "payments"), paymentsCredential(t, f)))
	var after []Agent
	eventually(t, func() error {
		if after, err = reader.Find(t.Context(), ""); len(after) == 0 || bytes.Equal(after[0].Card, before[0].Card) {
			return errors.Join(errors.New("it has not been signed again"), err)
		}
		return nil
	})
	check(t, serves(after[0].Card))

	respaced := publish(t, owner, append([]byte("  "), card("Scorer", "1.0.0")...))
	if !strings.HasSuffix(respaced[0].CardURL, path) {
		t.Errorf("new spacing moves the card to %s", respaced[0].CardURL)
	}

	publish(t, owner, card("Scorer", "2.0.0"))
	awaitFound(t, reader, "", "payments/scorer 2.0.0 up")
	_, err = reader.Get(t.Context(), path)
	failsSaying(t, err, "404")
}
