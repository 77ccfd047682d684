package main

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"strings"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/a2a-node/a2a-node/rpc"
	"github.com/a2a-node/a2a-node/rpc/auth"
)

// An exchange is what an operation takes and gives. What is not set follows from its gRPC method.
type exchange struct {
	// like is an operation whose gRPC method stands in for this one's.
	like            *rpc.Operation
	id, description string
	request, answer content
	// others are the answers besides 200, by status.
	others map[string]response
}

var security = map[auth.Right][]requirement{
	auth.Probe: {},
	auth.Read:  {{}, {"readToken": {}}, {"apiToken": {}}},
	auth.Write: {{"apiToken": {}}},
}

// anyMethod stands for an operation that takes every method. These are the ones that A2A uses.
var anyMethod = []string{http.MethodGet, http.MethodPost, http.MethodDelete}

func (g *generator) addOperation(op *rpc.Operation, e exchange) {
	if len(op.Paths) == 0 {
		return
	}
	if method := cmp.Or(e.like, op).GRPC; method != "" {
		g.complete(&e, op, g.descriptor(strings.ReplaceAll(method[1:], "/", ".")).(protoreflect.MethodDescriptor))
	}
	if e.id == "" {
		g.check(fmt.Errorf("%s has no gRPC method to describe it: add it to specialOperations", op.Paths[0]))
	}
	methods := []string{op.Method}
	if op.Method == "" {
		methods = anyMethod
	}
	id, count := e.id, 1
	for _, pattern := range op.Paths {
		for _, method := range methods {
			g.addRoute(method, pattern, id, op, e)
			count++
			id = fmt.Sprint(e.id, count)
		}
	}
}

// complete fills in what an exchange leaves to a gRPC method.
func (g *generator) complete(e *exchange, op *rpc.Operation, method protoreflect.MethodDescriptor) {
	e.id = cmp.Or(e.id, string(method.Name()))
	e.description = cmp.Or(e.description, comment(method))
	if e.request == nil && op.Method == http.MethodPost && len(op.Parameters) == 0 {
		e.request = asJSON(g.message(method.Input(), inProtoJSON))
	}
	if e.answer == nil {
		e.answer = asJSON(g.message(method.Output(), inAnswer))
	}
}

var (
	// toTemplate turns a pattern of http.ServeMux into a path of OpenAPI.
	toTemplate    = strings.NewReplacer("{$}", "", "...}", "}")
	pathParameter = regexp.MustCompile(`\{(\w+)\}`)
)

func (g *generator) addRoute(method, pattern, id string, op *rpc.Operation, e exchange) {
	path := toTemplate.Replace(pattern)
	o := operation{ID: id, Description: e.description, Security: security[op.Right], Responses: map[string]response{
		"default": {"The request was refused, or failed.", asJSON(reference("ErrorResponse"))},
	}}
	for _, match := range pathParameter.FindAllStringSubmatch(path, -1) {
		o.Parameters = append(o.Parameters, parameter{Name: match[1], In: "path", Required: true, Schema: text("")})
	}
	for _, p := range op.Parameters {
		o.Parameters = append(o.Parameters, g.queryParameter(p))
	}
	if e.request != nil && method == http.MethodPost {
		o.RequestBody = &requestBody{Required: true, Content: e.request}
	}
	if len(e.answer) > 0 {
		o.Responses["200"] = response{"The answer.", e.answer}
	}
	maps.Copy(o.Responses, e.others)
	if g.document.Paths[path] == nil {
		g.document.Paths[path] = make(map[string]operation)
	}
	g.document.Paths[path][strings.ToLower(method)] = o
}

func (g *generator) queryParameter(p rpc.Parameter) parameter {
	s := g.field(g.descriptor("a2anode.v1."+p.Field).(protoreflect.FieldDescriptor), inQuery)
	description := s.Description
	s.Description = ""
	return parameter{Name: p.Name, In: "query", Description: description, Schema: s}
}
