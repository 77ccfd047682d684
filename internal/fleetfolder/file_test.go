package fleetfolder

import (
	"bytes"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/a2a-node/a2a-node/record"
	"github.com/a2a-node/a2a-node/signing/ca"
)

func sampleFile(tb testing.TB) (*record.Unverified, string) {
	authority, err := ca.NewAuthority("acme", time.Now())
	if err != nil {
		tb.Fatal(err)
	}
	claim, err := record.SignAsRoot(authority, record.RevokeNamespace("payments", time.Now()))
	if err != nil {
		tb.Fatal(err)
	}
	text, err := Encode(claim)
	if err != nil {
		tb.Fatal(err)
	}
	return claim, string(text)
}

func TestARevocationIsReadHoweverItWasSaved(t *testing.T) {
	want, text := sampleFile(t)
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	for name, saved := range map[string]string{
		"as written":      text,
		"BOM":             "\ufeff" + text,
		"CRLF and spaces": "\r\n" + strings.ReplaceAll(text, ",", ", \r\n"),
		"UTF-16":          utf16,
		"format named":    `{"format": 1, ` + text[1:],
	} {
		if got, err := decode(strings.NewReader(saved)); err != nil || got.ID != want.ID {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
}

func FuzzWhatIsReadIsWrittenBackTheSame(f *testing.F) {
	_, text := sampleFile(f)
	f.Add([]byte(text))
	f.Fuzz(func(t *testing.T, data []byte) {
		claim, err := decode(bytes.NewReader(data))
		if err != nil {
			return
		}
		text, err := Encode(claim)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := decode(bytes.NewReader(text)); err != nil || again.ID != claim.ID {
			t.Errorf("got %v, %v", again, err)
		}
	})
}
