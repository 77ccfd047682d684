package auth_test

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/a2a-node/a2a-node/rpc/auth"
)

func TestTokensAreMadeOnceAndKeptPrivate(t *testing.T) {
	dir := t.TempDir()
	made, err := auth.LoadTokens(dir)
	must(t, err)
	again, err := auth.LoadTokens(dir)
	must(t, err)
	if again != made || len(made.API) < 26 || len(made.Read) < 26 {
		t.Errorf("made %+v, then loaded %+v", made, again)
	}
	files, err := os.ReadDir(dir)
	must(t, err)
	if len(files) != 2 {
		t.Errorf("the folder holds %v", files)
	}
	for _, file := range files {
		info, err := file.Info()
		must(t, err)
		if runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			t.Errorf("%s has the mode %v", file.Name(), info.Mode())
		}
	}
}

func TestOnlyASetgidFolderSharesItsTokensWithItsGroup(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("elsewhere a temporary folder's owner may not be able to make it setgid")
	}
	for folder, want := range map[os.FileMode]os.FileMode{0o755: 0o600, 0o770: 0o600, os.ModeSetgid | 0o777: 0o640} {
		dir := t.TempDir()
		must(t, os.Chmod(dir, folder))
		_, err := auth.LoadTokens(dir)
		must(t, err)
		for _, name := range []string{"api-token", "read-token"} {
			info, err := os.Stat(filepath.Join(dir, name))
			must(t, err)
			if info.Mode() != want {
				t.Errorf("in a folder of mode %v, %s has %v, want %v", folder, name, info.Mode(), want)
			}
		}
	}
}

func TestTokenFileIsReadHoweverItWasSaved(t *testing.T) {
	for _, content := range []string{"s3cret", "s3cret\r\n", "\ufeff s3cret\u00a0\n\n", utf16LE("s3cret\r\n")} {
		tokens, err := auth.LoadTokens(folderWith(t, content, "other"))
		if err != nil || tokens.API != "s3cret" {
			t.Errorf("%q gave %q, %v", content, tokens.API, err)
		}
	}
}

func TestBadTokenFileIsNamedButNotShown(t *testing.T) {
	for content, cause := range map[string]string{
		" \n":                           "is empty",
		"s3cret\ns3cret2\n":             "more than one word",
		"Bearer s3cret":                 "more than one word",
		"s3cret":                        "the same token",
		strings.Repeat("s3cret", 1<<10): "larger than 4 KiB",
	} {
		_, err := auth.LoadTokens(folderWith(t, content, "s3cret"))
		if err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), "api-token") || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("%.20q gave %v, want %q", content, err, cause)
		}
	}
}

func TestWrongFileForATokenIsNotToBeDeleted(t *testing.T) {
	_, err := auth.ReadToken(filepath.Join(folderWith(t, "-----BEGIN PRIVATE KEY-----", "other"), "api-token"))
	if err == nil || strings.Contains(err.Error(), "delete it") {
		t.Errorf("got %v", err)
	}
}

func folderWith(t *testing.T, apiToken, readToken string) string {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "api-token"), []byte(apiToken), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "read-token"), []byte(readToken), 0o600))
	return dir
}

// utf16LE is text as Windows PowerShell saves it.
func utf16LE(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
