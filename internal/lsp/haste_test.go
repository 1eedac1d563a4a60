package lsp_test

import (
	"strings"
	"testing"

	"planls/internal/lsp/lsptest"
)

func TestWhatIsInViewComesBeforeALongPlanEnds(t *testing.T) {
	t.Parallel()
	top := lsptest.Range{End: lsptest.Position{Line: 1}}
	t.Run("by the range of the hints", func(t *testing.T) {
		wantTopFirst(t, func(editor *lsptest.Editor, path string) { editor.HintsIn(path, top) })
	})
	t.Run("by the client's word", func(t *testing.T) {
		wantTopFirst(t, func(editor *lsptest.Editor, path string) {
			params := lsptest.Document(path)
			params["range"] = top
			editor.Notify("planls/view", params)
			editor.Hints(path)
		})
	})
}

func wantTopFirst(t *testing.T, lookAtTop func(editor *lsptest.Editor, path string)) {
	t.Parallel()
	editor, path := editing(t, `locals { mode = "quick" }
resource "terraform_data" "seen" { input = local.mode }

resource "framework_fault" "unseen" { mode = local.mode }
terraform {
  required_providers {
    framework = { source = "planls/framework" }
  }
}
`)
	editor.PlanText(path)
	lookAtTop(editor, path)

	since := len(editor.Received())
	editor.Replace(path, `"quick"`, `"block"`) // the provider now answers only a cancellation
	hover := editor.Hover(path, `"seen"`)
	for strings.Contains(hover, "Stale") {
		hover = editor.Hover(path, `"seen"`)
	}
	if !strings.Contains(hover, `"block"`) {
		t.Errorf("the block in view has the hover:\n%s", hover)
	}
	if hints := editor.Hints(path); len(hints) != 2 || hints[0].Data.Certainty != "planned" || hints[1].Data.Certainty != "stale" {
		t.Errorf("want a planned hint and a stale one, got %+v", hints)
	}
	editor.Await("a report of progress", since, func(m lsptest.Message) bool {
		return m.Method == "$/progress" && strings.Contains(string(m.Params), "instances and values done")
	})

	editor.Replace(path, `"block"`, `"again"`)
	if text := editor.PlanText(path); !strings.Contains(text, `mode = "again"`) {
		t.Errorf("after the next edit, the plan is:\n%s", text)
	}
}
