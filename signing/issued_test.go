package signing

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

func TestConcurrentIssuesAreAllListed(t *testing.T) {
	dir, out := t.TempDir(), t.TempDir()
	must(Init(dir, "acme", today))
	want := make([]Issued, 16)
	var issuing sync.WaitGroup
	for i := range want {
		issuing.Go(func() {
			label, now := fmt.Sprint(i), today.Add(time.Duration(i)*time.Second)
			path := filepath.Join(out, label)
			must(must(OpenAuthority(t.Context(), dir, nil)).IssueFile(path, Request{Namespace: "payments", Label: label, Voter: i == 3}, now))
			must(ListIssued(dir))
			want[i] = Issued{ID: must(KeyIDOfFile(path)), Namespace: "payments", Label: label, Voter: i == 3, IssuedAt: now, Expires: now.Add(defaultLife)}
		})
	}
	issuing.Wait()
	if got := must(ListIssued(dir)); !slices.Equal(got, want) {
		t.Errorf("listed %v\nwant %v", got, want)
	}
}

func TestNoCredentialIsWrittenUnlessItIsListed(t *testing.T) {
	dir := t.TempDir()
	a := must(Init(dir, "acme", today))
	if err := os.WriteFile(filepath.Join(dir, issuedFolder), nil, private); err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(dir, "payments.pem")
	_, err := a.IssueFile(path, Request{Namespace: "payments"}, today)
	wantError(t, err, "must be writable")
	if exists(path) {
		t.Error("the credential was written")
	}
}
