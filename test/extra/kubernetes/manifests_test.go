// Package kubernetes_test checks the manifests against the Kubernetes API, each
// other and the real command.
package kubernetes_test

import (
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/json"
	"sigs.k8s.io/yaml"
)

const (
	repository = "../../.."
	peerPort   = 7420
	dataDir    = "/var/lib/a2a-node" // as in the Dockerfile
)

type manifests struct {
	agent    appsv1.Deployment
	voters   appsv1.StatefulSet
	budget   policyv1.PodDisruptionBudget
	services map[string]corev1.Service
}

func readManifests(t *testing.T) manifests {
	t.Helper()
	m := manifests{services: map[string]corev1.Service{}}
	files, err := filepath.Glob(repository + "/deploy/kubernetes/*.yaml")
	must(t, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		for document := range strings.SplitSeq(string(text), "\n---\n") {
			var kind metav1.TypeMeta
			must(t, yaml.Unmarshal([]byte(document), &kind))
			switch kind.GroupVersionKind() {
			case appsv1.SchemeGroupVersion.WithKind("Deployment"):
				m.agent = decode[appsv1.Deployment](t, document)
			case appsv1.SchemeGroupVersion.WithKind("StatefulSet"):
				m.voters = decode[appsv1.StatefulSet](t, document)
			case policyv1.SchemeGroupVersion.WithKind("PodDisruptionBudget"):
				m.budget = decode[policyv1.PodDisruptionBudget](t, document)
			case corev1.SchemeGroupVersion.WithKind("Service"):
				service := decode[corev1.Service](t, document)
				m.services[service.Name] = service
			default:
				t.Fatalf("%s holds an unknown kind: %+v", file, kind)
			}
		}
	}
	return m
}

// decode refuses what the API server's strict validation does: a field that is
// unknown, repeated or in the wrong case.
func decode[T any](t *testing.T, document string) (object T) {
	t.Helper()
	text, err := yaml.YAMLToJSONStrict([]byte(document))
	must(t, err)
	faults, err := json.UnmarshalStrict(text, &object)
	if err != nil || len(faults) > 0 {
		t.Fatalf("cannot decode a %T: %v %v", object, err, faults)
	}
	return object
}

// A pod is a template, and the container in it that runs the node.
type pod struct {
	corev1.PodTemplateSpec
	node corev1.Container
}

func (m manifests) pods() map[string]pod {
	agent, voter := m.agent.Spec.Template, m.voters.Spec.Template
	return map[string]pod{
		m.agent.Name:  {agent, agent.Spec.InitContainers[0]},
		m.voters.Name: {voter, voter.Spec.Containers[0]},
	}
}

func (p pod) containers() []corev1.Container {
	return slices.Concat(p.Spec.InitContainers, p.Spec.Containers)
}

// flag returns the value that the node is given for a flag.
func (p pod) flag(name string) string {
	for _, arg := range p.node.Args {
		if value, ok := strings.CutPrefix(arg, "--"+name+"="); ok {
			return value
		}
	}
	return ""
}

// port returns the number of a port that one of the containers declares, or 0.
func port(want intstr.IntOrString, containers ...corev1.Container) int {
	for _, c := range containers {
		for _, p := range c.Ports {
			if want == intstr.FromString(p.Name) || want == intstr.FromInt32(p.ContainerPort) {
				return int(p.ContainerPort)
			}
		}
	}
	return 0
}

func mountAt(c corev1.Container, dir string) corev1.VolumeMount {
	for _, mount := range c.VolumeMounts {
		if mount.MountPath == dir {
			return mount
		}
	}
	return corev1.VolumeMount{}
}

func selects(selector map[string]string, p pod) bool {
	return len(selector) > 0 && labels.SelectorFromSet(selector).Matches(labels.Set(p.Labels))
}

func TestNodesJoinThroughAHeadlessServiceThatListsThemBeforeTheyAreReady(t *testing.T) {
	m := readManifests(t)
	for name, p := range m.pods() {
		join := m.services[p.flag("join")].Spec
		if join.ClusterIP != corev1.ClusterIPNone || !join.PublishNotReadyAddresses || !selects(join.Selector, p) {
			t.Fatalf("%s joins through %q, which is %+v", name, p.flag("join"), join)
		}
		if got := port(join.Ports[0].TargetPort, p.node); got != peerPort {
			t.Errorf("the Service leads to port %d of %s", got, name)
		}
	}
}

func TestProbesAskTheMetricsPort(t *testing.T) {
	for name, p := range readManifests(t).pods() {
		for _, probe := range p.probes() {
			if got := ":" + strconv.Itoa(port(probe.HTTPGet.Port, p.node)); got != p.flag("metrics") {
				t.Errorf("%s is probed on %s, and has --metrics=%s", name, got, p.flag("metrics"))
			}
		}
	}
}

func (p pod) probes() []*corev1.Probe {
	return []*corev1.Probe{p.node.StartupProbe, p.node.ReadinessProbe, p.node.LivenessProbe}
}

func TestTheCredentialIsASecretThatOnlyTheNodeReads(t *testing.T) {
	for name, p := range readManifests(t).pods() {
		mount := mountAt(p.node, p.flag("credential"))
		if mount.Name == "" {
			mount = mountAt(p.node, path.Dir(p.flag("credential")))
		}
		i := slices.IndexFunc(p.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == mount.Name })
		if i < 0 || p.Spec.Volumes[i].Secret == nil {
			t.Fatalf("the credential of %s is not a Secret: %+v", name, mount)
		}
		// The files belong to root, so the node reads them as their group.
		if mode := *p.Spec.Volumes[i].Secret.DefaultMode; mode != 0o440 || p.Spec.SecurityContext.FSGroup == nil {
			t.Errorf("the credential of %s has the mode %o, and needs 440 and an fsGroup", name, mode)
		}
		for _, c := range p.containers() {
			if c.Name != p.node.Name && slices.ContainsFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return m.Name == mount.Name }) {
				t.Errorf("%s mounts the credential", c.Name)
			}
		}
	}
}

// The kubelet updates no mount of a part of a Secret.
func TestTheSidecarsCredentialRotatesWithNoRestart(t *testing.T) {
	m := readManifests(t)
	p := m.pods()[m.agent.Name]
	if mount := mountAt(p.node, path.Dir(p.flag("credential"))); mount.Name == "" || mount.SubPath+mount.SubPathExpr != "" {
		t.Errorf("the credential is not a whole Secret: %+v", mount)
	}
}

func TestAVoterSeesNoOtherVotersKey(t *testing.T) {
	m := readManifests(t)
	p := m.pods()[m.voters.Name]
	for _, mount := range p.node.VolumeMounts {
		if mount.MountPath != dataDir && (mount.MountPath != p.flag("credential") || mount.SubPathExpr != "$(POD_NAME).pem") {
			t.Errorf("a voter mounts %+v", mount)
		}
	}
	if !slices.ContainsFunc(p.node.Env, func(v corev1.EnvVar) bool {
		return v.Name == "POD_NAME" && v.ValueFrom.FieldRef.FieldPath == "metadata.name"
	}) {
		t.Error("POD_NAME is not the pod's name")
	}
}

func TestEveryContainerIsRestrictedAndLimited(t *testing.T) {
	for name, p := range readManifests(t).pods() {
		if s := p.Spec.SecurityContext; !*s.RunAsNonRoot || *s.RunAsUser == 0 || s.SeccompProfile.Type != corev1.SeccompProfileTypeRuntimeDefault {
			t.Errorf("%s has %v", name, s)
		}
		for _, c := range p.containers() {
			s := c.SecurityContext
			if *s.AllowPrivilegeEscalation || !*s.ReadOnlyRootFilesystem || !slices.Contains(s.Capabilities.Drop, "ALL") {
				t.Errorf("%s of %s has %v", c.Name, name, s)
			}
			if r := c.Resources; r.Requests.Memory().IsZero() || r.Limits.Memory().Cmp(*r.Requests.Memory()) < 0 {
				t.Errorf("%s of %s has %v", c.Name, name, r)
			}
		}
	}
}

func TestTheSidecarPublishesItsAgentAndKeepsItsToken(t *testing.T) {
	m := readManifests(t)
	p := m.pods()[m.agent.Name]
	agent, service := p.Spec.Containers[0], m.services[m.agent.Name]
	if policy := p.node.RestartPolicy; policy == nil || *policy != corev1.ContainerRestartPolicyAlways {
		t.Error("the node is no native sidecar, so the agent would never start")
	}
	if !selects(m.agent.Spec.Selector.MatchLabels, p) || !selects(service.Spec.Selector, p) {
		t.Errorf("the Deployment or its Service does not select %v", p.Labels)
	}
	served := service.Spec.Ports[0]
	if want := "http://127.0.0.1:" + strconv.Itoa(port(served.TargetPort, agent)); p.flag("card") != want {
		t.Errorf("--card is %s, want %s", p.flag("card"), want)
	}
	if want := "http://" + service.Name + ".$(POD_NAMESPACE).svc:" + strconv.Itoa(int(served.Port)); p.flag("public-url") != want {
		t.Errorf("--public-url is %s, want %s", p.flag("public-url"), want)
	}
	own := mountAt(p.node, dataDir)
	if len(agent.VolumeMounts) > 0 || own.ReadOnly || !slices.ContainsFunc(p.Spec.Volumes, func(v corev1.Volume) bool { return v.Name == own.Name }) {
		t.Errorf("the node mounts %+v, and the agent %+v", own, agent.VolumeMounts)
	}
}

func TestVotersKeepTheirDataAndTheirQuorum(t *testing.T) {
	m := readManifests(t)
	p, voters := m.pods()[m.voters.Name], m.voters.Spec
	if !slices.Contains(p.node.Args, "--voter") || voters.ServiceName != p.flag("join") || !selects(voters.Selector.MatchLabels, p) {
		t.Errorf("the StatefulSet does not run voters under the Service: %v", voters)
	}
	if mount := mountAt(p.node, dataDir); mount.Name != voters.VolumeClaimTemplates[0].Name {
		t.Errorf("the data folder is on %q, which is not a claim", mount.Name)
	}
	if budget := m.budget.Spec; !selects(budget.Selector.MatchLabels, p) || 2*budget.MaxUnavailable.IntVal >= *voters.Replicas {
		t.Errorf("the budget %v does not keep a quorum of %d voters", budget, *voters.Replicas)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
