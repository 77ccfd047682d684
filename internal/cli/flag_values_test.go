package cli

import (
	"testing"
	"time"
)

func TestDurationsArePositiveAndMayBeDays(t *testing.T) {
	const refused = 0
	for text, want := range map[string]time.Duration{
		"90d": 90 * 24 * time.Hour, "1h30m": 90 * time.Minute,
		"0d": refused, "-1h": refused, "30": refused, "d": refused, "4000000000d": refused,
	} {
		var got duration
		if err := got.Set(text); time.Duration(got) != want || (err != nil) != (want == refused) {
			t.Errorf("%q gives %v, %v; want %v", text, time.Duration(got), err, want)
		}
	}
}

func TestSizesArePositiveAndUnambiguous(t *testing.T) {
	const refused = 0
	for text, want := range map[string]byteSize{
		"256MiB": 256 << 20, "256 mib": 256 << 20, "1.5GB": 1_500_000_000, "4096": 4096,
		"0": refused, "-1MiB": refused, "1,5GiB": refused, "9EiB": refused, "lots": refused,
	} {
		var got, again byteSize
		if err := got.Set(text); got != want || (err != nil) != (want == refused) {
			t.Errorf("%q gives %d, %v; want %d", text, got, err, want)
		}
		if err := again.Set(got.String()); again != got {
			t.Errorf("%q prints as %q, which gives %d, %v", text, got.String(), again, err)
		}
	}
}
