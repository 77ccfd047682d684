package kubernetes_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// agentPod is a restricted pod of namespace payments. Its annotations come in pairs, without "a2a-node/".
func agentPod(name string, annotations ...string) corev1.Pod {
	pod := corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: "payments"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{restrictedContainer("agent")}},
	}
	pod.Spec.Containers[0].Ports = []corev1.ContainerPort{{ContainerPort: 8000}}
	for pair := range slices.Chunk(annotations, 2) {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "a2a-node/"+pair[0], pair[1])
	}
	return pod
}

func restrictedContainer(name string) corev1.Container {
	return corev1.Container{Name: name, Image: "registry.example/" + name + ":1", SecurityContext: &corev1.SecurityContext{
		RunAsNonRoot: new(true), AllowPrivilegeEscalation: new(false),
		Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}}
}

func annotated(annotations ...string) corev1.Pod {
	return agentPod("agent", append([]string{"inject", "true"}, annotations...)...)
}

func with(pod corev1.Pod, change func(*corev1.PodSpec)) corev1.Pod {
	change(&pod.Spec)
	return pod
}

// admit takes an object through admission, and stores nothing.
func admit[T any](t *testing.T, object T) result {
	return kubectl(t, encode(t, object), "create", "--dry-run=server", "--validate=false", "-o", "json", "-f", "-")
}

func admitted(t *testing.T, pod corev1.Pod) corev1.Pod {
	t.Helper()
	return decode[corev1.Pod](t, admit(t, pod).must(t))
}

func sleepOf(c corev1.Container) int64 {
	if c.Lifecycle == nil || c.Lifecycle.PreStop == nil || c.Lifecycle.PreStop.Sleep == nil {
		return 0
	}
	return c.Lifecycle.PreStop.Sleep.Seconds
}

func TestOneAnnotationAddsASidecarThatCannotHoldItsAgentBack(t *testing.T) {
	installed(t)
	pod := admitted(t, with(annotated(), func(s *corev1.PodSpec) { s.InitContainers = []corev1.Container{restrictedContainer("migrate")} }))
	if len(pod.Spec.InitContainers) != 2 || pod.Labels["a2a-node/member"] != "true" {
		t.Fatalf("got %s", encode(t, pod))
	}
	node := pod.Spec.InitContainers[1]
	if node.RestartPolicy == nil || *node.RestartPolicy != corev1.ContainerRestartPolicyAlways {
		t.Error("the node is no native sidecar, so the agent would never start")
	}
	if node.StartupProbe != nil || node.ReadinessProbe != nil || node.LivenessProbe != nil {
		t.Error("the sidecar has a probe, whose failure would count against the agent")
	}
	for _, c := range []corev1.Container{pod.Spec.InitContainers[0], pod.Spec.Containers[0]} {
		if strings.Contains(encode(t, c.VolumeMounts), "a2a-node") {
			t.Errorf("%s mounts the sidecar's token or key: %v", c.Name, c.VolumeMounts)
		}
	}
	if slices.ContainsFunc(pod.Spec.Volumes, func(v corev1.Volume) bool { return v.Secret != nil }) {
		t.Errorf("the pod needs a Secret: %v", pod.Spec.Volumes)
	}
}

func TestAPodThatHasItsSidecarIsLeftAsItIs(t *testing.T) {
	installed(t)
	once := admitted(t, annotated())
	if twice := admitted(t, once); !reflect.DeepEqual(once.Spec, twice.Spec) {
		t.Errorf("once: %s\ntwice: %s", encode(t, once.Spec), encode(t, twice.Spec))
	}
}

func TestAPodThatDoesNotAskIsNeitherChangedNorRefused(t *testing.T) {
	installed(t)
	other := with(agentPod("other"), func(s *corev1.PodSpec) { s.Containers[0].Ports[0].ContainerPort = 7420 })
	other.Namespace, other.Annotations = "default", map[string]string{"team": "x"}
	for _, pod := range []corev1.Pod{agentPod("plain"), other, agentPod("off", "inject", "false", "weight", "heavy")} {
		if got := admitted(t, pod); len(got.Spec.InitContainers)+len(got.Labels) > 0 || got.Spec.Containers[0].Lifecycle != nil {
			t.Errorf("got %s", encode(t, got))
		}
	}
}

func TestAnnotationsSetTheSidecarsFlags(t *testing.T) {
	installed(t)
	const card, url = "--card=http://127.0.0.1:8000", "--public-url=http://$(POD_IP):8000"
	twoPorts := func(s *corev1.PodSpec) {
		s.Containers = append(s.Containers, restrictedContainer("second"))
		s.Containers[1].Ports = []corev1.ContainerPort{{Name: "a2a", ContainerPort: 9000}}
	}
	for _, c := range []struct {
		pod  corev1.Pod
		want string
	}{
		{annotated(), card + " " + url},
		{with(annotated(), twoPorts), strings.ReplaceAll(card+" "+url, "8000", "9000")},
		{annotated("port", "81", "card", "/a2a/card.json"), "--card=http://127.0.0.1:81/a2a/card.json --public-url=http://$(POD_IP):81"},
		{annotated("visible-to", "finance, legal", "public-url", "none"), card + ";visible-to=finance;visible-to=legal"},
		{annotated("public-url", "https://$(POD_NAME).eu.acme.example/x", "weight", "0"), card + " --public-url=https://$(POD_NAME).eu.acme.example/x --weight=0"},
		{annotated("public-url", "http://192.0.2.255:8080"), card + " --public-url=http://192.0.2.255:8080"},
		{annotated("public-url", "none", "flags", " --prefer-region=us\n\t--log-level=debug\r\n"), card + " --prefer-region=us --log-level=debug"},
		{with(annotated("card", "none"), func(s *corev1.PodSpec) { s.Containers[0].Ports = nil }), ""},
	} {
		node := nodeOf(t, admitted(t, c.pod).Spec)
		own := node.Args[1+slices.IndexFunc(node.Args, func(arg string) bool { return strings.HasPrefix(arg, "--enroll=") }):]
		port := node.Env[slices.IndexFunc(node.Env, func(v corev1.EnvVar) bool { return v.Name == "AGENT_PORT" })].Value
		if got := strings.ReplaceAll(strings.Join(own, " "), "$(AGENT_PORT)", port); got != c.want {
			t.Errorf("%v gives %q, want %q", c.pod.Annotations, got, c.want)
		}
	}
}

func TestOnlyASidecarWithAModelAsksForItsMemory(t *testing.T) {
	installed(t)
	plain, model := nodeOf(t, admitted(t, annotated()).Spec), nodeOf(t, admitted(t, annotated("flags", "--model=default")).Spec)
	if plain.Resources.Requests.Memory().Value() > 32<<20 || model.Resources.Requests.Memory().Value() < 128<<20 {
		t.Errorf("without: %v\nwith: %v", plain.Resources, model.Resources)
	}
}

func TestEveryContainerOutlastsTheDrainAndKeepsItsGracePeriod(t *testing.T) {
	installed(t)
	hooks := []*corev1.Lifecycle{
		nil,
		{PostStart: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 1}}},
		{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 5}}},
		{PreStop: &corev1.LifecycleHandler{Sleep: &corev1.SleepAction{Seconds: 50}}},
		{PreStop: &corev1.LifecycleHandler{Exec: &corev1.ExecAction{Command: []string{"flush"}}}},
	}
	r := admit(t, with(annotated("drain-seconds", "40", "port", "80"), func(s *corev1.PodSpec) {
		s.Containers, s.TerminationGracePeriodSeconds = nil, new(int64(60))
		for i, hook := range hooks {
			s.Containers = append(s.Containers, restrictedContainer(fmt.Sprint("c", i)))
			s.Containers[i].Lifecycle = hook
		}
	}))
	spec := decode[corev1.Pod](t, r.must(t)).Spec
	for i, want := range []int64{40, 40, 40, 50, 0} {
		if c := spec.Containers[i]; c.Name != fmt.Sprint("c", i) || sleepOf(c) != want {
			t.Errorf("container %d is %s, and sleeps %d s, want %d", i, c.Name, sleepOf(c), want)
		}
	}
	if spec.Containers[1].Lifecycle.PostStart == nil || !reflect.DeepEqual(spec.Containers[4].Lifecycle, hooks[4]) {
		t.Errorf("a hook was lost: %s", encode(t, spec.Containers))
	}
	if hook := nodeOf(t, spec).Lifecycle.PreStop.Exec.Command; hook[len(hook)-1] != "40s" || *spec.TerminationGracePeriodSeconds != 100 {
		t.Errorf("the hook is %q, and the grace period %d s", hook, *spec.TerminationGracePeriodSeconds)
	}
	if !strings.Contains(r.stderr, "keep the agent serving for 40 s") {
		t.Errorf("the hook that cannot sleep got no warning: %q", r.stderr)
	}

	caller := admitted(t, annotated("card", "none")).Spec
	if caller.Containers[0].Lifecycle != nil || nodeOf(t, caller).Lifecycle != nil || *caller.TerminationGracePeriodSeconds != 30 {
		t.Errorf("a pod with nothing to drain waits: %s", encode(t, caller))
	}
}

func TestTheSidecarRunsAsThePodsUserUnlessThatIsRoot(t *testing.T) {
	installed(t)
	for user, want := range map[int64]*int64{1000680000: nil, 0: new(int64(65532))} {
		pod := with(annotated(), func(s *corev1.PodSpec) { s.SecurityContext = &corev1.PodSecurityContext{RunAsUser: &user} })
		pod.Namespace = "privileged"
		if got := nodeOf(t, admitted(t, pod).Spec).SecurityContext; !reflect.DeepEqual(got.RunAsUser, want) {
			t.Errorf("beside user %d the sidecar has %v", user, got)
		}
	}
}

func TestABadAnnotationIsRefusedWithWhatToWrite(t *testing.T) {
	installed(t)
	stranger, onHost := annotated(), with(annotated(), func(s *corev1.PodSpec) { s.HostNetwork = true })
	stranger.Namespace, onHost.Namespace = "default", "privileged"
	for words, pods := range map[string][]corev1.Pod{
		`a2a-node/inject must be "true" or "false"`: {agentPod("a", "inject", "yes"), agentPod("a", "port", "80")},
		"a2a-node/wieght is unknown":                {annotated("wieght", "5")},
		"a2a-node/port must be a number":            {annotated("port", "http"), annotated("port", "65536"), annotated("port", "80\n")},
		"no container declares a port":              {with(annotated(), func(s *corev1.PodSpec) { s.Containers[0].Ports = nil })},
		"the sidecar needs the ports 7420 to 7422":  {annotated("port", "7421"), with(annotated("port", "80"), func(s *corev1.PodSpec) { s.Containers[0].Ports[0].ContainerPort = 7422 })},
		"a2a-node/card must be a path":              {annotated("card", "card.json"), annotated("card", "/a;jwks=/x")},
		"a2a-node/public-url must be":               {annotated("public-url", "acme.example"), annotated("public-url", "http://$(HOST)"), annotated("public-url", "http://a:99999")},
		"with no query":                             {annotated("public-url", "https://acme.example/?key=1"), annotated("public-url", "http://0.0.0.0:80"), annotated("public-url", "http://999.1.1.1")},
		"a2a-node/visible-to must be":               {annotated("visible-to", ""), annotated("visible-to", "Finance"), annotated("visible-to", "a;weight=1")},
		"a2a-node/weight must be":                   {annotated("weight", "10001"), annotated("weight", "-1")},
		"a2a-node/drain-seconds must be":            {annotated("drain-seconds", "10s"), annotated("drain-seconds", "0")},
		"write --FLAG=VALUE":                        {annotated("flags", "--voter"), annotated("flags", "--log-level debug"), annotated("flags", "--log-level=loud")},
		"a2a-node/flags has --health":               {annotated("card", "none", "flags", "--health=http://127.0.0.1:8000/")},
		"default/default may not enrol":             {stranger},
		"with hostNetwork":                          {onHost},
	} {
		for _, pod := range pods {
			admit(t, pod).expectRefusal(t, words)
		}
	}
}

func deploymentOf(pod corev1.Pod) appsv1.Deployment {
	pod.Labels = map[string]string{"app": pod.Name}
	return appsv1.Deployment{
		TypeMeta:   metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: metav1.ObjectMeta{Name: pod.Name, Namespace: pod.Namespace},
		Spec:       appsv1.DeploymentSpec{Selector: &metav1.LabelSelector{MatchLabels: pod.Labels}, Template: corev1.PodTemplateSpec{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec}},
	}
}

func TestABadAnnotationIsRefusedWhenItsWorkloadIsApplied(t *testing.T) {
	installed(t)
	bad := deploymentOf(annotated("weight", "heavy"))
	admit(t, bad).expectRefusal(t, "a2a-node/weight must be")

	job := batchv1.CronJob{TypeMeta: metav1.TypeMeta{APIVersion: "batch/v1", Kind: "CronJob"}, ObjectMeta: bad.ObjectMeta}
	job.Spec.Schedule, job.Spec.JobTemplate.Spec.Template = "@daily", bad.Spec.Template
	job.Spec.JobTemplate.Spec.Template.Spec.RestartPolicy = corev1.RestartPolicyNever
	admit(t, job).expectRefusal(t, "a2a-node/weight must be")
	job.Spec.JobTemplate.Spec.Template.ObjectMeta = metav1.ObjectMeta{}
	admit(t, job).must(t)

	kubectl(t, encode(t, deploymentOf(agentPod("edited"))), "create", "-f", "-").must(t)
	kubectl(t, "", "-n", "payments", "patch", "deployment", "edited", "-p", `{"spec": {"template": {"metadata": {"annotations": {"a2a-node/inject": "on"}}}}}`).
		expectRefusal(t, "a2a-node/inject must be")
}

func TestThePatchForOlderClustersGivesTheSamePodAsTheAnnotation(t *testing.T) {
	installed(t)
	kubectl(t, encode(t, deploymentOf(agentPod("refund-desk"))), "create", "-f", "-").must(t)
	shell(t, manual(t, "Older clusters", "sh")).must(t)
	patched := awaitPods(t, "payments", "app=refund-desk,a2a-node/member=true", 1)[0].Spec
	injected := admitted(t, annotated()).Spec
	// The API server's own volume has a random name, and no fixed place.
	describe := func(spec corev1.PodSpec) string {
		isOwn := func(name string) bool { return strings.HasPrefix(name, "kube-api-access-") }
		spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool { return isOwn(v.Name) })
		for _, c := range []*corev1.Container{&spec.InitContainers[0], &spec.Containers[0]} {
			c.VolumeMounts = slices.DeleteFunc(c.VolumeMounts, func(m corev1.VolumeMount) bool { return isOwn(m.Name) })
		}
		return encode(t, spec)
	}
	if got, want := describe(patched), describe(injected); got != want {
		t.Errorf("patched:  %s\ninjected: %s", got, want)
	}
}

func TestAPodIsNotLeftWithoutItsSidecarWhereTheFeatureGateIsOff(t *testing.T) {
	c := installed(t)
	flags := c.flags
	c.flags = append(slices.Clone(flags), "--feature-gates=MutatingAdmissionPolicy=false")
	c.startWithNewKey(t)
	defer func() {
		c.flags = flags
		c.startWithNewKey(t)
		awaitPolicies(t)
	}()
	admit(t, annotated()).expectRefusal(t, "turn on the API server's feature gate")
	admit(t, agentPod("plain")).must(t)
}
