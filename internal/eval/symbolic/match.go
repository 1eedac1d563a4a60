package symbolic

import (
	"encoding/hex"
	"encoding/json"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/zclconf/go-cty/cty"
)

// A Fit says whether a stored value may be what a symbolic one stands for.
type Fit int

// The fits.
const (
	Possible     Fit = iota // nothing speaks for it or against it
	Confirmed               // some known part agrees, and none disagrees
	Contradicted            // no value of what is missing gives the stored one
)

// and returns the fit of a value that has two parts.
func (f Fit) and(other Fit) Fit { return max(f, other) }

const (
	// maxPattern is the longest pattern that a symbol carries.
	maxPattern = 1024
	// maxPairs bounds the work of matching a set, which tries each element with each stored one.
	maxPairs = 1 << 14
)

var (
	anySymbol = regexp.MustCompile(opening + `[^` + opening + closing + `]*` + closing)
	// hashed matches what a provider may store in place of long text.
	hashed = regexp.MustCompile(`^(?:[0-9a-f]{32,128}|[A-Za-z0-9+/]{27,}={0,2})$`)
	// fullName matches the start of a cloud's full name for an object, which a provider may store in place of a short one.
	fullName = regexp.MustCompile(`^(?:arn:|https://[\w.-]*googleapis\.com/|projects/|/subscriptions/)`)
)

// A Matcher compares symbolic values with stored ones, which are wholly known and unmarked.
type Matcher struct {
	// Verbatim says that a value is stored just as it was configured. Otherwise a provider may have changed
	// its case, its white space or its form, or kept only a hash, and such a difference counts for nothing.
	Verbatim bool
}

// Fit says whether a stored value may be what a symbolic one stands for.
func (m Matcher) Fit(v, stored cty.Value) Fit {
	switch {
	case isSymbol(v) && patternIn(v.AsString()) == "":
		return Possible
	case v.IsNull() || stored.IsNull():
		return m.differIf(v.IsNull() != stored.IsNull())
	case !isCollection(v) && !isCollection(stored):
		return m.primitive(v, stored)
	case isKeyed(v) && isKeyed(stored):
		return m.object(v, stored)
	case !isCollection(v) || !isCollection(stored) || isKeyed(v) || isKeyed(stored): // such as one block and a list of one
		return m.differIf(true)
	case v.Type().IsSetType() || stored.Type().IsSetType():
		return m.set(v.AsValueSlice(), stored.AsValueSlice())
	case v.LengthInt() != stored.LengthInt():
		return m.differIf(true)
	}
	fit := Possible
	for key, element := range v.Elements() {
		fit = fit.and(m.Fit(element, stored.Index(key)))
	}
	return fit
}

// differIf judges a difference that a provider could have made.
func (m Matcher) differIf(differs bool) Fit {
	if differs && m.Verbatim {
		return Contradicted
	}
	return Possible
}

func (m Matcher) primitive(v, stored cty.Value) Fit {
	text, _ := textOf(v)
	old, _ := textOf(stored)
	if !holdsSymbol(text) && text == old {
		return Confirmed
	}
	if holdsSymbol(text) && matches(patternOf(text), old) {
		return evidenceIn(text)
	}
	if m.Verbatim {
		return Contradicted
	}
	isDocument := strings.ContainsAny(old, "{[") && json.Valid([]byte(old)) || strings.Contains(old, "\n") && strings.Contains(old, ": ")
	if old == "" || isDocument || hashed.MatchString(old) || mayExpandTo(text, old) {
		return Possible
	}
	var loose []string
	for _, literal := range anySymbol.Split(text, -1) {
		loose = append(loose, regexp.QuoteMeta(lettersOf(literal)))
	}
	if !isSymbol(v) && matches(strings.Join(loose, ".*"), lettersOf(old)) || matches("(?i)"+patternOf(text), old) {
		return Possible
	}
	return Contradicted
}

// mayExpandTo reports whether some text may be short for a stored full name, as a network's name is for its link and an
// image's family for its release.
func mayExpandTo(text, stored string) bool {
	scheme := fullName.FindString(stored)
	return scheme != "" && !strings.HasPrefix(text, scheme) && matches(".*"+patternOf(path.Base(text))+".*", path.Base(stored))
}

// lettersOf returns the letters and digits of some text, in lower case.
func lettersOf(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

func evidenceIn(text string) Fit {
	if anySymbol.ReplaceAllString(text, "") == "" {
		return Possible
	}
	return Confirmed
}

func matches(pattern, text string) bool {
	compiled, err := regexp.Compile(`(?s)^(?:` + pattern + `)$`)
	return err != nil || compiled.MatchString(text) // one that is too large rules nothing out
}

// patternOf returns a regular expression for all that some text with symbols may stand for.
func patternOf(text string) string {
	var out strings.Builder
	copied := 0
	for _, at := range anySymbol.FindAllStringIndex(text, -1) {
		out.WriteString(regexp.QuoteMeta(text[copied:at[0]]))
		if pattern := patternIn(text[at[0]:at[1]]); pattern != "" {
			out.WriteString("(?:" + pattern + ")")
		} else {
			out.WriteString(".*")
		}
		copied = at[1]
	}
	return out.String() + regexp.QuoteMeta(text[copied:])
}

// patternIn returns the pattern that a symbol carries, if any.
func patternIn(symbol string) string {
	content := symbol[len(opening) : len(symbol)-len(closing)]
	pattern, _ := hex.DecodeString(content[min(idLength, len(content)):])
	return string(pattern)
}

// patternOfEither returns the pattern of a choice between two values, if both are text or can be.
func patternOfEither(a, b cty.Value) string {
	var patterns []string
	for _, v := range []cty.Value{a, b} {
		text, ok := textOf(v)
		if !ok || len(text) > maxPattern || isSymbol(v) && patternIn(text) == "" {
			return ""
		}
		patterns = append(patterns, patternOf(text))
	}
	return strings.Join(patterns, "|")
}

// object looks only at the attributes that are set, since the others may have defaults.
func (m Matcher) object(v, stored cty.Value) Fit {
	if isOpaque(v) {
		return m.Fit(Keys(v), Keys(stored))
	}
	fit, old := m.differIf(v.LengthInt() != stored.LengthInt()), stored.AsValueMap()
	for name, part := range v.AsValueMap() {
		if was, ok := old[name]; ok {
			fit = fit.and(m.Fit(part, was))
		} else {
			fit = fit.and(m.differIf(true))
		}
	}
	return fit
}

// set allows for elements that turn out to be equal, and so count as one.
func (m Matcher) set(elements, stored []cty.Value) Fit {
	switch {
	case len(stored) == 0:
		return m.differIf(len(elements) > 0)
	case len(stored) > len(elements):
		return Contradicted
	case len(elements)*len(stored) > maxPairs:
		return Possible
	case !m.Verbatim && slices.ContainsFunc(elements, isCollection): // providers rewrite the arguments of rules in too many ways
		return Possible
	}
	fit, made := Possible, make([]bool, len(stored))
	for _, element := range elements {
		best := Contradicted
		if !m.Verbatim && element.RawEquals(cty.StringVal("")) { // the legacy SDK may drop it
			best = Possible
		}
		for i, old := range stored {
			if own := m.Fit(element, old); own != Contradicted {
				made[i] = true
				best = min(best, own)
			}
		}
		fit = fit.and(best)
	}
	if slices.Contains(made, false) {
		return Contradicted
	}
	return fit
}

// MayHaveKey reports whether the result of Keys may have a key.
func MayHaveKey(keys cty.Value, key string) bool {
	if !isCollection(keys) || keys.LengthInt()*keys.LengthInt() > maxPairs {
		return true
	}
	return slices.ContainsFunc(keys.AsValueSlice(), func(element cty.Value) bool {
		return Matcher{Verbatim: true}.Fit(element, cty.StringVal(key)) != Contradicted
	})
}
