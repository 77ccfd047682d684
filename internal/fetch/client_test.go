package fetch

import (
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/net/http/httpguts"
	"golang.org/x/text/encoding/unicode"
)

func save(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// asSaved returns the ways in which editors and shells save text.
func asSaved(t *testing.T, text string) []string {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	check(t, err)
	forms := []string{text, utf16, "\ufeff" + text, strings.TrimSpace(text), "# A comment\n" + text}
	for _, end := range []string{"\r\n", "\r", " \n\t", "\n\n"} {
		forms = append(forms, strings.ReplaceAll(text, "\n", end))
	}
	return forms
}

func TestHeaderFileIsReadAsPeopleSaveIt(t *testing.T) {
	want := http.Header{"Authorization": {"Bearer a"}, "Cookie": {"a=b; c=d, e"}}
	for _, text := range asSaved(t, "authorization: Bearer a\nCookie:a=b; c=d, e\n") {
		if got := newClient(t, "http://localhost", Options{HeaderFile: save(t, text)}).header; !reflect.DeepEqual(got, want) {
			t.Errorf("%q reads as %v", text, got)
		}
	}
}

func TestBadHeaderFileIsExplainedWithoutItsText(t *testing.T) {
	for text, want := range map[string]string{
		"\n":                        "no header",
		"A: b\r\nSECRET":            "line 2: it is not NAME: VALUE",
		`"Authorization: SECRET"`:   "no quotes",
		"SECRET:":                   "no value",
		"A: “SECRET”":               "printable ASCII",
		"Accept-Encoding: SECRET":   "cannot be given",
		strings.Repeat("S", 100000): "over 64 KiB",
	} {
		u, _ := ParseURL("http://localhost")
		_, err := NewClient(u, Options{HeaderFile: save(t, text)})
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(strings.ToUpper(got), "SECRET") {
			t.Errorf("%.40q: got %s, want %q", text, got, want)
		}
	}
}

func TestCAFileIsReadAsPeopleSaveItAndAgainWhenItChanges(t *testing.T) {
	server := httptest.NewUnstartedServer(status(http.StatusOK))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.StartTLS()
	defer server.Close()
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	path := save(t, certificate)
	c := newClient(t, server.URL, Options{CAFile: path})
	for _, text := range asSaved(t, certificate) {
		check(t, os.WriteFile(path, []byte(text), 0o600))
		check(t, c.CheckHealth(t.Context(), DefaultTimeout))
	}
	check(t, os.WriteFile(path, []byte(certificate[:200]), 0o600))
	if err := c.CheckHealth(t.Context(), DefaultTimeout); !strings.Contains(fmt.Sprint(err), "no whole certificate") {
		t.Errorf("with half a certificate: %v", err)
	}
	c = newClient(t, server.URL, Options{})
	if advice := c.Advice(c.CheckHealth(t.Context(), DefaultTimeout)); !strings.Contains(advice, "ca=FILE") {
		t.Errorf("without the certificate, the advice is %q", advice)
	}
}

func TestErrorsRepeatNothingThatAServerEchoes(t *testing.T) {
	elsewhere := httptest.NewServer(status(http.StatusOK))
	defer elsewhere.Close()
	for _, answer := range []string{
		"%s\r\n\r\n",
		"HTTP/1.1 200 OK\r\n%s\r\n\r\n",
		"HTTP/1.1 401 %s\r\nContent-Length: 0\r\n\r\n",
		"HTTP/1.1 302 Found\r\nLocation: http://[%s\r\nContent-Length: 0\r\n\r\n",
		"HTTP/1.1 302 Found\r\nLocation: " + elsewhere.URL + "/%s\r\nContent-Length: 0\r\n\r\n",
	} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				fmt.Fprintf(conn, answer, req.Header.Get("X-Key"))
				conn.Close()
			}
		}))
		defer server.Close()
		err := newClient(t, server.URL, Options{Header: http.Header{"X-Key": {"SECRET"}}}).CheckHealth(t.Context(), DefaultTimeout)
		if err == nil || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("%q: %v", answer, err)
		}
	}
}

func TestHostHeaderNamesTheVirtualHost(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if req.Host != "scorer.example" {
			w.WriteHeader(http.StatusMisdirectedRequest)
		}
	}))
	defer server.Close()
	check(t, newClient(t, server.URL, Options{HeaderFile: save(t, "host: scorer.example")}).CheckHealth(t.Context(), DefaultTimeout))
}

func FuzzParseHeaders(f *testing.F) {
	f.Add("# token\r\nAuthorization: Bearer a\rX-A:b\n")
	f.Fuzz(func(t *testing.T, text string) {
		header, _ := parseHeaders(text)
		for name, values := range header {
			if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(strings.Join(values, "")) {
				t.Errorf("%q: %q cannot be sent", name, values)
			}
		}
	})
}
