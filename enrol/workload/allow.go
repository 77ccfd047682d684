package workload

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/a2a-node/a2a-node/signing"
)

const wildcard = "*"

// A Rule admits service accounts to a namespace of the fleet.
type Rule struct {
	// Account may have "*" for either part.
	Account Account
	// Namespace is empty for the one that the account has in Kubernetes.
	Namespace string
}

// ParseRule reads K8S_NAMESPACE/SERVICE_ACCOUNT[=NAMESPACE].
func ParseRule(text string) (Rule, error) {
	account, namespace, isMapped := strings.Cut(strings.TrimSpace(text), "=")
	from, name, _ := strings.Cut(account, "/")
	if from != wildcard && signing.CheckNamespace(from) != nil || name != wildcard && !subjectPattern().MatchString("system:serviceaccount:any:"+name) {
		return Rule{}, fmt.Errorf("%.200q is not K8S_NAMESPACE/SERVICE_ACCOUNT[=NAMESPACE], in which either of the first two may be *", text)
	}
	if isMapped {
		if err := signing.CheckNamespace(namespace); err != nil {
			return Rule{}, err
		}
	}
	return Rule{Account{from, name}, namespace}, nil
}

// closeness is 0 if the rule does not match, and higher the more of the account it names.
func (r Rule) closeness(a Account) int {
	switch r.Account {
	case a:
		return 4
	case Account{a.Namespace, wildcard}:
		return 3
	case Account{wildcard, a.Name}:
		return 2
	case Account{wildcard, wildcard}:
		return 1
	}
	return 0
}

// NamespaceFor returns the fleet's namespace for an account, by the rule that names it most closely.
func NamespaceFor(rules []Rule, a Account) (namespace string, allowed bool) {
	best := 0
	for _, rule := range rules {
		if closeness := rule.closeness(a); closeness > best {
			best, namespace = closeness, cmp.Or(rule.Namespace, a.Namespace)
		}
	}
	return namespace, best > 0
}
