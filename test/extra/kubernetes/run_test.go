package kubernetes_test

import (
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/test/e2e"
)

func TestANodeWithEachPodsArgumentsPassesItsProbes(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the binary")
	}
	binary, err := e2e.UnderTest(t.Context(), repository, t.TempDir())
	must(t, err)
	for name, p := range readManifests(t).pods() {
		t.Run(name, func(t *testing.T) { expectPodPassesItsProbes(t, binary, p) })
	}
}

// expectPodPassesItsProbes runs the node with the pod's arguments and variables.
// Only its files and addresses are swapped, for ones that the test makes.
func expectPodPassesItsProbes(t *testing.T, binary e2e.Binary, p pod) {
	dir := t.TempDir()
	fleet, err := e2e.NewFleet(t.Context(), binary, dir, "acme")
	must(t, err)
	defer fleet.Close()
	peer, err := fleet.Start(t.Context(), e2e.Spec{Name: "peer", Namespace: "support"})
	must(t, err)
	credential := filepath.Join(dir, "pod.pem")
	_, err = binary.Run(t.Context(), "issue", "payments", "--voter", "--fleet", filepath.Join(dir, "fleet"), "--out", credential)
	must(t, err)
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, repository+"/deploy/debian/testdata/card.json")
	}))
	defer agent.Close()
	metrics, err := e2e.FreeAddress()
	must(t, err)

	args, env := commandLine(t, p, map[string]string{"--credential": credential, "--join": peer.Peer, "--card": agent.URL, "--metrics": metrics})
	_, err = fleet.Start(t.Context(), e2e.Spec{Name: "pod", Namespace: "payments", Flags: args, Prefix: append([]string{"env"}, env...)})
	must(t, err)
	for _, probe := range p.probes() {
		must(t, e2e.Await(t.Context(), func() error { return e2e.Probe(t.Context(), "http://"+metrics+probe.HTTPGet.Path) }))
	}
	if p.flag("card") != "" {
		must(t, e2e.Await(t.Context(), func() error { return e2e.Probe(t.Context(), "http://"+peer.API+"/v1/agents/payments/fraud-scorer") }))
	}
}

// commandLine expands the node's flags as the kubelet does, then swaps some values.
func commandLine(t *testing.T, p pod, swaps map[string]string) (flags, env []string) {
	var references []string
	for _, variable := range p.node.Env {
		if variable.ValueFrom != nil {
			variable.Value = "from-the-pod"
		}
		env = append(env, variable.Name+"="+variable.Value)
		references = append(references, "$("+variable.Name+")", variable.Value)
	}
	if len(p.node.Command) > 0 || p.node.Args[0] != "run" {
		t.Fatalf("the container does not start run: %q %q", p.node.Command, p.node.Args)
	}
	for _, arg := range p.node.Args[1:] {
		if arg = strings.NewReplacer(references...).Replace(arg); strings.Contains(arg, "$(") {
			t.Fatalf("%s names a variable that is not set", arg)
		}
		if name, _, _ := strings.Cut(arg, "="); swaps[name] != "" {
			arg = name + "=" + swaps[name]
		}
		flags = append(flags, arg)
	}
	return flags, env
}
