package secret

import (
	"strconv"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/sys/sum"
)

// The keys of a sensitive map are secret too, but most are words such as "password", which cannot be
// masked wherever they occur. So a copy of the map is recognised as a whole, by a print that is kept
// among the secrets.
const printPrefix = "\x00map\x00"

// A Print gathers the entries of a map or an object, in the order of their keys.
type Print struct{ in sum.Input }

// Add adds an entry. Its value counts only if it is a number or a bool, since strings and maps can be
// recognised by themselves.
func (p *Print) Add(key string, value cty.Value) {
	var text string
	switch value, _ = value.Unmark(); {
	case !value.IsKnown() || value.IsNull():
	case value.Type() == cty.Number:
		nearest, _ := value.AsBigFloat().Float64()
		text = strconv.FormatFloat(nearest, 'f', -1, 64)
	case value.Type() == cty.Bool:
		text = strconv.FormatBool(value.True())
	}
	p.in = p.in.Text(key).Text(text)
}

func (p *Print) text() string {
	whole := p.in.Sum()
	return printPrefix + string(whole[:])
}

// AppendMap adds to secrets the print of an unmarked value that is sensitive, if it is a map or an
// object with entries.
func AppendMap(secrets []string, v cty.Value) []string {
	if ty := v.Type(); !ty.IsMapType() && !ty.IsObjectType() || v.LengthInt() == 0 {
		return secrets
	}
	var p Print
	for key, value := range v.Elements() {
		p.Add(key.AsString(), value)
	}
	return append(secrets, p.text())
}

// HasMaps reports whether HasMap can be true of anything.
func (s *Set) HasMaps() bool { return s != nil && s.maps }

// HasMap reports whether the entries are those of a sensitive map.
func (s *Set) HasMap(entries Print) bool { return s.Has(entries.text()) }
