package e2e

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
)

func TestCardCannotReplaceAnotherAgentWithTheSameID(t *testing.T) {
	t.Parallel()
	f := newFleet(t, "acme")
	n := start(t, f, Spec{Name: "n", Namespace: "dev"})
	publish(t, n, card("C++ Helper", "1.0.0"))
	check(t, n.Stop())
	check(t, n.Start(t.Context()))
	for _, cards := range [][]byte{
		card("C# Helper", "2.0.0"), card("C Helper", "2.0.0"),
		fmt.Appendf(nil, "[%s,%s]", card("F# Helper", "1.0.0"), card("F* Helper", "1.0.0")),
	} {
		_, err := n.Publish(t.Context(), cards)
		failsSaying(t, err, "409")
	}
	findsAtOnce(t, n, "", "dev/c-helper 1.0.0 up")
	publish(t, n, card("c++  helper", "1.1.0"))
	publish(t, n, card("C++_HELPER", "1.2.0"))

	other := start(t, f, Spec{Name: "other", Namespace: "dev", Join: []*Node{n}})
	publish(t, other, card("C# Helper", "2.0.0"))
	awaitComplaint(t, n, `dev/c-helper ("C# Helper" and "C++_HELPER")`)
}

func TestCardWithASecretIsRefusedUnlessThatIsOverruled(t *testing.T) {
	t.Parallel()
	n := start(t, newFleet(t, "acme"), Spec{Name: "n", Namespace: "payments"})
	const secret = "k8Zq41vLm0Xw93Tb"
	for field, text := range map[string][]byte{
		"url":    bytes.Replace(card("Scorer", "1.0.0"), []byte("https://"), []byte("https://admin:"+secret+"@"), 1),
		"$.url":  bytes.Replace(card("Scorer", "1.0.0"), []byte("/a2a"), []byte("/a2a?token="+secret), 1),
		"apiKey": cardWith("Scorer", "1.0.0", `"authentication":{"schemes":["apiKey"],"apiKey":"`+secret+`"}`),
	} {
		_, overHTTP := n.Publish(t.Context(), fmt.Appendf(nil, "[%s,%s]", card("Clean", "1.0.0"), text))
		_, byCommand := n.Run(t.Context(), "publish", cardFile(t, text))
		for _, err := range []error{overHTTP, byCommand} {
			if failsSaying(t, err, field); strings.Contains(err.Error(), secret) {
				t.Errorf("the refusal repeats the secret: %v", err)
			}
		}
		findsAtOnce(t, n, "")
	}
	publish(t, n, cardWith("Prose", "1.0.0", `"description":"Send your API key in the X-Api-Key header; a password is never needed."`))

	_, err := n.Run(t.Context(), "publish", "--allow-secrets", cardFile(t, cardWith("Demo", "1.0.0", `"apiKey":"`+secret+`"`)))
	check(t, err)
	check(t, n.Stop())
	check(t, n.Start(t.Context()))
	findsAtOnce(t, n, "", "payments/demo 1.0.0 up", "payments/prose 1.0.0 up")
}
