package demo

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"
)

// invite prints commands to try. Each stands alone, so they work in any order,
// in any terminal.
func (d *demo) invite() error {
	card, err := d.writeSampleCard()
	if err != nil {
		return err
	}
	api := d.support.api
	commands := []string{
		d.Command("find", "--tag", "fraud", "--api", api),
		d.Command("get", scorerID, "--api", api),
		d.Command("call", scorerID, "120", "--api", api),
		d.Command("peers", "--api", api),
		d.Command("partner", "list", "--api", api),
		d.Command("audit", "--api", api),
		d.Command("audit", "verify", "--api", api),
		d.Command("status", "--api", api),
		d.Command("publish", card, "--api", api, "--token-file", filepath.Join(d.support.dataDir, "api-token")),
		"curl 'http://" + api + "/v1/agents?tag=fraud'",
	}
	_, err = fmt.Fprintf(d.Out, "The fleet is still up, and its web page is at http://%s/\n\nTry these in another terminal:\n\n   %s\n\nCtrl-C stops it and removes its files.\n",
		api, strings.Join(commands, "\n   "))
	return err
}

func (d *demo) writeSampleCard() (path string, err error) {
	skill := a2a.AgentSkill{ID: "translate", Name: "Translate", Tags: []string{"translation"}, Description: "Translates a customer's message."}
	card, err := sampleCard("Translator", skill)
	if err != nil {
		return "", err
	}
	path = filepath.Join(d.dir, "translator.json")
	return path, os.WriteFile(path, card, 0o600)
}
