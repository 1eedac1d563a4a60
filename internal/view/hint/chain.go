package hint

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/diff"
	"planls/internal/model/plan"
	"planls/internal/model/source"
	"planls/internal/view/render"
)

// valueRoom is the length that the values of one step are shortened to fit.
const valueRoom = 56

// A Step is one line of a chain of causes. Its text is printable and masked.
type Step struct {
	At   source.Range
	Text string
	// branch draws the line's place in the tree.
	branch string
}

// A chainWriter puts causes into words, each once.
type chainWriter struct {
	*View
	// room is how many more steps may be told, and cut says that it was not enough.
	room int
	cut  bool
	// brief leaves values out.
	brief bool
	// listed says that some chain ends in inputs, none of which is known to have changed.
	listed bool
	seen   map[*plan.Cause]bool
	steps  []Step
	// dir is the folder from which paths are given.
	dir string
}

func (v *View) newChainWriter(room int) *chainWriter {
	return &chainWriter{View: v, room: room, seen: map[*plan.Cause]bool{}, dir: v.plan.Dir}
}

// A similarCauses is a cause that stands for others, which differ from it only in their instance.
type similarCauses struct {
	*plan.Cause
	others int
}

// causesOf lists what leads to a cause, with each group opened up and its instances taken together.
func (v *View) causesOf(c *plan.Cause) []similarCauses {
	type kind struct {
		kind   plan.CauseKind
		at     plan.Place
		action plan.Action
		// pending keeps the work's own changes from being told as one with those of the base.
		pending bool
	}
	var list []similarCauses
	index := map[kind]int{}
	var add func(causes []*plan.Cause)
	add = func(causes []*plan.Cause) {
		for _, next := range causes {
			k := kind{kind: next.Kind, at: next.At}
			if next.Change != nil {
				k.action, k.pending = next.Change.Action, v.plan.IsPending(next.Change)
			}
			switch i, known := index[k]; {
			case next.Kind == plan.GroupCause:
				add(next.Because)
			case !known || next.Change == nil && next.Kind != plan.ValueCause:
				index[k] = len(list)
				list = append(list, similarCauses{Cause: next})
			case next.Change != list[i].Change:
				list[i].others++
			}
		}
	}
	add(c.Because)
	return list
}

// write adds the step of a cause and then those of its own causes. A chain goes on at one depth, and
// only branches are drawn. What feeds a sensitive value is hidden with it.
func (w *chainWriter) write(c similarCauses, effect *plan.Cause, first, rest string, hidden bool) {
	w.cut = w.cut || w.room == 0
	if w.cut {
		return
	}
	w.room--
	hidden = hidden || c.Kind == plan.ArgumentCause && (w.isSecret(c.Before) || w.isSecret(c.After)) ||
		c.Kind == plan.ValueCause && w.isSecret(c.After)
	text, causes := w.sentence(c, effect, hidden), w.causesOf(c.Cause)
	if w.seen[c.Cause] && len(causes) > 0 {
		text += " (see above)"
		causes = nil
	}
	w.seen[c.Cause] = true
	w.listed = w.listed || !c.Active
	w.steps = append(w.steps, Step{w.locate(c.At), render.Printable(text), first})
	if c.Kind == plan.ProviderCause && !w.brief { // its settings hold credentials, whether or not they are marked
		w.brief = true
		defer func() { w.brief = false }()
	}
	for i, next := range causes {
		switch {
		case len(causes) == 1:
			w.write(next, c.Cause, rest, rest, hidden)
		case i < len(causes)-1:
			w.write(next, c.Cause, rest+"├ ", rest+"│ ", hidden)
		default:
			w.write(next, c.Cause, rest+"└ ", rest+"  ", hidden)
		}
	}
}

func (w *chainWriter) sentence(c similarCauses, effect *plan.Cause, hidden bool) string {
	name := w.mask(c.Name)
	switch c.Kind {
	case plan.ObjectCause:
		if effect == nil {
			return w.objectSentence(c)
		}
		return "because " + w.objectSentence(c)
	case plan.ArgumentCause:
		if effect.Kind != plan.ObjectCause || effect.Change != c.Change {
			name = w.address(c.Change.Addr) + "." + name
		}
		return "because " + name + w.argumentPredicate(c.Cause, hidden) + more(c.others, " (and %d more like it)")
	case plan.KeyCause:
		return w.keySentence(c.Cause, name)
	case plan.TriggerCause:
		return "because replace_triggered_by fires"
	case plan.WaitCause:
		if name == "" {
			return "because it refers to a resource that has a change pending"
		}
		return "because depends_on waits for a pending change"
	case plan.ProviderCause:
		if c.Edited {
			return "because " + name + " is edited"
		}
		return "because the settings of " + name + " change"
	case plan.FileCause:
		return "which comes from the file " + name + edited(c.Cause)
	case plan.UnpredictableCause:
		return "which comes from " + name + ", whose result is new every time"
	case plan.ValueCause:
		return "which comes from " + name + w.valuePredicate(c.Cause, hidden)
	default:
		return "planls failed to trace this; that is a bug in planls"
	}
}

var participles = map[plan.Action]string{
	plan.NoOp: "unchanged", plan.Create: "created", plan.Read: "read during apply", plan.Update: "updated",
	plan.DeleteThenCreate: "replaced", plan.CreateThenDelete: "replaced", plan.ForgetThenCreate: "replaced",
	plan.CreateThenForget: "replaced", plan.Delete: "destroyed", plan.Forget: "forgotten",
}

func (w *chainWriter) objectSentence(c similarCauses) string {
	change := c.Change
	verb, participle := " is ", participles[change.Action]
	switch {
	case change.Maybe && change.Action == plan.NoOp:
		verb, participle = " may ", "change"
	case change.Maybe:
		verb = " may be "
	case c.others > 0:
		verb = " are "
	}
	text := w.address(change.Addr) + more(c.others, " and %d more") + verb + participle
	if change.MovedFrom != nil {
		text += ", and moves from " + w.address(*change.MovedFrom)
	}
	if reason := w.reason(c.Cause); reason != "" {
		text += ": " + reason
	}
	if w.plan.IsPending(change) {
		text += " (pending)"
	}
	if change.Certainty == plan.Stale {
		text += " (stale)"
	}
	return text
}

func (w *chainWriter) argumentPredicate(c *plan.Cause, hidden bool) string {
	verb := " changes"
	switch {
	case c.Removed:
		verb = " is removed"
	case c.Added:
		verb = " is added"
	case c.Edited:
		verb = " is edited"
	}
	switch {
	case !c.After.IsKnown() && c.Change.Maybe && !c.Edited:
		return " may change"
	case !c.After.IsKnown() && c.Change.Maybe:
		return verb + ", and may change"
	case !c.After.IsKnown() && c.Edited:
		return verb + ", and is " + unknown
	case !c.After.IsKnown(), c.Change.Action == plan.Read:
		return " is " + unknown
	}
	return verb + w.values(c, hidden)
}

func (w *chainWriter) valuePredicate(c *plan.Cause, hidden bool) string {
	gaps := gapsOf(c.After)
	switch {
	case len(gaps) > 0 && len(c.Because) == 0 && !c.Edited && strings.HasPrefix(c.Name, gaps[0].Subject):
		return ", which " + w.mask(gaps[0].Reason)
	case c.Edited && c.Before != cty.NilVal:
		return edited(c) + w.values(c, hidden)
	case len(c.Because) > 0 || c.After == cty.NilVal || w.brief:
		return edited(c)
	case hidden:
		return ", a sensitive value" + edited(c)
	}
	return " = " + render.Now(w.compare(cty.NilVal, c.After), valueRoom) + edited(c)
}

func edited(c *plan.Cause) string {
	switch {
	case c.Added:
		return ", which is new"
	case c.Edited:
		return ", which is edited"
	}
	return ""
}

// values returns how a value changes, after a colon.
func (w *chainWriter) values(c *plan.Cause, hidden bool) string {
	if w.brief || c.After == cty.NilVal {
		return ""
	}
	if hidden {
		return " (sensitive)"
	}
	n := w.compare(c.Before, c.After)
	if n == nil || n.Op == diff.Keep {
		return ""
	}
	text := describe(n, valueRoom)
	if len(n.Children) > 0 {
		return " (" + text + ")"
	}
	if added, ok := strings.CutPrefix(text, "+ "); ok {
		text = "now " + added
	}
	return ": " + text
}

func (w *chainWriter) keySentence(c *plan.Cause, name string) string {
	subject := c.Repetition
	if c.Edited {
		subject += ", which is edited,"
	}
	switch {
	case c.Change == nil:
		return "which comes from the " + cmp.Or(c.Repetition, "instances") + " of " + name + edited(c)
	case c.Repetition == "" && c.Change.Action == plan.Create:
		return "because the block is no longer repeated, which makes " + name
	case c.Repetition == "":
		return "because the block is no longer repeated, so there is no " + name
	case c.Change.Action == plan.Create:
		return "because " + subject + " makes " + name
	default:
		return "because " + subject + " no longer makes " + name
	}
}

// position returns a place as file:line.
func (w *chainWriter) position(at source.Range) string {
	if at.File == nil {
		return ""
	}
	line, _ := at.Position()
	return fmt.Sprintf("%s:%d", render.Printable(source.Relative(w.dir, at.File.Path)), line)
}

// explainChanges tells the chain of each change, but only once for instances of one block that have
// the same action and sources.
func (w *chainWriter) explainChanges(changes []*plan.Change) {
	var roots []similarCauses
	for _, change := range changes {
		c := w.plan.Causes.Of(change)
		i := slices.IndexFunc(roots, func(other similarCauses) bool {
			return other.At == c.At && render.Verdict(other.Change) == render.Verdict(change) && other.Change.Reason == change.Reason &&
				w.plan.IsPending(other.Change) == w.plan.IsPending(change) &&
				slices.EqualFunc(other.Sources, c.Sources, func(a, b *plan.Source) bool { return a.At == b.At })
		})
		switch {
		case i >= 0:
			roots[i].others++
		case len(roots) <= w.room:
			roots = append(roots, similarCauses{Cause: c})
		}
	}
	slices.SortStableFunc(roots, func(a, b similarCauses) int {
		return cmp.Compare(weight(actionOf(a.Change)), weight(actionOf(b.Change)))
	})
	for i, root := range roots {
		if i > 0 && !w.cut {
			w.steps = append(w.steps, Step{})
		}
		w.write(root, nil, "", "", false)
	}
}

const inputsNote = "Where no step is edited, the inputs are listed: state does not record them, " +
	"and they are the same in the revision that your work starts from."

// String returns the steps as lines that begin with their places.
func (w *chainWriter) String() string {
	width := 0
	for _, step := range w.steps {
		width = max(width, length(w.position(step.At)))
	}
	var out strings.Builder
	for _, step := range w.steps {
		out.WriteString(strings.TrimRight(fmt.Sprintf("%-*s  %s%s", width, w.position(step.At), step.branch, step.Text), " ") + "\n")
	}
	if w.cut {
		out.WriteString("… and more\n")
	}
	return out.String()
}
