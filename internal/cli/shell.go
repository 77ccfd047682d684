package cli

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strings"
)

// commandLine spells a call of this program for the user's shell.
func commandLine(args ...string) string {
	words := append(invocation(), args...)
	return shellJoin(words...)
}

// shellJoin spells a command so that it can be pasted into a POSIX shell.
func shellJoin(words ...string) string {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:,=@+%"
	quoted := make([]string, len(words))
	for i, word := range words {
		if word == "" || strings.Trim(word, plain) != "" {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		quoted[i] = word
	}
	return strings.Join(quoted, " ")
}

// invocation returns the words that start this program from any folder.
func invocation() []string {
	executable, err := os.Executable()
	if err != nil || isOnPath(executable) {
		return []string{programName}
	}
	if words, ok := goRunInvocation(executable); ok {
		return words
	}
	return []string{executable}
}

func isOnPath(executable string) bool {
	found, err := exec.LookPath(programName)
	if err != nil {
		return false
	}
	a, errA := os.Stat(found)
	b, errB := os.Stat(executable)
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// goRunInvocation recognises a program under "go run", whose file may be gone
// by the time that anyone pastes its path.
func goRunInvocation(executable string) ([]string, bool) {
	dir, err := os.Getwd()
	build, ok := debug.ReadBuildInfo()
	if err != nil || !ok || !strings.Contains(executable, string(filepath.Separator)+"go-build") {
		return nil, false
	}
	pkg := "." + strings.TrimPrefix(build.Path, build.Main.Path)
	if _, err := os.Stat(pkg); err != nil {
		pkg = build.Path
	}
	return []string{"go", "-C", dir, "run", pkg}, true
}
