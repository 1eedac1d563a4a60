package dialect

import "strings"

// A Feature is syntax or a behaviour that came with some release. It holds the first release of
// each CLI that has it, or zero if none does.
type Feature struct{ first [len(products)]Release }

const never = ""

// What the language gained, with the first release of Terraform and of OpenTofu to have it.
var (
	RemovedBlocks         = since("1.7", "1.7")
	RemovedLifecycle      = since("1.7", "1.10")
	ImportForEach         = since("1.7", "1.7")
	ImportIdentity        = since("1.12", "1.12")
	ProviderFunctions     = since("1.8", "1.7")
	MovesAcrossTypes      = since("1.8", "1.10")
	ProviderForEach       = since(never, "1.9")
	Ephemerals            = since("1.10", "1.11")
	WriteOnly             = since("1.11", "1.11")
	Enabled               = since(never, "1.11")
	TofuEncodingFunctions = since(never, "1.7")
)

func since(terraformRelease, tofuRelease string) Feature {
	var f Feature
	for product, text := range [...]string{terraform: terraformRelease, openTofu: tofuRelease} {
		if strings.Count(text, ".") == 1 {
			text += ".0"
		}
		f.first[product], _ = ParseRelease(text)
	}
	return f
}

// First returns the first release of d's CLI that has a feature, if any does.
func (d Dialect) First(f Feature) (Release, bool) {
	first := f.first[d.product]
	return first, first != Release{}
}

// Has reports whether the release has a feature. Ask it about behaviour.
func (d Dialect) Has(f Feature) bool {
	first, ok := d.First(f)
	return ok && !d.Release().Before(first)
}

// Accepts is [Dialect.Has] for syntax. A release that is only presumed is given the benefit of the
// doubt, up to the pinned one: who writes newer syntax has more likely upgraded than erred.
func (d Dialect) Accepts(f Feature) bool {
	return d.Has(f) || !d.confirmed && d.Pinned().Has(f)
}
