package main

import (
	"bytes"
	"fmt"
	"strings"
)

const (
	cardSize      = 2500
	namespaceSize = 10_000
)

// An agent is a made-up one. Its number decides all that its card says.
type agent int

func (a agent) namespace() string { return fmt.Sprint("team-", int(a)/namespaceSize) }
func (a agent) name() string      { return fmt.Sprintf("agent-%06d", int(a)) }
func (a agent) id() string        { return a.namespace() + "/" + a.name() }
func (a agent) major() int        { return 1 + int(a)%3 }

func (a agent) version(revision int) string { return fmt.Sprintf("%d.%d.0", a.major(), revision) }

// rareTag and rareSkill belong to this agent alone; sharedTag to one in twenty.
func (a agent) rareTag() string   { return fmt.Sprintf("task-%06d", int(a)) }
func (a agent) rareSkill() string { return fmt.Sprintf("handle-%06d", int(a)) }
func (a agent) sharedTag() string { return fmt.Sprint("domain-", int(a)%20) }

// card returns cardSize bytes. Each revision has a new version and new prose.
func (a agent) card(revision int) []byte { return a.cardOfSize(revision, cardSize) }

func (a agent) cardOfSize(revision, total int) []byte {
	const gap = "\x00" // Stands for prose, until the room for it is known.
	names := newAuthor(int(a), -1)
	skills := make([]string, 3+int(a)%3)
	for i := range skills {
		verb, noun := names.keyword(), names.keyword()
		id, tags := fmt.Sprintf("%s-%s-%d", verb, noun, i), [3]string{verb, noun, names.keyword()}
		if i == 0 {
			id, tags = a.rareSkill(), [3]string{a.rareTag(), a.sharedTag(), noun}
		}
		skills[i] = fmt.Sprintf(`{"id":%q,"name":"%s %s","description":"%s","tags":[%q,%q,%q],"examples":["%s"]}`,
			id, verb, noun, gap, tags[0], tags[1], tags[2], names.prose(50))
	}
	parts := strings.Split(fmt.Sprintf(`{"name":%[1]q,"version":%[2]q,"description":"%[3]s",`+
		`"provider":{"organization":%[4]q,"url":"https://%[4]s.example"},`+
		`"supportedInterfaces":[{"url":"https://%[1]s.%[4]s.example/a2a","protocolBinding":"JSONRPC","protocolVersion":"1.0"}],`+
		`"capabilities":{"streaming":%[5]t},"defaultInputModes":["text/plain"],"defaultOutputModes":["application/json"],"skills":[%[6]s]}`,
		a.name(), a.version(revision), gap, a.namespace(), a%2 == 0, strings.Join(skills, ",")), gap)

	writer := newAuthor(int(a), revision)
	room := total - len(strings.Join(parts, ""))
	card := []byte(parts[0])
	for i, part := range parts[1:] {
		size := room / (len(parts) - 1 - i)
		card, room = append(card, writer.prose(size)+part...), room-size
	}
	return card
}

func jsonArray(values [][]byte) []byte {
	return fmt.Appendf(nil, "[%s]", bytes.Join(values, []byte(",")))
}
