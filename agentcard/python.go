package agentcard

import (
	"fmt"
	"iter"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"
)

// appendPython writes v as Python's json.dumps does with sorted keys and no
// spaces, which the Python SDK took for RFC 8785 before version 1.1.4. With
// allFloats, 5 is written 5.0, as it is once protobuf has held it.
func appendPython(out []byte, v any, allFloats bool) []byte {
	switch v := v.(type) {
	case object:
		out = append(out, '{')
		for i, key := range v.keys() {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendPython(append(appendASCII(out, key), ':'), v[key], allFloats)
		}
		return append(out, '}')
	case []any:
		out = append(out, '[')
		for i, element := range v {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendPython(out, element, allFloats)
		}
		return append(out, ']')
	case string:
		return appendASCII(out, v)
	case number:
		if !allFloats && !strings.ContainsAny(string(v), ".eE") {
			return append(out, v...)
		}
		f, _ := strconv.ParseFloat(string(v), 64) // The scanner has checked its range.
		return append(out, pythonFloat(f)...)
	}
	return fmt.Append(out, v) // A boolean, since pruning leaves no null.
}

func appendASCII(out []byte, text string) []byte {
	const escaped, letters = "\"\\\b\f\n\r\t", `"\bfnrt`
	out = append(out, '"')
	for _, r := range text {
		switch i := strings.IndexRune(escaped, r); {
		case i >= 0:
			out = append(out, '\\', letters[i])
		case ' ' <= r && r <= '~':
			out = append(out, byte(r))
		default:
			for _, unit := range utf16.AppendRune(nil, r) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		}
	}
	return append(out, '"')
}

// pythonFloat is Python's repr of f.
func pythonFloat(f float64) string {
	if size := math.Abs(f); f != 0 && (size < 1e-4 || size >= 1e16) {
		return strconv.FormatFloat(f, 'e', -1, 64)
	}
	text := strconv.FormatFloat(f, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}

// blankOldDefaults makes null, and so unsigned, what the Python SDK 0.3 leaves out
// of its payload: fields at their default, and the interfaces of 1.0.
func blankOldDefaults(card object) {
	for key, value := range card {
		if key == "protocolVersion" && value == "0.3.0" || key == "preferredTransport" && value == BindingJSONRPC || key == "supportedInterfaces" {
			card[key] = nil
		}
	}
	for scheme := range declaredSchemes(card) {
		if scheme["type"] == impliedType(scheme) {
			scheme["type"] = nil
		}
	}
}

// restoreSchemeTypes undoes the part of blankOldDefaults that reading cannot.
func restoreSchemeTypes(card object) {
	for scheme := range declaredSchemes(card) {
		if scheme["type"] == nil {
			scheme["type"] = impliedType(scheme)
		}
	}
}

func declaredSchemes(card object) iter.Seq[object] {
	return func(yield func(object) bool) {
		schemes, _ := card["securitySchemes"].(object)
		for _, v := range schemes {
			if scheme, ok := v.(object); ok && !yield(scheme) {
				return
			}
		}
	}
}

// impliedType is the only "type" that goes with the other fields of a 0.3 scheme.
func impliedType(scheme object) string {
	switch {
	case scheme["in"] != nil:
		return "apiKey"
	case scheme["scheme"] != nil:
		return "http"
	case scheme["flows"] != nil:
		return "oauth2"
	case scheme["openIdConnectUrl"] != nil:
		return "openIdConnect"
	}
	return "mutualTLS"
}
