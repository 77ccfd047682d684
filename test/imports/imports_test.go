// Package imports_test checks which of this module's packages import which.
package imports_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/a2a-node/a2a-node/"

// A rule lists all that some packages may import of this module, outside their tests.
// Both are patterns with spaces between them, in which "a/..." is a and all below it.
type rule struct{ packages, mayImport string }

const (
	model = "proto/... agentcard/... signing audience record/... "
	// small is the packages that import nothing of this module.
	small = "internal/atomicfile internal/chanlisten internal/fault internal/lasterror internal/parallel " +
		"internal/recent internal/sdkclient internal/sleep internal/tokenproof internal/wake "
	testOnly = "test/... internal/testkit/... signing/internal/signtest "
	// wiring is the packages that put the others together.
	wiring = "cmd/... internal/cli internal/demo internal/node "
)

// A package follows the first rule that names it.
var rules = []rule{
	{testOnly, "..."},
	{small + "agentcard/internal/...", ""},
	{"agentcard/secret", "agentcard/internal/..."},
	{"agentcard", "agentcard/..."},
	{"proto/...", "proto/..."},
	{"signing signing/internal/...", "agentcard/... signing/internal/... internal/recent"},
	{"signing/ca signing/intermediate signing/jws", "agentcard/... signing signing/internal/..."},
	{"audience", "proto/... signing " + small},
	{"record/... audience/exchange", model + small},

	{"embedding/internal/...", "embedding/internal/..."},
	{"embedding embedding/hub", small + "embedding/internal/..."},

	{"cardstore/boltstore cardstore/fulltext cardstore/segment cardstore/watch", small},
	{"cardstore/relevance", "cardstore/fulltext"},
	{"cardstore/policy cardstore/presence", model + small},
	{"cardstore/replica", model + small + "cardstore/presence"},
	{"cardstore/catalog", model + small + "cardstore/fulltext cardstore/policy cardstore/presence cardstore/relevance cardstore/replica cardstore/segment"},
	{"cardstore/vectors", small + "agentcard embedding cardstore/boltstore cardstore/relevance cardstore/watch"},
	{"cardstore", model + small + "cardstore/..."},

	{"gossip/survey gossip/topology", model},
	{"gossip/core", model + "gossip/survey gossip/topology"},
	{"gossip/transport", model + small},
	{"gossip/swim", model + small + "gossip/transport"},
	{"gossip", model + small + "gossip/..."},
	{"enrol/...", model + small + "enrol/... gossip/transport signing/intermediate"},
	{"partner", model + small + "cardstore gossip/transport"},
	{"ledger/...", model + small + "ledger/..."},
	{"internal/explain internal/publisher internal/rollout", model + small + "cardstore cardstore/catalog"},

	{"rpc/apierror rpc/apijson rpc/auth rpc/limit", "proto/... agentcard/... rpc/apierror " + small},
	{"rpc/agentcall", "record rpc " + small},
	{"rpc/mcptools", "proto/... agentcard/... rpc/agentcall rpc/apierror " + small},
	{"rpc/...", model + small + "rpc/... cardstore cardstore/catalog internal/explain internal/rollout ledger/history"},

	{"client", "proto/... agentcard/... signing/jws internal/recent internal/sdkclient internal/tokenproof"},
	{"examples/...", "client proto/a2anode/v1 examples/..."},

	{"internal/fetch internal/source", small + "agentcard/... signing signing/jws internal/fetch record"},
	{"internal/preflight", "proto/... agentcard/... client internal/fetch"},
	{"internal/fleetfolder internal/policy", model + "signing/ca"},
	{"internal/metrics", model + small + "cardstore cardstore/catalog enrol gossip/transport ledger"},
	{"internal/wan", "gossip/transport"},
	{"internal/web", ""},
	{wiring, "..."},
}

func TestEachPackageImportsOnlyWhatItsRuleAllows(t *testing.T) {
	files := sourceFiles(t)
	if !slices.Contains(files["cmd/a2a-node/main.go"], "internal/cli") {
		t.Fatal("the module's source was not read")
	}
	for file, imports := range files {
		pkg := path.Dir(file)
		i := slices.IndexFunc(rules, func(r rule) bool { return matches(r.packages, pkg) })
		if i < 0 {
			t.Errorf("%s has no rule; add one", pkg)
			continue
		}
		for _, imported := range imports {
			if !matches(rules[i].mayImport, imported) || matches(testOnly, imported) && !matches(testOnly, pkg) {
				t.Errorf("%s may not import %s", file, imported)
			}
		}
	}
}

func matches(patterns, pkg string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(pattern string) bool {
		prefix, isTree := strings.CutSuffix(pattern, "...")
		return pattern == pkg || isTree && strings.HasPrefix(pkg+"/", prefix)
	})
}

// sourceFiles returns what each Go file that is not a test imports of this module.
// Unlike "go list", it sees the files of every platform, and "go test" notices
// when one of them changes.
func sourceFiles(t *testing.T) map[string][]string {
	root, files := os.DirFS("../.."), map[string][]string{}
	err := fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name() == "node_modules" || strings.HasPrefix(entry.Name(), ".")):
			return fs.SkipDir
		case path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		files[name], err = importsOf(root, name)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func importsOf(root fs.FS, name string) (imports []string, err error) {
	text, err := fs.ReadFile(root, name)
	if err != nil {
		return nil, err
	}
	file, err := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
	if err != nil {
		return nil, err
	}
	for _, spec := range file.Imports {
		if pkg, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module); ours {
			imports = append(imports, pkg)
		}
	}
	return imports, nil
}
