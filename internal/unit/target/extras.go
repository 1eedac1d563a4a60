package target

import (
	"maps"
	"path/filepath"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/source"
)

// Extras are the settings that may stand at the top of the settings file as well as in an environment.
type Extras struct {
	// Connect names the providers that may use their real configuration, as "helm" or "hashicorp/helm".
	Connect []string
	// StandIns holds an object with some attributes of a data source, by the address of its block or
	// of one instance.
	StandIns map[string]cty.Value
	// Places says where each of those names is written, unless the file may serve other roots too.
	Places map[string]source.Range
}

// under returns the extras with an environment's over them.
func (x Extras) under(own Extras) Extras {
	if own.Connect != nil {
		x.Connect = own.Connect
	}
	all := map[string]cty.Value{}
	maps.Copy(all, x.StandIns)
	maps.Copy(all, own.StandIns)
	places := map[string]source.Range{}
	maps.Copy(places, x.Places)
	maps.Copy(places, own.Places)
	x.StandIns, x.Places = all, places
	return x
}

var standInHeader = hcl.BlockHeaderSchema{Type: "stand_in", LabelNames: []string{"address"}}

func (r *settingsReader) readExtras(content *hcl.BodyContent) Extras {
	x := Extras{StandIns: map[string]cty.Value{}, Places: map[string]source.Range{}}
	place := func(name string, at hcl.Range) {
		if filepath.Dir(r.file.Path) == r.root {
			x.Places[name] = source.Range{File: r.file, Start: at.Start.Byte, End: at.End.Byte}
		}
	}
	if attribute := content.Attributes["connect"]; attribute != nil {
		if value, ok := r.evaluate(attribute); ok {
			names, err := asStrings(value)
			x.Connect = append([]string{}, names...)
			if err != nil {
				r.fail(attribute.Expr.Range(), "Invalid value for connect", sentence(err))
			}
			for _, name := range names {
				place(name, attribute.Expr.Range())
			}
		}
	}
	for _, block := range content.Blocks.OfType(standInHeader.Type) {
		instance, err := addr.ParseInstance(block.Labels[0])
		if inStack, notThere := addr.ParseStackTarget(block.Labels[0]); err != nil && notThere == nil && !inStack.IsModule() {
			instance, err = addr.Instance(inStack), nil
		}
		if err != nil || instance.Resource.Mode != addr.Data {
			r.fail(block.LabelRanges[0], "Invalid stand-in",
				`It needs the address of a data source, such as "data.aws_ami.base" or "module.net.data.aws_vpc.main".`)
			continue
		}
		if _, repeated := x.StandIns[instance.String()]; repeated {
			r.fail(block.LabelRanges[0], "Duplicate stand-in", "There is another for "+instance.String()+".")
		}
		attributes, diagnostics := block.Body.JustAttributes()
		r.failed(diagnostics)
		given := map[string]cty.Value{}
		for name, attribute := range attributes {
			given[name], _ = r.evaluate(attribute)
		}
		if len(r.problems) == 0 {
			x.StandIns[instance.String()] = cty.ObjectVal(given)
			place(instance.String(), block.LabelRanges[0])
		}
	}
	return x
}
