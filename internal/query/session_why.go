package query

import (
	"context"
	"errors"
	"strings"

	"planls/internal/model/plan"
	"planls/internal/project"
	"planls/internal/view/hint"
	"planls/internal/view/render"
)

// Why explains the changes that an address covers, in the units of a question. The paths in the text start from dir.
func (s *Session) Why(ctx context.Context, q Question, address string) (text, dir string, err error) {
	if err := CheckAddress(address); err != nil {
		return "", "", err
	}
	_, err = inTurn(ctx, s, func() (any, error) {
		found, err := s.survey(ctx, q)
		if err == nil {
			text, dir, err = s.why(found, address)
		}
		return nil, err
	})
	return text, dir, err
}

func (s *Session) why(found *survey, address string) (text, dir string, err error) {
	if len(found.shown) == 0 {
		return "", "", errors.New("the work since the base reaches no unit; name one to have what is pending there explained")
	}
	var addresses []string
	for _, part := range found.shown {
		addresses = append(addresses, hint.AddressIn(part.Unit.ID, address))
	}
	if explanation := s.cache.Of(found.group, "").Why(strings.Join(addresses, "\n")); explanation != nil {
		return explanation.Text, s.relative(explanation.Dir), nil
	}
	// Each unit that has the address says that nothing changes there, and how sure that is.
	for _, part := range found.shown {
		if part.Unit.Plan == nil || part.Unit.NotPlanned != "" {
			text += render.Printable(part.Unit.ID) + ": " + unitSummary(render.Counted([]*plan.Unit{part.Unit})[0]) + "\n"
			continue
		}
		var own string
		if own, err = s.cache.Of(project.Group{Parts: []project.Part{part}}, "").Explain(address); err == nil {
			text += render.Printable(part.Unit.ID) + ": " + own
		}
	}
	if text == "" {
		return "", "", err
	}
	return text, ".", nil
}
