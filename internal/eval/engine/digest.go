package engine

import (
	"maps"
	"slices"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/bounded"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/model/values"
	"planls/internal/sys/sum"
)

// A digest is what the engine needs to know of a value without looking at it again.
type digest struct {
	// sum covers type, nullness, refinements and marks. cty's own equality covers too little, or
	// gives no answer for unknowns.
	sum sum.Sum
	// gaps is what the value rests on and planls lacks.
	gaps []plan.Gap
	// unknown says that some part is known only after apply. A part that is missing does not count.
	unknown bool
	// standIn says that some part is known only because state stands in for what is missing.
	standIn bool
	// secret says that some part is sensitive or ephemeral.
	secret bool
	// gzip says that some string looks like a gzip stream in base64. It is not passed on by include.
	gzip bool
}

// include adds the properties of a part, but not its fingerprint.
func (d *digest) include(part digest) {
	d.gaps = plan.JoinGaps(d.gaps, part.gaps...)
	d.unknown = d.unknown || part.unknown
	d.standIn = d.standIn || part.standIn
	d.secret = d.secret || part.secret
}

// A digester walks a value once.
type digester struct {
	digest
	in sum.Input
	// secrets collects the strings and numbers that are sensitive or ephemeral.
	secrets []string
}

func digestOf(v cty.Value) (digest, []string) {
	d := digester{in: make(sum.Input, 0, 256)}
	d.value(v, enclosingMarks{})
	d.sum = d.in.Sum()
	return d.digest, d.secrets
}

func digestOfMarks(set cty.ValueMarks) digest {
	d, _ := digestOf(cty.True.WithMarks(set))
	return d
}

// enclosingMarks is what the marks on a value's containers say of it.
type enclosingMarks struct {
	secret, assumed bool
	// missing is set within a set that has a gap's mark, since a set takes its elements' marks.
	missing bool
}

func (d *digester) value(v cty.Value, in enclosingMarks) {
	if v.IsMarked() {
		var set cty.ValueMarks
		v, set = v.Unmark()
		secret, gap := d.marks(set)
		in = enclosingMarks{in.secret || secret, in.assumed || gap, in.missing || gap && (!v.IsKnown() || v.Type().IsSetType())}
	}
	ty := v.Type()
	switch {
	case !v.IsKnown():
		d.in = appendType(append(d.in, '?'), ty)
		if ty != cty.DynamicPseudoType {
			d.refinements(v.Range())
		}
		d.unknown = d.unknown || !in.missing
		return
	case v.IsNull():
		d.in = appendType(append(d.in, '0'), ty)
	case ty == cty.String:
		d.gzip = d.gzip || strings.HasPrefix(v.AsString(), "H4sI")
		d.in = append(d.in, 's').Text(v.AsString())
		if in.secret {
			d.secrets = append(d.secrets, v.AsString())
		}
	case ty == cty.Number:
		if err := bounded.CheckNumber(v); err != nil {
			panic(err) // it came from state or a conversion, and guard reports it
		}
		d.in = appendNumber(d.in, v)
		if in.secret {
			d.secrets = secret.Append(d.secrets, v.Mark(marks.Sensitive))
		}
	case ty == cty.Bool:
		d.in = append(d.in, 'b').Bool(v.True())
	case ty.IsCapsuleType():
		d.in = appendType(d.in, ty)
		if c, ok := v.EncapsulatedValue().(*configured); ok {
			d.in = d.in.Add(c.sum())
		}
	default:
		d.elements(v, in)
	}
	d.standIn = d.standIn || in.assumed
}

func (d *digester) marks(set cty.ValueMarks) (secret, gap bool) {
	var gaps []plan.Gap
	for mark := range set {
		if gap, ok := mark.(plan.Gap); ok {
			gaps = plan.JoinGaps(gaps, gap)
		}
	}
	_, sensitive := set[marks.Sensitive]
	_, ephemeral := set[marks.Ephemeral]
	d.in = appendGaps(append(d.in, 'm').Bool(sensitive).Bool(ephemeral), gaps)
	d.gaps, d.secret = plan.JoinGaps(d.gaps, gaps...), d.secret || sensitive || ephemeral
	return sensitive || ephemeral, len(gaps) > 0
}

func appendGaps(in sum.Input, gaps []plan.Gap) sum.Input {
	in = in.Int(len(gaps))
	for _, gap := range gaps {
		in = in.Text(gap.Subject).Text(gap.Reason)
	}
	return in
}

func (d *digester) elements(v cty.Value, in enclosingMarks) {
	ty, length := v.Type(), v.LengthInt()
	d.in = append(d.in, typeTag(ty)).Int(length)
	if length == 0 {
		d.in = appendType(d.in, ty) // otherwise the elements tell the type
	}
	if in.secret {
		d.secrets = secret.AppendMap(d.secrets, v)
	}
	if !ty.IsObjectType() && !ty.IsMapType() {
		for _, element := range values.Elements(v) {
			d.value(element, in)
		}
		return
	}
	for it := v.ElementIterator(); it.Next(); {
		key, element := it.Element()
		d.in = d.in.Text(key.AsString())
		d.value(element, in)
	}
}

func (d *digester) refinements(r cty.ValueRange) {
	d.in = d.in.Bool(r.DefinitelyNotNull())
	switch ty := r.TypeConstraint(); {
	case ty == cty.String:
		d.in = d.in.Text(r.StringPrefix())
	case ty == cty.Number:
		lower, withLower := r.NumberLowerBound()
		upper, withUpper := r.NumberUpperBound()
		d.in = appendNumber(appendNumber(d.in, lower), upper).Bool(withLower).Bool(withUpper)
	case ty.IsCollectionType():
		d.in = d.in.Int(r.LengthLowerBound()).Int(r.LengthUpperBound())
	}
}

func appendNumber(in sum.Input, v cty.Value) sum.Input {
	if !v.IsKnown() {
		return append(in, '?')
	}
	// The precision shows in how many digits a fraction is printed with.
	f := v.AsBigFloat()
	in = f.Append(append(in, 'n'), 'p', 0)
	if !f.IsInt() {
		in = in.Int(int(f.Prec()))
	}
	return append(in, ';')
}

func typeTag(ty cty.Type) byte {
	switch {
	case ty.IsObjectType():
		return 'O'
	case ty.IsTupleType():
		return 'T'
	case ty.IsMapType():
		return 'M'
	case ty.IsListType():
		return 'L'
	case ty.IsSetType():
		return 'S'
	default:
		return 'P'
	}
}

// typeSums spares each absent block a walk over all that it could hold.
var typeSums values.TypeMemo[sum.Sum]

func appendType(in sum.Input, ty cty.Type) sum.Input {
	switch {
	case ty.IsObjectType():
		return append(in, 'O').Add(typeSums.Of(ty, func() sum.Sum { return appendWholeType(nil, ty).Sum() }))
	case ty.IsCollectionType():
		return appendType(append(in, typeTag(ty)), ty.ElementType())
	}
	return appendWholeType(in, ty)
}

func appendWholeType(in sum.Input, ty cty.Type) sum.Input {
	in = append(in, typeTag(ty))
	switch {
	case ty.IsObjectType():
		attrs := ty.AttributeTypes()
		in = in.Int(len(attrs))
		for _, name := range slices.Sorted(maps.Keys(attrs)) {
			in = appendWholeType(in.Text(name), attrs[name])
		}
	case ty.IsTupleType():
		in = in.Int(ty.Length())
		for _, element := range ty.TupleElementTypes() {
			in = appendWholeType(in, element)
		}
	case ty.IsCollectionType():
		in = appendWholeType(in, ty.ElementType())
	default:
		in = in.Text(ty.FriendlyName())
	}
	return in
}
