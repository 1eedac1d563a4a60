// Package dialect names the CLI, and the release of it, whose behaviour a plan reproduces.
// All that differs between releases is in the table of features.go.
package dialect

import "fmt"

// A Dialect is one release of Terraform or OpenTofu. The zero value is [Terraform].
//
// Dialects are equal only if their releases are, so ask [Dialect.IsTofu] to tell the two CLIs apart.
// A test fails on any comparison with [Terraform] or [OpenTofu].
type Dialect struct {
	product   int     // an index of products
	release   Release // zero for the pinned one
	confirmed bool
}

// The two CLIs, each at the release that the tests are pinned to.
var (
	Terraform = Dialect{product: terraform}
	OpenTofu  = Dialect{product: openTofu}
)

const (
	terraform = iota
	openTofu
)

var products = [...]struct {
	name, command, registry string
	oldest, pinned, newest  Release // of oldest and newest, only the minor version counts
}{
	terraform: {"Terraform", "terraform", "registry.terraform.io", Release{1, 5, 0}, Release{1, 15, 5}, Release{1, 16, 0}},
	openTofu:  {"OpenTofu", "tofu", "registry.opentofu.org", Release{1, 6, 0}, Release{1, 11, 5}, Release{1, 12, 0}},
}

// Parse reads the value of the -cli flag.
func Parse(command string) (Dialect, error) {
	for _, d := range []Dialect{Terraform, OpenTofu} {
		if command == d.Command() {
			return d, nil
		}
	}
	return Terraform, fmt.Errorf("unknown CLI %q: want terraform or tofu", command)
}

// IsTerraform reports whether d is any release of Terraform.
func (d Dialect) IsTerraform() bool { return d.product == terraform }

// IsTofu reports whether d is any release of OpenTofu.
func (d Dialect) IsTofu() bool { return d.product == openTofu }

// String returns the product's name, as its own messages spell it.
func (d Dialect) String() string { return products[d.product].name }

// Command returns the name of the executable.
func (d Dialect) Command() string { return products[d.product].command }

// Registry returns the host that a provider's source address implies when it names none.
func (d Dialect) Registry() string { return products[d.product].registry }

// Pinned returns the same CLI at the release that the tests are pinned to.
func (d Dialect) Pinned() Dialect { return Dialect{product: d.product} }

// At returns the same CLI at the release that the user is known to run.
func (d Dialect) At(r Release) Dialect { return Dialect{d.product, r, true} }

// Presumably returns the same CLI at a release that the user is likely to run, though they may have moved on.
func (d Dialect) Presumably(r Release) Dialect { return Dialect{d.product, r, false} }

// Confirmed reports whether the user is known to run this release.
func (d Dialect) Confirmed() bool { return d.confirmed }

// Release returns the release whose behaviour a plan follows.
func (d Dialect) Release() Release {
	if d.release == (Release{}) {
		return products[d.product].pinned
	}
	return d.release
}

// Version returns [Dialect.Release] as text.
func (d Dialect) Version() string { return d.Release().String() }

// Supported returns the first and the last minor version of the CLI that planls follows.
func (d Dialect) Supported() (oldest, newest Release) {
	return products[d.product].oldest, products[d.product].newest
}

// TooOld reports whether the release is older than any that planls follows.
func (d Dialect) TooOld() bool { return d.Release().Before(products[d.product].oldest) }

// TooNew reports whether the release is of a later minor version than any that planls follows,
// and so may have syntax that planls does not know.
func (d Dialect) TooNew() bool { return products[d.product].newest.Before(d.Release().Series()) }

// Predates reports whether the user's CLI may have syntax that d does not accept, given a sign that it
// is the named release. A confirmed release needs no sign.
func (d Dialect) Predates(release string) bool {
	r, ok := ParseRelease(release)
	later := ok && d.Release().Before(r.Series()) && d.Pinned().Release().Before(r.Series())
	return d.TooNew() || later && !d.confirmed
}
