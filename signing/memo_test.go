package signing_test

import (
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/signing"
)

func memberOfNewFleet(t *testing.T, memo *signing.Memo) *signing.Credential {
	t.Helper()
	authority, err := signing.NewAuthority("acme", time.Now())
	if err != nil {
		t.Fatal(err)
	}
	credential, err := authority.Issue(signing.Request{Namespace: "shop"}, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	memo.Attach(credential)
	return credential
}

func TestMemoVouchesOnlyForWhatHeld(t *testing.T) {
	memo := new(signing.Memo)
	member, outsider := memberOfNewFleet(t, memo), memberOfNewFleet(t, memo)
	chain, payload := member.Identity().Chain(), []byte("record")
	sig, _ := member.SignRecord(payload)
	forged, _ := outsider.SignRecord(payload)
	for range 2 {
		id, err := member.Fleet().Identify(chain)
		if err != nil {
			t.Fatal(err)
		}
		if err := id.VerifyRecord(payload, sig); err != nil {
			t.Error(err)
		}
		if id.VerifyRecord(payload, forged) == nil || id.VerifyRecord([]byte("another"), sig) == nil {
			t.Error("a forgery passed")
		}
		if _, err := outsider.Fleet().Identify(chain); err == nil {
			t.Error("another fleet took the chain")
		}
	}
}
