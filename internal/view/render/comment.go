package render

import (
	"fmt"
	"strings"
)

// commentBytes keeps a plan within what GitHub takes as one comment, which is 65,536 characters.
const commentBytes = 60_000

// A part is some Markdown in a comment.
type part struct {
	head, details string
	// changes is how many it shows.
	changes int
	// vital says that room is kept for its head, whatever comes before it. Its changes destroy an object.
	vital bool
}

func (g *group) part() part {
	return part{g.markdownHeading(commentBounds), diffBlock(g.rows, commentBounds), len(g.changes), g.changes[0].Action.Destroys()}
}

// comment returns an opening with as many parts as fit after it. It drops the last parts first, then the
// details of the vital ones, and then those too, and says what it has dropped.
func comment(opening string, parts []part) string {
	var out strings.Builder
	out.WriteString(opening)
	reserved := 0
	for _, p := range parts {
		if p.vital {
			reserved += len(p.head)
		}
	}
	var lost cuts
	for _, p := range parts {
		if p.vital {
			reserved -= len(p.head)
		}
		switch {
		case !lost.any && out.Len()+len(p.head)+len(p.details)+reserved <= commentBytes:
			out.WriteString(p.head + p.details)
		case p.vital && out.Len()+len(p.head) <= commentBytes:
			out.WriteString(p.head)
			if p.details != "" {
				lost.shortened += p.changes
			}
		default:
			lost.drop(p)
		}
	}
	return strings.TrimSpace(out.String()+lost.note()) + "\n"
}

// cuts counts what a comment leaves out.
type cuts struct {
	// any says that a part has been dropped, and other that one of those shows no change.
	any, other                    bool
	omitted, destroyed, shortened int
}

func (c *cuts) drop(p part) {
	c.any = true
	c.other = c.other || p.changes == 0 && !p.vital
	c.omitted += p.changes
	if p.vital {
		c.destroyed += p.changes
	}
}

func (c *cuts) note() string {
	var parts []string
	if c.destroyed > 0 {
		parts = append(parts, fmt.Sprintf("%s, **%d of which destroy an object**", count(c.omitted, "more change"), c.destroyed))
	} else if c.omitted > 0 {
		parts = append(parts, count(c.omitted, "more change"))
	}
	if c.shortened > 0 {
		parts = append(parts, "the details of "+count(c.shortened, "change"))
	}
	if c.other {
		parts = append(parts, "some outputs, components or deferred changes")
	}
	if len(parts) == 0 {
		return ""
	}
	return "Too long for one comment. Not shown: " + strings.Join(parts, "; ") + ".\n"
}
