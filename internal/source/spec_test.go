package source

import (
	"strings"
	"testing"
)

func TestSpecsAreReadAsTyped(t *testing.T) {
	for text, want := range map[string]Spec{
		"cards/":                 {Location: "cards/"},
		`C:\my cards\a=1.json;`:  {Location: `C:\my cards\a=1.json`},
		"HTTP://[::1]:8000/?a=b": {Location: "HTTP://[::1]:8000/?a=b"},
		" a.json ; name = Fraud Scorer ;health=http://h/z?a=b;public-url=https://p\r\n": {
			Location: "a.json", Name: "Fraud Scorer", Health: "http://h/z?a=b", PublicURL: "https://p",
		},
	} {
		if got, err := ParseSpec(text); got != want || err != nil {
			t.Errorf("ParseSpec(%q) = %+v, %v", text, got, err)
		}
	}
}

func TestBadSpecsAreExplainedWithoutTheirSecrets(t *testing.T) {
	for text, want := range map[string]string{
		";name=a":                           "is empty",
		"a.json;helth=http://h?SECRET":      `unknown option "helth"`,
		"a.json;keys=keys.json":             `unknown option "keys"`,
		"a.json;name":                       "no value",
		"a.json;name=a;name=b":              "twice",
		"a.json;name=!":                     "no letter or digit",
		"a.json;health=/healthz":            "health check is not",
		"a.json;public-url=http://":         "public URL is not",
		"a.json;public-url=http://SECRET@h": "whole fleet would see",
		"ftp://u:SECRET@h":                  "not a well-formed HTTP URL",
		"http://u:SECRET/x@h":               "not a well-formed HTTP URL",
		"http://u:x;SECRET@h":               "%3B",
		"http://h?key=x;SECRET":             "%3B",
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
	f.Fuzz(func(t *testing.T, text string) {
		spec, err := ParseSpec(text)
		if err != nil {
			return
		}
		again := spec.Location
		for key, value := range map[string]string{"name": spec.Name, "health": spec.Health, "public-url": spec.PublicURL} {
			if value != "" {
				again += ";" + key + "=" + value
			}
		}
		if got, err := ParseSpec(again); got != spec || err != nil {
			t.Errorf("%q reads as %+v, %v; want %+v", again, got, err, spec)
		}
	})
}
