package config

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/hashicorp/hcl/v2/ext/typeexpr"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"planls/internal/eval/bounded"
	"planls/internal/model/addr"
	"planls/internal/model/dialect"
	"planls/internal/model/marks"
)

// reservedVariables are the names that a module block keeps for itself.
var reservedVariables = []string{"source", "version", "providers", "count", "for_each", "lifecycle", "depends_on", "locals", "provider"}

func (d *decoder) variable() *Variable {
	v := &Variable{Label: d.Labels[0], Nullable: true, literal: true}
	d.begin(&v.Decl, "var."+v.Label)
	if slices.Contains(reservedVariables, v.Label) {
		d.fail(d.LabelRanges[0], "Invalid variable name", "The name %q has a meaning of its own in module blocks.", v.Label)
	}
	content := d.content(d.Body, "description", "default", "type", "sensitive", "nullable", "validation{}",
		d.since(dialect.Ephemerals, "ephemeral"), d.since(dialect.Deprecation, "deprecated"), d.since(dialect.ConstVariables, "const"))
	d.constant(content, "description", new(string))
	d.constant(content, "sensitive", &v.Sensitive)
	d.constant(content, "ephemeral", &v.Ephemeral)
	d.constant(content, "nullable", &v.Nullable)
	v.Deprecated = d.deprecation(content)
	d.constant(content, "const", &v.constant)
	if v.constant && v.Sensitive {
		d.fail(d.DefRange, "A const variable is never sensitive", "A const variable may choose a module's source, which is never hidden.")
	}
	if v.constant && v.Ephemeral {
		d.fail(d.DefRange, "A const variable is never ephemeral", "A const variable may choose a module's source, which is stored.")
	}
	v.Type, v.Defaults = d.typeConstraint(content)
	if _, typed := content.Attributes["type"]; typed {
		v.literal = v.Type.IsPrimitiveType()
	}
	if attr, ok := content.Attributes["default"]; ok {
		d.variableDefault(v, attr.Expr)
	}
	d.shape = d.shape.Bool(v.Required())
	v.Validations = d.conditions(content, "validation", reach{})
	for _, c := range v.Validations {
		if !slices.ContainsFunc(c.Test.Refs, func(ref *Ref) bool { return ref.Name == v.Name }) {
			d.fail(c.Test.Range(), "Invalid variable validation condition", "The condition must refer to %s.", v.Name)
		}
		for _, ref := range slices.Concat(c.Test.Refs, c.Message.Refs) {
			if ref.Name != v.Name {
				d.require(dialect.ValidationReferences, ref.Range, "Invalid reference in variable validation",
					"validations that refer to more than their variable")
			}
		}
	}
	return v
}

func (d *decoder) deprecation(content *hcl.BodyContent) string {
	var message string
	d.constant(content, "deprecated", &message)
	if _, ok := content.Attributes["deprecated"]; ok && strings.TrimSpace(message) == "" && d.dialect.IsTofu() {
		d.fail(d.DefRange, "Invalid deprecated value", "The message cannot be empty.")
	}
	return message
}

// Required reports whether the variable has no default.
func (v *Variable) Required() bool { return v.Default == cty.NilVal }

func (d *decoder) variableDefault(v *Variable, expr hcl.Expression) {
	const summary = "Invalid default value for variable"
	v.Default = cty.DynamicVal
	value, diags := bounded.Evaluate(expr, nil)
	d.report(diags...)
	if diags.HasErrors() {
		return
	}
	at := expr.Range()
	if d.override != nil {
		// A default that is kept has been converted to the old type already.
		if base, _ := d.base.decl.(*Variable); at.Filename != d.override.piece.id && base.Default.IsKnown() {
			value = base.Default
		}
		at = d.override.DefRange
	}
	value, err := Conform(value, v.Type, v.Defaults)
	switch {
	case err != nil:
		d.fail(at, summary, "The default does not suit the variable's type: %s.", err)
	case value.IsNull() && !v.Nullable:
		d.fail(at, summary, "The default cannot be null when nullable is false.")
	default:
		v.Default = value
	}
}

func (d *decoder) typeConstraint(content *hcl.BodyContent) (cty.Type, *typeexpr.Defaults) {
	attr, ok := content.Attributes["type"]
	if !ok {
		return cty.DynamicPseudoType, nil
	}
	switch hcl.ExprAsKeyword(attr.Expr) { // left over from Terraform 0.11
	case "list":
		return cty.List(cty.DynamicPseudoType), nil
	case "map":
		return cty.Map(cty.DynamicPseudoType), nil
	}
	ty, defaults, diags := typeexpr.TypeConstraintWithDefaults(attr.Expr)
	d.report(diags...)
	return ty, defaults
}

// Conform fills in the defaults of optional attributes and converts a value to a type constraint.
// Its error names the part at fault.
func Conform(value cty.Value, ty cty.Type, defaults *typeexpr.Defaults) (cty.Value, error) {
	if defaults != nil && !value.IsNull() {
		value = defaults.Apply(value)
	}
	converted, err := convert.Convert(value, ty)
	var at cty.PathError
	if errors.As(err, &at) && len(at.Path) > 0 && !value.ContainsMarked() {
		err = errors.New(strings.TrimPrefix(addr.PathString(at.Path), ".") + ": " + err.Error())
	}
	return converted, err
}

func (d *decoder) localValue() *Local {
	l := &Local{Label: d.Labels[0]}
	d.begin(&l.Decl, "local."+l.Label)
	if t := d.piece.table(l.Label); t != nil {
		d.tableValue(l, t)
	} else {
		l.Value = d.expr(d.local, reach{})
	}
	return l
}

func (d *decoder) output() *Output {
	o := &Output{Label: d.Labels[0]}
	d.begin(&o.Decl, "output."+o.Label)
	content := d.content(d.Body, "value!", "description", "sensitive", "depends_on", "precondition{}",
		d.since(dialect.Ephemerals, "ephemeral"), d.since(dialect.Deprecation, "deprecated"), d.since(dialect.OutputType, "type"))
	d.constant(content, "description", new(string))
	d.constant(content, "sensitive", &o.Sensitive)
	d.constant(content, "ephemeral", &o.Ephemeral)
	o.Deprecated = d.deprecation(content)
	if o.Deprecated != "" {
		o.DeprecatedRange = content.Attributes["deprecated"].Range
	}
	o.Type, o.Defaults = d.typeConstraint(content)
	d.shape = d.shape.Text(typeexpr.TypeString(o.Type)) // it is part of the type of a repeated call
	o.Value = d.expr(content.Attributes["value"], reach{})
	o.DependsOn = d.dependsOn(content)
	o.Preconditions = d.conditions(content, "precondition", reach{})
	return o
}

// Accept returns the variable's value when it is given a value, or cty.NilVal for its default.
func (v *Variable) Accept(given cty.Value) (cty.Value, error) {
	value := v.Default
	if given != cty.NilVal {
		converted, err := Conform(given, v.Type, v.Defaults)
		switch {
		case err != nil:
			if _, discreet := Conform(v.Mark(given), v.Type, v.Defaults); discreet != nil {
				err = discreet // it names no key of a secret
			}
			return cty.NilVal, fmt.Errorf("the value does not suit the type of %s: %w", v.Name, err)
		case v.Nullable || !converted.IsNull():
			value = converted
		case v.Required():
			return cty.NilVal, fmt.Errorf("%s has no default and cannot be null", v.Name)
		}
	}
	return v.Mark(value), nil
}

// Mark adds the marks that the variable's declaration asks for.
func (v *Variable) Mark(value cty.Value) cty.Value {
	if v.Sensitive {
		value = value.Mark(marks.Sensitive)
	}
	if v.Ephemeral {
		value = value.Mark(marks.Ephemeral)
	}
	return value
}

// Builtin returns the value of a reference to path or terraform, within a module.
func (o *Options) Builtin(ref *Ref, in *Tree) (cty.Value, bool) {
	if ref.Kind != ToPath && ref.Kind != ToTerraform {
		return cty.NilVal, false
	}
	switch ref.Label() {
	case "module":
		return cty.StringVal(in.Dir), true
	case "root":
		return cty.StringVal(cmp.Or(o.rootModule, ".")), true
	case "cwd":
		return cty.StringVal(filepath.ToSlash(o.Dir)), true
	case "applying":
		return cty.False.Mark(marks.Ephemeral), true
	default:
		return cty.StringVal(cmp.Or(o.Workspace, "default")), true
	}
}
