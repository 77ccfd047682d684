package ard

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const fullSearch = `{"query":{"text":"café","filter":{"tags":["A"," b"],"type":"x"}},"federation":"referrals","pageSize":5.0,"pageToken":"t"}`

func TestASearchReadsTheSameHoweverItWasSaved(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(fullSearch)
	if err != nil {
		t.Fatal(err)
	}
	want := Search{Text: "café", Filter: Filter{"tags": {"a", "b"}, "type": {"x"}}, PageSize: 5, PageToken: "t"}
	for _, body := range []string{fullSearch, "\ufeff" + fullSearch + " \r\n", utf16} {
		if got, err := ReadSearch([]byte(body)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q gave %+v, %v", body, got, err)
		}
	}
}

func TestPageSizeHasADefaultAndACeiling(t *testing.T) {
	for size, want := range map[string]int{"null": 10, "0": 10, "1": 1, "101": 100, "1e30": 100} {
		if got, err := ReadSearch([]byte(`{"query":{"text":"a"},"pageSize":` + size + `}`)); err != nil || got.PageSize != want {
			t.Errorf("%s gave %d, %v, want %d", size, got.PageSize, err, want)
		}
	}
}

func badSearches() map[string]string {
	filter := func(members string) string { return `{"query":{"text":"a","filter":{` + members + `}}}` }
	manyKeys := make([]string, maxFilterKeys+1)
	for i := range manyKeys {
		manyKeys[i] = fmt.Sprintf(`"trustManifest.k%d":"a"`, i)
	}
	return map[string]string{
		filter(strings.Join(manyKeys, ",")):     "at most 64",
		``:                                      "not valid JSON",
		`[]`:                                    "not an object",
		`{}`:                                    "no query.text",
		`{"query":{"text":" "}}`:                "no query.text",
		`{"query":"a"}`:                         `"/query" has the wrong type`,
		`{"query":{"Text":"a"}}`:                `unknown field "/query/Text"`,
		`{"query":{"text":"a"}}{}`:              "not valid JSON",
		`{"query":{"text":"a"},"pageSize":-1}`:  "pageSize is -1",
		`{"query":{"text":"a"},"pageSize":1.5}`: "pageSize is 1.5",
		`{"query":{"text":"a"},"federation":"x"}`:                                "auto, referrals or none",
		`{"query":{"text":"a","@context":"https://site.example/context"}}`:       "fetches no context",
		`{"query":{"text":"a","@context":{"@import":"https://site.example/"}}}`:  `"@import" in @context`,
		`{"query":{"text":"a","@context":[{"t":1}]}}`:                            `"t" in @context`,
		`{"query":{"text":"a","@context":{"a":"b","b":"a"},"filter":{"a":"x"}}}`: `unknown filter "a"`,
		`{"query":{"text":"a","@context":{"tags":null},"filter":{"tags":"x"}}}`:  `unknown filter "tags"`,
		filter(`"unbound:tags":"a"`):                                             `unknown filter "unbound:tags"`,
		filter(`"ard:tags":"a","tags":"b"`):                                      "give it once",
		filter(`"tag":"a"`):                                                      `unknown filter "tag"`,
		filter(`"tags":"a","tags":"b"`):                                          "duplicate",
		filter(`"tags":[]`):                                                      `the filter "tags"`,
		filter(`"tags":null`):                                                    `the filter "tags"`,
		filter(`"tags":["a",1]`):                                                 `the filter "tags"`,
		filter(`"tags":["a"` + strings.Repeat(`,"a"`, maxFilterValues) + `]`):    "1 to 64",
	}
}

func TestABadSearchIsRefusedWithItsCause(t *testing.T) {
	for body, cause := range badSearches() {
		if _, err := ReadSearch([]byte(body)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s gave %v, want %s", body, err, cause)
		}
	}
}

func TestEveryFilterKeyThatTheErrorNamesIsKnown(t *testing.T) {
	for key := range strings.SplitSeq(strings.Replace(filterKeys, " and ", ", ", 1), ", ") {
		if _, known := new(Entry).valuesAt(key); !known {
			t.Errorf("%s is not known", key)
		}
	}
}

func FuzzReadSearch(f *testing.F) {
	f.Add([]byte(fullSearch))
	for body := range badSearches() {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		search, err := ReadSearch(body)
		if err != nil {
			if len(err.Error()) > 2<<10 {
				t.Errorf("the error takes %d bytes", len(err.Error()))
			}
			return
		}
		if strings.TrimSpace(search.Text) == "" || search.PageSize < 1 || search.PageSize > maxPageSize {
			t.Errorf("accepted %+v", search)
		}
		if search.Filter.Admits(new(Entry)) != (len(search.Filter) == 0) {
			t.Errorf("the filter %q does not narrow the search", search.Filter)
		}
	})
}
