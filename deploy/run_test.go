package deploy_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/a2a-node/a2a-node/test/e2e"
)

func TestRunAcceptsWhatItIsDeployedWith(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds the binary")
	}
	binary, err := e2e.Build(t.Context(), t.TempDir())
	must(t, err)
	help := run(t, binary, "run", "--help")

	t.Run("systemd", func(t *testing.T) {
		expectFlagsForVariables(t, help, "systemd/environment")
		expectFlagsForVariables(t, help, "systemd/a2a-node.service")
	})
	t.Run("image", func(t *testing.T) { expectFlagsForVariables(t, help, "Dockerfile") })
	t.Run("kubernetes", func(t *testing.T) {
		expectFlagsForVariables(t, help, "kubernetes/agent.yaml")
		expectFlagsForVariables(t, help, "kubernetes/voters.yaml")
		for name, p := range readManifests(t).pods() {
			t.Run(name, func(t *testing.T) { expectPodPassesItsProbes(t, binary, p) })
		}
	})
}

// expectFlagsForVariables catches a misspelt variable, which run would ignore.
func expectFlagsForVariables(t *testing.T, help, file string) {
	text, err := os.ReadFile(file)
	must(t, err)
	variables := regexp.MustCompile(`A2A_NODE_(\w+)`).FindAllStringSubmatch(string(text), -1)
	if len(variables) == 0 {
		t.Errorf("%s sets no variable", file)
	}
	for _, variable := range variables {
		flag := "--" + strings.ToLower(strings.ReplaceAll(variable[1], "_", "-"))
		if !strings.Contains(help, "  "+flag+" ") {
			t.Errorf("%s sets %s, and run has no %s", file, variable[0], flag)
		}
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
	run(t, binary, "issue", "payments", "--voter", "--fleet", filepath.Join(dir, "fleet"), "--out", credential)
	agent := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, "debian/testdata/card.json")
	}))
	defer agent.Close()
	metrics := freeAddress(t)

	args, env := commandLine(t, p, map[string]string{"--credential": credential, "--join": peer.Peer, "--card": agent.URL, "--metrics": metrics})
	_, err = fleet.Start(t.Context(), e2e.Spec{Name: "pod", Namespace: "payments", Flags: args, Prefix: append([]string{"env"}, env...)})
	must(t, err)
	for _, probe := range p.probes() {
		must(t, e2e.Await(t.Context(), func() error { return get("http://" + metrics + probe.HTTPGet.Path) }))
	}
	if p.flag("card") != "" {
		must(t, e2e.Await(t.Context(), func() error { return get("http://" + peer.API + "/v1/agents/payments/fraud-scorer") }))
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

func run(t *testing.T, binary e2e.Binary, args ...string) string {
	t.Helper()
	said, err := exec.CommandContext(t.Context(), string(binary), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("a2a-node %q: %v\n%s", args, err, said)
	}
	return string(said)
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer listener.Close()
	return listener.Addr().String()
}

func get(url string) error {
	response, err := http.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", url, response.Status)
	}
	return nil
}
