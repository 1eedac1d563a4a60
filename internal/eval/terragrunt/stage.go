package terragrunt

import (
	"slices"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/source"
)

// Terragrunt evaluates a file several times over, with more in scope each time. A frame's own values are those of the
// last time. This file has the earlier ones, which decide some values and can fail by themselves.

// firstAttributes are those that Terragrunt reads, with the locals, before it has looked at any dependency block.
var firstAttributes = []string{
	"iam_role", "iam_web_identity_token", "prevent_destroy",
	"terraform_binary", "terraform_version_constraint", "terragrunt_version_constraint",
}

// precedesOutputs reports whether a reference is in something that is evaluated before the outputs of dependencies are known.
func (f *frame) precedesOutputs(reference hcl.Traversal) bool {
	root := f.file.root
	holds := func(a *hcl.Attribute) bool {
		return a != nil && a.Range.ContainsOffset(reference.SourceRange().Start.Byte)
	}
	for _, b := range slices.Concat(root.children("locals"), root.children("dependency")) {
		for _, attribute := range b.attributes {
			if holds(attribute) {
				return true
			}
		}
	}
	return slices.ContainsFunc(firstAttributes, func(name string) bool { return holds(root.attributes[name]) })
}

// again returns a new frame for the same file and purpose, with a report of its own.
func (f *frame) again() *frame {
	other := newFrame(f.e, f.file, f.path, &report{e: f.e})
	other.dir, other.original, other.child = f.dir, f.original, f.child
	return other
}

// byItself returns an included file as it is exposed to what precedes outputs: with no dependencies but its own.
func (f *frame) byItself() *frame {
	if len(f.file.root.children("dependency")) == 0 && !f.file.root.refersTo("dependency") {
		return f
	}
	other := f.again()
	other.alone = true
	return other
}

func (b *block) refersTo(root string) bool {
	for _, attribute := range b.attributes {
		if slices.ContainsFunc(attribute.Expr.Variables(), func(t hcl.Traversal) bool { return t.RootName() == root }) {
			return true
		}
	}
	return slices.ContainsFunc(b.blocks, func(child *block) bool { return child.refersTo(root) })
}

// isWithheld reports whether an exposed file offers only a part of itself at first.
func (i *include) isWithheld() bool {
	return i.exposed && len(i.frame.file.root.children("dependency")) > 0
}

// describeWithheld is describe for such a file.
func (f *frame) describeWithheld(paths [][]string) *value {
	return gather(f.wantedParts(paths), func(name string) *value {
		switch name {
		case "inputs", "dependencies":
			return &value{Value: cty.NullVal(anyType)}
		case "dependency", "feature", "generate":
			return &value{Value: cty.EmptyObjectVal}
		case "exclude", "remote_state", "terraform":
			return nil
		default:
			return f.part(name, below(paths, name))
		}
	})
}

// checkEarlierStages reports the errors that only an earlier evaluation of the file or its exposed includes has.
func (f *frame) checkEarlierStages() {
	for _, included := range f.included() {
		if included.exposed && included.alone != included.frame {
			included.alone.check()
			included.alone.checkDependencies()
			f.report.adopt(included.alone.report,
				"Terragrunt first evaluates an exposed file by itself, with no dependency blocks but its own.")
		}
	}
	if !slices.ContainsFunc(f.included(), (*include).isWithheld) {
		return
	}
	first := f.again()
	first.isFirst = true
	first.includes.get(f.included)
	first.locals([][]string{nil})
	for _, name := range firstAttributes {
		first.get(f.file.root, name)
	}
	f.report.adopt(first.report, "When Terragrunt first evaluates this, an exposed file with a dependency block offers only its locals.")
}

// adopt takes the errors that another report has in places where this one has none, and adds a reason to each.
func (r *report) adopt(other *report, reason string) {
	for _, p := range other.problems {
		if p.Severity == source.Error && !slices.ContainsFunc(r.problems, func(own source.Problem) bool { return own.Range == p.Range }) {
			p.Detail += " " + reason
			r.problems = append(r.problems, p)
		}
	}
}
