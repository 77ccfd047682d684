package source

import (
	"net/http"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/a2a-node/a2a-node/internal/fetch"
)

func TestSpecsAreReadAsTyped(t *testing.T) {
	for text, want := range map[string]Spec{
		"cards/":                 {Location: "cards/"},
		`C:\my cards\a=1.json;`:  {Location: `C:\my cards\a=1.json`},
		"HTTP://[::1]:8000/?a=b": {Location: "HTTP://[::1]:8000/?a=b"},
		"http://h;header=x-key:a=, b ;header=X-Key: c:d;header-file=h;ca=c;interval=1m;timeout=500ms;endpoint=https://e/?q;allow-secrets=true": {
			Location: "http://h", Interval: time.Minute, Timeout: time.Second / 2, Endpoint: "https://e/?q", AllowSecrets: true,
			Fetch: fetch.Options{Header: http.Header{"X-Key": {"a=, b", "c:d"}}, HeaderFile: "h", CAFile: "c"},
		},
		"a.json;visible-to=a; visible-to = b": {Location: "a.json", VisibleTo: []string{"a", "b"}},
		" a.json ; name = Fraud Scorer ;health=http://h/z?a=b;public-url=https://p\r\n": {
			Location: "a.json", Name: "Fraud Scorer", Health: "http://h/z?a=b", PublicURL: "https://p",
		},
	} {
		if got, err := ParseSpec(text); !reflect.DeepEqual(got, want) || err != nil {
			t.Errorf("ParseSpec(%q) = %+v, %v", text, got, err)
		}
	}
}

func TestBadSpecsAreExplainedWithoutTheirSecrets(t *testing.T) {
	for text, want := range map[string]string{
		";name=a":                                           "is empty",
		"a.json;helth=http://h?SECRET":                      `unknown option "helth"`,
		"a.json;keys=keys.json":                             `unknown option "keys"`,
		"a.json;visible-to=":                                "no value",
		"a.json;visible-to":                                 "no value",
		"a.json;visible-to=a,b":                             "repeat the option",
		"a.json;visible-to=SECRET":                          "lower case",
		"a.json;Visible-To=a":                               "unknown option",
		"a.json;visibleTo=a":                                "unknown option",
		"a.json;name=x,visible-to=a":                        `write ";" before it`,
		"http://h?visibleTo=a":                              `write ";" before it`,
		"a.json;visible-to=a;health=http://h/ visible-to=b": `write ";" before it`,
		"a.json;name":                                       "no value",
		"a.json;name=a;name=b":                              "twice",
		"a.json;name=!":                                     "no letter or digit",
		"a.json;health=/healthz":                            "health check is not",
		"a.json;public-url=http://":                         "public URL is not",
		"a.json;public-url=http://SECRET@h":                 "whole fleet would see",
		"a.json;endpoint=http://SECRET@h":                   "whole fleet would see",
		"a.json;endpoint=http://h?token=SECRET12345":        "allow-secrets=true",
		"a.json;allow-secrets=SECRET":                       "true or false",
		"a.json;interval=1ms":                               "under 100ms",
		"a.json;timeout=0s":                                 "positive duration",
		"http://h;header=Bearer SECRET":                     "not NAME: VALUE",
		"http://h;header=A: SECRET\r\nB: c":                 "printable ASCII",
		"http://h;header=Cookie: a=b; SECRET=c":             "header-file=",
		"ftp://u:SECRET@h":                                  "not a well-formed HTTP URL",
		"http://u:SECRET/x@h":                               "not a well-formed HTTP URL",
		"http://u:x;SECRET@h":                               "%3B",
		"http://h?key=x;SECRET":                             "%3B",
	} {
		_, err := ParseSpec(text)
		wantError(t, err, want)
		if strings.Contains(err.Error(), "SECRET") {
			t.Errorf("the error shows a secret: %v", err)
		}
	}
}

func FuzzParseSpec(f *testing.F) {
	f.Add("http://u:p@h/x?q;name=a b;health=http://h;public-url=https://p")
	f.Add("cards/;")
	f.Add("http://h;header=A: b;interval=1s;allow-secrets=1")
	f.Fuzz(func(t *testing.T, text string) {
		spec, err := ParseSpec(text)
		if err != nil {
			return
		}
		for name, values := range spec.Fetch.Header {
			if line := name + strings.Join(values, ""); strings.ContainsAny(line, "\r\n") {
				t.Errorf("the header %q has a line end", line)
			}
		}
		if again, err := ParseSpec(" " + strings.ReplaceAll(text, ";", " ;; ")); !reflect.DeepEqual(again, spec) || err != nil {
			t.Errorf("with spaces, %q reads as %+v, %v; want %+v", text, again, err, spec)
		}
	})
}

func TestCommaThatMayBeInAHeaderSplitsNoList(t *testing.T) {
	for list, ambiguous := range map[string]bool{
		"a.json,b.json":                          false,
		"http://a;header=K: v,HTTPS://b":         false,
		"http://a;header=K: v;,b.json":           false,
		"http://a;header=K: v;timeout=1s,b.json": false,
		"http://a;header=K: v,b.json":            true,
		"b.json,http://a; header = K: v,w;ca=c":  true,
	} {
		if err := CheckSplit(strings.Split(list, ",")); (err != nil) != ambiguous {
			t.Errorf("%s: %v", list, err)
		}
	}
}

func TestSecondNamespaceInAListOfSourcesIsNotTakenForAFolder(t *testing.T) {
	wantError(t, CheckSplit([]string{"a.json;visible-to=finance", " legal;weight=5"}), "repeat visible-to=")
	if err := CheckSplit([]string{"a.json;visible-to=finance", "b.json;visible-to=legal;", "cards"}); err != nil {
		t.Error(err)
	}
}
