// Package dialect names the CLI whose behaviour a plan reproduces.
package dialect

import "fmt"

// A Dialect is Terraform or OpenTofu. The zero value is Terraform.
type Dialect int

// The dialects.
const (
	Terraform Dialect = iota
	OpenTofu
)

// Parse reads the value of the -cli flag.
func Parse(command string) (Dialect, error) {
	for _, d := range []Dialect{Terraform, OpenTofu} {
		if command == d.Command() {
			return d, nil
		}
	}
	return Terraform, fmt.Errorf("unknown CLI %q: want terraform or tofu", command)
}

// String returns the product's name, as its own messages spell it.
func (d Dialect) String() string {
	return [...]string{"Terraform", "OpenTofu"}[d]
}

// Command returns the name of the executable.
func (d Dialect) Command() string {
	return [...]string{"terraform", "tofu"}[d]
}

// Registry returns the host that a provider's source address implies when it names none.
func (d Dialect) Registry() string {
	return [...]string{"registry.terraform.io", "registry.opentofu.org"}[d]
}

// Version returns the release whose language planls implements.
func (d Dialect) Version() string {
	return [...]string{"1.15.5", "1.11.5"}[d]
}

// Predates reports whether release is of a later minor version than the one that planls implements,
// and so may have syntax that planls does not know.
func (d Dialect) Predates(release string) bool {
	var major, minor, knownMajor, knownMinor int
	_, _ = fmt.Sscanf(release, "%d.%d", &major, &minor) // what cannot be read stays zero
	_, _ = fmt.Sscanf(d.Version(), "%d.%d", &knownMajor, &knownMinor)
	return major > knownMajor || major == knownMajor && minor > knownMinor
}

// IsTerraform reports whether d is any release of Terraform.
func (d Dialect) IsTerraform() bool { return d == Terraform }

// IsTofu reports whether d is any release of OpenTofu.
func (d Dialect) IsTofu() bool { return d == OpenTofu }
