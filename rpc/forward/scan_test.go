package forward

import (
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// subjects scans text in pieces of a size.
func subjects(text string, size int, isJSONRPC, isStream bool) (found []subject) {
	values := &scanner{to: &subjectReader{isJSONRPC: isJSONRPC, found: func(s subject) { found = append(found, s) }}}
	scan := values.scan
	if isStream {
		scan = (&eventScanner{scanner: values}).scan
	}
	for piece := range slices.Chunk([]byte(text), size) {
		scan(piece)
	}
	return found
}

func TestSubjectIsFoundInEachFormOfMessageWhereverItIsCut(t *testing.T) {
	long := strings.Repeat(`x\"}`, maxValueSize)
	for _, test := range []struct {
		text                string
		isJSONRPC, isStream bool
		want                []subject
	}{
		{`{"jsonrpc":"2.0","id":7,"method":"message\/send","params":{"message":{"parts":[{"taskId":"no"}],"taskId":"t","contextId":"c"}}}`, true, false,
			[]subject{{requestID: "7", method: "message/send", taskID: "t", contextID: "c"}}},
		{`{ "params" : { "id" : "config", "task_id" : "t" }, "id" : "a,b" }`, true, false, []subject{{requestID: `"a,b"`, id: "config", taskID: "t"}}},
		{`{"result":{"artifacts":[{"id":"no"}],"metadata":{"id":"no","text":"` + long + `"},"id":"t","status":{"message":{"taskId":"no"},"state":"working"}}}`, true, false,
			[]subject{{id: "t", state: "working"}}},
		{`{"result":{"task":{"id":"t","contextId":null,"status":{"state":"TASK_STATE_FAILED"}}}}`, true, false, []subject{{id: "t", state: "TASK_STATE_FAILED"}}},
		{`{"id":1,"error":{"code":-32603,"message":"no"}}`, true, false, []subject{{requestID: "1", errorCode: internalError}}},
		{`{"id":"t","contextId":"` + long + `"}`, false, false, []subject{{id: "t"}}},
		{`{"message":{"id":"no","contextId":"c\u00e9"}}`, false, false, []subject{{contextID: "cé"}}},
		{`[{"id":"no"}]`, false, false, []subject{{}}},
		{": {\"id\":\"no\"}\r\nevent: {\r\ndata: {\"task\":\r\ndata: {\"id\":\"t\"}}\r\n\r\ndata:{\"statusUpdate\":{\"taskId\":\"u\"}}\n\n", false, true,
			[]subject{{id: "t"}, {taskID: "u"}}},
	} {
		for _, size := range []int{1, 2, 7, len(test.text)} {
			if got := subjects(test.text, size, test.isJSONRPC, test.isStream); !slices.Equal(got, test.want) {
				t.Errorf("%.100s, in pieces of %d:\n got %+v\nwant %+v", test.text, size, got, test.want)
			}
		}
	}
}

// Any text gives the same in any pieces, and the ids of valid JSON are those that a decoder finds.
func FuzzScanner(f *testing.F) {
	f.Add(`{"a":[{"taskId":"no"}],"taskId":"t\"\\","contextId":"c"}`, uint8(3))
	f.Add("data: {\"taskId\":\"t\"}\n\n}]:,\"", uint8(0))
	f.Fuzz(func(t *testing.T, text string, size uint8) {
		for _, isStream := range []bool{false, true} {
			if whole, cut := subjects(text, len(text)+1, true, isStream), subjects(text, int(size)+1, true, isStream); !slices.Equal(whole, cut) {
				t.Fatalf("whole it gives %+v, and in pieces %+v", whole, cut)
			}
		}
		var decoded struct {
			Text string `json:"text"`
		}
		if json.Unmarshal([]byte(text), &decoded) != nil {
			decoded.Text = strings.ToValidUTF8(text, "?")
			text = "null"
		}
		id, _ := json.Marshal(decoded.Text)
		message := `{"metadata":` + text + `,"taskId":` + string(id) + `,"parts":[` + text + `]}`
		if got := subjects(message, int(size)+1, false, false); len(id) <= maxValueSize && !slices.Equal(got, []subject{{taskID: decoded.Text}}) {
			t.Fatalf("%s gives %+v", message, got)
		}
	})
}
