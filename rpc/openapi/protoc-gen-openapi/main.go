// Protoc-gen-openapi is the plugin with which scripts/generate writes openapi.json.
// It is a plugin because compiled descriptors lack the protos' comments.
package main

import (
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"google.golang.org/protobuf/compiler/protogen"
	"google.golang.org/protobuf/reflect/protoregistry"
	"google.golang.org/protobuf/types/pluginpb"

	"github.com/a2a-node/a2a-node/rpc"
)

func main() { protogen.Options{}.Run(generate) }

func generate(plugin *protogen.Plugin) error {
	plugin.SupportedFeatures = uint64(pluginpb.CodeGeneratorResponse_FEATURE_PROTO3_OPTIONAL)
	g := &generator{document: newDocument(), origins: make(map[string]origin)}
	for _, file := range plugin.Files {
		g.check(g.files.RegisterFile(file.Desc))
	}
	special := g.specialOperations()
	for op := range rpc.Operations() {
		if op != rpc.OpProbeMetrics { // That is on another port.
			g.addOperation(op, special[op])
		}
	}
	if g.err != nil {
		return g.err
	}
	text, err := json.Marshal(g.document, json.Deterministic(true), jsontext.WithIndent("  "))
	if err != nil {
		return err
	}
	_, err = plugin.NewGeneratedFile("openapi.json", "").Write(append(text, '\n'))
	return err
}

// A generator builds the document, and collects what goes wrong on the way.
type generator struct {
	files    protoregistry.Files
	document *document
	origins  map[string]origin // by the name of a schema
	err      error
}

func (g *generator) check(err error) { g.err = errors.Join(g.err, err) }
