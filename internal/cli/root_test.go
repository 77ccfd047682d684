package cli

import (
	"strings"
	"testing"
)

func TestEveryCommandShowsAnExampleOfItself(t *testing.T) {
	for _, cmd := range newRootCommand().Commands() {
		var help strings.Builder
		status := Main([]string{cmd.Name(), "--help"}, nil, &help, &help)
		_, examples, _ := strings.Cut(help.String(), "Examples:")
		if status != exitSuccess || !strings.Contains(examples, cmd.CommandPath()) {
			t.Errorf("%s --help exits %d, and prints:\n%s", cmd.Name(), status, &help)
		}
	}
}
