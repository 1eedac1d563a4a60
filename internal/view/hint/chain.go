package hint

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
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
func (t *chainWriter) write(c similarCauses, effect *plan.Cause, first, rest string, hidden bool) {
	t.cut = t.cut || t.room == 0
	if t.cut {
		return
	}
	t.room--
	hidden = hidden || c.Kind == plan.ArgumentCause && (t.isSecret(c.Before) || t.isSecret(c.After)) ||
		c.Kind == plan.ValueCause && t.isSecret(c.After)
	text, causes := t.sentence(c, effect, hidden), t.causesOf(c.Cause)
	if t.seen[c.Cause] && len(causes) > 0 {
		text += " (see above)"
		causes = nil
	}
	t.seen[c.Cause] = true
	t.listed = t.listed || !c.Active
	t.steps = append(t.steps, Step{t.locate(c.At), render.Printable(text), first})
	if c.Kind == plan.ProviderCause && !t.brief { // its settings hold credentials, whether or not they are marked
		t.brief = true
		defer func() { t.brief = false }()
	}
	for i, next := range causes {
		switch {
		case len(causes) == 1:
			t.write(next, c.Cause, rest, rest, hidden)
		case i < len(causes)-1:
			t.write(next, c.Cause, rest+"├ ", rest+"│ ", hidden)
		default:
			t.write(next, c.Cause, rest+"└ ", rest+"  ", hidden)
		}
	}
}

func (t *chainWriter) sentence(c similarCauses, effect *plan.Cause, hidden bool) string {
	name := t.mask(c.Name)
	switch c.Kind {
	case plan.ObjectCause:
		if effect == nil {
			return t.objectSentence(c)
		}
		return "because " + t.objectSentence(c)
	case plan.ArgumentCause:
		if effect.Kind != plan.ObjectCause || effect.Change != c.Change {
			name = t.address(c.Change.Addr) + "." + name
		}
		return "because " + name + t.argumentPredicate(c.Cause, hidden) + more(c.others, " (and %d more like it)")
	case plan.KeyCause:
		return t.keySentence(c.Cause, name)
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
		return "which comes from " + name + t.valuePredicate(c.Cause, hidden)
	default:
		return "planls failed to trace this; that is a bug in planls"
	}
}

func more(n int, format string) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf(format, n)
}

var participles = map[plan.Action]string{
	plan.NoOp: "unchanged", plan.Create: "created", plan.Read: "read during apply", plan.Update: "updated",
	plan.DeleteThenCreate: "replaced", plan.CreateThenDelete: "replaced", plan.ForgetThenCreate: "replaced",
	plan.CreateThenForget: "replaced", plan.Delete: "destroyed", plan.Forget: "forgotten",
}

func (t *chainWriter) objectSentence(c similarCauses) string {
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
	text := t.address(change.Addr) + more(c.others, " and %d more") + verb + participle
	if change.MovedFrom != nil {
		text += ", and moves from " + t.address(*change.MovedFrom)
	}
	if reason := t.reason(c.Cause); reason != "" {
		text += ": " + reason
	}
	if t.plan.IsPending(change) {
		text += " (pending)"
	}
	if change.Certainty == plan.Stale {
		text += " (stale)"
	}
	return text
}

// reason says what about an action none of its causes does.
func (v *View) reason(c *plan.Cause) string {
	switch change := c.Change; {
	case change.Deposed != "":
		return "it is a deposed object, left over from a replacement that failed"
	case change.Reason == plan.ReplaceBecauseTainted:
		return "it is tainted"
	case change.Reason == plan.ReplaceByRequest:
		return "-replace asks for it"
	case change.Reason == plan.ReadBecauseCheckNested:
		return "it is in a check block"
	case c.Shifted != nil:
		return "the counted list has shifted, and " + v.shift(change, c.Shifted)
	case c.Protected:
		return "its block is deleted, and with it the prevent_destroy that protected it"
	case change.Importing != nil:
		return "it is imported"
	case len(c.Because) > 0:
		return ""
	case v.leavesWithComponent(change) && v.plan.Destroy:
		return "the whole deployment is"
	case v.leavesWithComponent(change):
		return "a removed block claims its component"
	case change.Action == plan.Delete && v.plan.Destroy:
		return "-destroy asks for it"
	case change.Action == plan.Delete:
		return "its block is not in the configuration"
	case change.Action == plan.Forget:
		return "a removed block says so"
	case c.Added:
		return "its block is new"
	case change.Action == plan.Create && v.plan.Verified:
		return "it did not exist at the last verify"
	case change.Action == plan.Create:
		return "state does not have it"
	}
	return ""
}

// shift says whose arguments an instance gets. Within one module instance, their keys tell them apart.
func (v *View) shift(c, from *plan.Change) string {
	if c.Addr.Module == from.Addr.Module {
		return c.Addr.Key.String() + " gets the arguments of " + from.Addr.Key.String()
	}
	return v.mask(c.Addr.Module.String() + " gets the arguments of " + from.Addr.Module.String())
}

func (t *chainWriter) argumentPredicate(c *plan.Cause, hidden bool) string {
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
	return verb + t.values(c, hidden)
}

func (t *chainWriter) valuePredicate(c *plan.Cause, hidden bool) string {
	gaps := gapsOf(c.After)
	switch {
	case len(gaps) > 0 && len(c.Because) == 0 && !c.Edited && strings.HasPrefix(c.Name, gaps[0].Subject):
		return ", which " + t.mask(gaps[0].Reason)
	case c.Edited && c.Before != cty.NilVal:
		return edited(c) + t.values(c, hidden)
	case len(c.Because) > 0 || c.After == cty.NilVal || t.brief:
		return edited(c)
	case hidden:
		return ", a sensitive value" + edited(c)
	}
	return " = " + render.Now(t.compare(cty.NilVal, c.After), valueRoom) + edited(c)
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
func (t *chainWriter) values(c *plan.Cause, hidden bool) string {
	if t.brief || c.After == cty.NilVal {
		return ""
	}
	if hidden {
		return " (sensitive)"
	}
	n := t.compare(c.Before, c.After)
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

func (t *chainWriter) keySentence(c *plan.Cause, name string) string {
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

var quoted = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// mask hides the secrets in a name, whose keys may be copies of short ones.
func (v *View) mask(name string) string {
	return v.plan.Secrets.Mask(quoted.ReplaceAllStringFunc(name, func(literal string) string {
		if key, err := strconv.Unquote(literal); err == nil && v.plan.Secrets.Has(key) {
			return "…"
		}
		return literal
	}))
}

// position returns a place as file:line.
func (t *chainWriter) position(at source.Range) string {
	if at.File == nil {
		return ""
	}
	line, _ := at.Position()
	return fmt.Sprintf("%s:%d", render.Printable(source.Relative(t.dir, at.File.Path)), line)
}

// explainChanges tells the chain of each change, but only once for instances of one block that have
// the same action and sources.
func (t *chainWriter) explainChanges(changes []*plan.Change) {
	var roots []similarCauses
	for _, change := range changes {
		c := t.plan.Causes.Of(change)
		i := slices.IndexFunc(roots, func(other similarCauses) bool {
			return other.At == c.At && render.Verdict(other.Change) == render.Verdict(change) && other.Change.Reason == change.Reason &&
				t.plan.IsPending(other.Change) == t.plan.IsPending(change) &&
				slices.EqualFunc(other.Sources, c.Sources, func(a, b *plan.Source) bool { return a.At == b.At })
		})
		switch {
		case i >= 0:
			roots[i].others++
		case len(roots) <= t.room:
			roots = append(roots, similarCauses{Cause: c})
		}
	}
	slices.SortStableFunc(roots, func(a, b similarCauses) int {
		return slices.Index(byWeight, actionOf(a.Change)) - slices.Index(byWeight, actionOf(b.Change))
	})
	for i, root := range roots {
		if i > 0 && !t.cut {
			t.steps = append(t.steps, Step{})
		}
		t.write(root, nil, "", "", false)
	}
}

const inputsNote = "Where no step is edited, the inputs are listed: state does not record them, " +
	"and they are the same in the revision that your work starts from."

// String returns the steps as lines that begin with their places.
func (t *chainWriter) String() string {
	width := 0
	for _, step := range t.steps {
		width = max(width, length(t.position(step.At)))
	}
	var out strings.Builder
	for _, step := range t.steps {
		out.WriteString(strings.TrimRight(fmt.Sprintf("%-*s  %s%s", width, t.position(step.At), step.branch, step.Text), " ") + "\n")
	}
	if t.cut {
		out.WriteString("… and more\n")
	}
	return out.String()
}
