package fulltext

import "testing"

func TestWeightCoversEveryEntry(t *testing.T) {
	for _, text := range []string{"scores the payments for fraud", "PDFReader get_quote v2b3", "天气预报 weather", "ﷺ Café"} {
		d := document(text, text)
		if got, least := d.Weight(), int64(len(d.analyzed().entries))*entryWeight; got < least {
			t.Errorf("%q weighs %d, and takes %d", text, got, least)
		}
	}
}
