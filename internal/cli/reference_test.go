package cli

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var writeReference = flag.Bool("write-reference", false, "bring docs/commands.md up to date")

const (
	referencePath   = "../../docs/commands.md"
	referenceMarker = "<!-- scripts/generate writes the rest from the commands' own help. -->\n"
)

func TestCommandReferenceIsCurrent(t *testing.T) {
	page, err := os.ReadFile(referencePath)
	if err != nil {
		t.Fatal(err)
	}
	introduction, _, _ := strings.Cut(string(page), referenceMarker)
	want := introduction + referenceMarker + reference(newRootCommand())
	if *writeReference {
		err = os.WriteFile(referencePath, []byte(want), 0o644)
	} else if string(page) != want {
		t.Error("docs/commands.md differs from the commands' help: run scripts/generate")
	}
	if err != nil {
		t.Fatal(err)
	}
}

func reference(root *cobra.Command) (text string) {
	for _, group := range append(root.Groups(), new(cobra.Group)) {
		text += "\n## " + cmp.Or(strings.TrimSuffix(group.Title, ":"), "Others") + "\n"
		for _, cmd := range root.Commands() {
			if cmd.GroupID == group.ID {
				text += describeCommand(cmd)
			}
		}
	}
	return text
}

// describeCommand leaves out a command that only groups others.
func describeCommand(cmd *cobra.Command) (text string) {
	if !cmd.HasSubCommands() || cmd.HasFlags() {
		name := strings.TrimPrefix(cmd.CommandPath(), programName+" ")
		usage := strings.TrimSuffix(cmd.UseLine(), " [flags]")
		examples := strings.ReplaceAll(strings.TrimPrefix(cmd.Example, "  "), "\n  ", "\n")
		text = fmt.Sprintf("\n### %s\n\n`%s`\n\n%s\n\n```sh\n%s\n```\n%s", name, usage, asMarkdown(cmp.Or(cmd.Long, cmd.Short+".")), examples, describeFlags(cmd))
	}
	for _, subcommand := range cmd.Commands() {
		text += describeCommand(subcommand)
	}
	return text
}

// asMarkdown escapes help, and keeps an indented paragraph as code.
func asMarkdown(help string) string {
	paragraphs := strings.Split(help, "\n\n")
	for i, paragraph := range paragraphs {
		if paragraphs[i] = strings.NewReplacer("*", `\*`, "<", `\<`).Replace(paragraph); strings.HasPrefix(paragraph, " ") {
			paragraphs[i] = "```\n" + paragraph + "\n```"
		}
	}
	return strings.Join(paragraphs, "\n\n")
}

// describeFlags only names the flags that many commands share, which the manual describes once.
func describeFlags(cmd *cobra.Command) (text string) {
	filtered, usual := new(cobra.Command), new(cobra.Command)
	registerFilters(filtered)
	new(apiOptions).register(usual)
	usual.Flags().String("fleet", "", "the `DIR` that init made")
	has := func(other *cobra.Command, f *pflag.Flag) bool {
		same := other.Flags().Lookup(f.Name)
		return same != nil && same.Usage == f.Usage
	}
	var shared []string
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		switch {
		case f.Hidden:
		case has(filtered, f):
			shared = append(shared, "the [filters](finding.md#filters)")
		case has(usual, f):
			shared = append(shared, "`--"+f.Name+"`")
		default:
			text += describeFlag(f)
		}
	})
	if len(shared) > 0 {
		text += "- Also " + strings.Join(slices.Compact(shared), ", ") + "\n"
	}
	if text == "" {
		return ""
	}
	return "\n" + text
}

func describeFlag(f *pflag.Flag) string {
	value, usage := pflag.UnquoteUsage(f)
	if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, f.DefValue) {
		usage += " (default " + f.DefValue + ")"
	}
	return fmt.Sprintf("- `%s`: %s\n", strings.TrimSpace("--"+f.Name+" "+value), asMarkdown(usage))
}
