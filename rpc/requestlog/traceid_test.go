package requestlog

import (
	"regexp"
	"strings"
	"testing"
)

func FuzzOnlyAValidTraceparentGivesATraceID(f *testing.F) {
	const trace = "4bf92f3577b34da6a3ce929d0e0e4736"
	const traceparent = "00-" + trace + "-00f067aa0ba902b7-01"
	for _, seed := range []string{
		traceparent, traceparent + "-more", "01" + traceparent[2:] + "-more", "ff" + traceparent[2:], strings.ToUpper(traceparent),
		"00-" + strings.Repeat("0", 32) + "-00f067aa0ba902b7-01", "00-" + trace + "-0000000000000000-01", "---",
	} {
		f.Add(seed)
	}
	form := regexp.MustCompile(`(?s)^([0-9a-f]{2})-([0-9a-f]{32})-([0-9a-f]{16})-[0-9a-f]{2}(-.*)?$`)
	zero := regexp.MustCompile(`^0+$`)
	f.Fuzz(func(t *testing.T, header string) {
		want := ""
		if m := form.FindStringSubmatch(header); m != nil && m[1] != "ff" && (m[1] != "00" || m[4] == "") && !zero.MatchString(m[2]) && !zero.MatchString(m[3]) {
			want = m[2]
		}
		if got := traceID(header); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	})
}
