package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/a2a-node/a2a-node/internal/source"
)

func (o *runOptions) sources() (specs []source.Spec, err error) {
	specs = make([]source.Spec, len(o.cards))
	for i, card := range o.cards {
		if specs[i], err = source.ParseSpec(card); err != nil {
			return nil, err
		}
	}
	if err := o.addAudience(specs); err != nil {
		return nil, err
	}
	if o.health == "" && o.publicURL == "" {
		return specs, nil
	}
	if len(specs) != 1 {
		return nil, fmt.Errorf("--health and --public-url need exactly one --card, and there are %d\n"+
			"  give each source its own: --card 'SOURCE;health=URL;public-url=URL'", len(specs))
	}
	return specs, o.addOptions(&specs[0])
}

// addAudience applies --visible-to to every source.
func (o *runOptions) addAudience(specs []source.Spec) error {
	if o.visibleTo == nil {
		return nil
	}
	if len(specs) == 0 {
		return errors.New("--visible-to needs --card: a card that is posted names its own audience")
	}
	if len(o.visibleTo) == 0 { // With an unset shell variable, the cards would otherwise be public.
		return errors.New("--visible-to is empty")
	}
	for i := range specs {
		if len(specs[i].VisibleTo) > 0 {
			return errors.New("--visible-to repeats an option of --card: leave one out")
		}
		for _, namespace := range o.visibleTo {
			if err := specs[i].AddVisibleTo(namespace); err != nil {
				return fmt.Errorf("--visible-to: %w", err)
			}
		}
	}
	return nil
}

// addOptions applies --health and --public-url to the only source.
func (o *runOptions) addOptions(spec *source.Spec) error {
	if o.health != "" && spec.Health != "" || o.publicURL != "" && spec.PublicURL != "" {
		return errors.New("--health or --public-url repeats an option of --card: leave one out")
	}
	spec.Health = cmp.Or(o.health, spec.Health)
	spec.PublicURL = cmp.Or(o.publicURL, spec.PublicURL)
	return spec.Check()
}
