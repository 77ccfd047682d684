package agentcard_test

import (
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/agentcard"
)

var roundedNumbers = []string{"12345678901234567891", "9007199254740993", "-18446744073709551616", "0.10000000000000000001", "1.23456789012345678e30", "4e-324"}

func TestANumberThatASignatureWouldRoundIsRefused(t *testing.T) {
	for _, number := range roundedNumbers {
		members := `"x":{"ids":[1,` + number + `]}`
		_, err := read(t, with(members)).Serve(agentcard.Placement{})
		wantError(t, err, number, "/x/ids/1", "write it as a string")
		if got := findings(amended(t, members), agentcard.LintOptions{}); got != "error unreadable $" {
			t.Errorf("%s: Lint finds %q", number, got)
		}
	}
}

func TestANumberThatKeepsItsValueIsServedAsWritten(t *testing.T) {
	for _, number := range strings.Fields("0 -0.0 0e5 0.1 1.50 1E2 100e-2 0.30000000000000004 9007199254740992 1000000000000000000000000 5e-324 1.7976931348623157e308") {
		if served, _ := serve(t, with(`"x":`+number), agentcard.Placement{}); !strings.Contains(string(served), `"x":`+number) {
			t.Errorf("%s is served as %s", number, served)
		}
	}
}

// Older nodes publish such cards, and a node that refused one would ban its sender.
func TestTheGateStillReadsACardWithARoundedNumber(t *testing.T) {
	served, _ := serve(t, with(`"x":7`), agentcard.Placement{})
	old := []byte(strings.Replace(string(served), `"x":7`, `"x":`+roundedNumbers[0], 1))
	_, _, errIdentify := agentcard.Identify(old)
	_, errDescribe := agentcard.Describe(old)
	_, _, errDetach := agentcard.Detach(nil, old)
	if errIdentify != nil || errDescribe != nil || errDetach != nil {
		t.Error(errIdentify, errDescribe, errDetach)
	}
}

func TestAStoredCardKeepsEveryDigitAsAString(t *testing.T) {
	served, err := read(t, with(`"x":[1.5,`+strings.Join(roundedNumbers, ", ")+`]`)).ServeStored(agentcard.Placement{})
	if want := `"x":[1.5,"` + strings.Join(roundedNumbers, `","`) + `"]`; err != nil || !strings.Contains(string(served), want) {
		t.Errorf("got %s, %v", served, err)
	}
}
