package query

import (
	"io"
	"path/filepath"
	"strings"

	"planls/internal/model/plan"
	"planls/internal/view/hint"
	"planls/internal/view/render"
	"planls/internal/view/sarif"
)

// The formats in which a plan is written. JSON alone is not masked, as the CLI's is not.
const (
	Terraform = "terraform"
	Clear     = "clear"
	Annotated = "annotated"
	Markdown  = "markdown"
	JSON      = "json"
	SARIF     = "sarif"
)

// Write writes the plan of one unit, whose ID may be empty. With no format, it takes the nearest to what the
// plan's own CLI prints.
func Write(w io.Writer, p *plan.Plan, id, format string, opts render.Options) error {
	switch {
	case format == JSON:
		return render.JSON(w, p)
	case format == Annotated:
		return hint.Annotate(w, p, opts.Color)
	case format == Markdown && id != "":
		return render.MarkdownOf(w, titleOf(id, p.Dir), p)
	case format == Markdown:
		return render.Markdown(w, p)
	case format == Clear || format == "" && !render.HasTerraformForm(p):
		return render.Clear(w, p, opts)
	}
	return render.Terraform(w, p, opts)
}

// WriteAlone is Write for the one unit that was found, with its problems. Only SARIF has a form for one with no plan.
func WriteAlone(w io.Writer, found Units, format string, opts render.Options) error {
	switch u := found.Units[0]; {
	case format == SARIF:
		return WriteUnits(w, found, format, opts)
	case u.Plan == nil:
		return nil
	case format == JSON:
		return render.JSON(w, u.WithProblems())
	default:
		return Write(w, u.Plan, u.ID, format, opts)
	}
}

// WriteUnits is Write for several units.
func WriteUnits(w io.Writer, found Units, format string, opts render.Options) error {
	units := found.Units
	switch format {
	case JSON:
		return render.UnitsJSON(w, found.Top, units)
	case SARIF:
		return sarif.Write(w, found.Top, units, found.Problems)
	case Annotated:
		return hint.AnnotateUnits(w, units, opts.Color)
	case "":
		format = Terraform
	}
	return render.Units(w, units, format, opts)
}

// titleOf names a unit at the top of its repository after its folder, since a dot tells a reader nothing.
func titleOf(id, dir string) string {
	if id == "." || strings.HasPrefix(id, ".@") {
		return filepath.Base(dir) + id[len("."):]
	}
	return id
}
