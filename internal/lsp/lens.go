package lsp

import (
	"context"
	"strings"
	"time"

	"go.lsp.dev/protocol"

	"planls/internal/project"
	"planls/internal/view/render"
)

// codeLenses puts the summary of the root's plan above the first line, and beside it the age of the state.
func (s *server) codeLenses(raw []byte) (answer, error) {
	doc, err := s.documentIn(raw)
	if err != nil {
		return nil, err
	}
	return func(ctx context.Context) (any, error) {
		lenses := []protocol.CodeLens{}
		root := s.rootOf(doc)
		if root == nil {
			return lenses, nil
		}
		found, ages := s.ask(ctx, root, doc.path, lensWait, (*project.Member).WaitForAll).Lenses(time.Now())
		for _, lens := range found {
			// VS Code would draw $(name) as an icon.
			title := strings.ReplaceAll(render.Printable(lens.Title), "$(", "$ (")
			command := commandPlanText
			if lens.Command != "" {
				command = commandName(lens.Command)
			}
			encoded := doc.command(title, command, lens.Arguments...)
			if lens.Tooltip != "" {
				encoded.Tooltip = new(render.Printable(lens.Tooltip))
			}
			lenses = append(lenses, protocol.CodeLens{Command: encoded})
		}
		if ages {
			s.updates.inAMinute()
		}
		return lenses, nil
	}, nil
}
