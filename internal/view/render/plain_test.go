package render_test

import (
	"testing"

	"planls/internal/view/render"
)

func TestPlainTextLosesMarkupAndKeepsText(t *testing.T) {
	const awkward = "a_b *c* `d` \\ [e](f) <g>"
	for markdown, want := range map[string]string{
		"*" + render.EscapeMarkdown(awkward) + "*":            awkward,
		"**update** `a[\"*\\\\\"]` · `` `b` ``":               "update a[\"*\\\\\"] · `b`",
		"title\n\n````diff\n! a = \"*\\n\"\n```\n````\n\n- x": "title\n\n! a = \"*\\n\"\n```\n\n- x",
	} {
		if got := render.PlainText(markdown); got != want {
			t.Errorf("PlainText(%q) = %q, want %q", markdown, got, want)
		}
	}
}

func TestAURLDoesNotBecomeALink(t *testing.T) {
	const text, want = "from https://a.example/x or WWW.b.example: c.d", `from https\://a.example/x or WWW\.b.example: c.d`
	if got := render.EscapeMarkdown(text); got != want || render.PlainText(got) != text {
		t.Errorf("got %s, want %s", got, want)
	}
}
