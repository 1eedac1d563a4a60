package dialect

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/hashicorp/go-version"
)

// A Release is a version of a CLI. A prerelease counts as the release that it leads to, as it does
// when the CLIs check required_version.
type Release struct{ Major, Minor, Patch int }

var releasePattern = regexp.MustCompile(`^v?(\d{1,4})\.(\d{1,4})\.(\d{1,4})(?:[-+][\w.+-]+)?$`)

// ParseRelease reads a whole version, such as 1.5.7 or v1.16.0-rc2.
func ParseRelease(text string) (Release, bool) {
	match := releasePattern.FindStringSubmatch(text)
	if match == nil {
		return Release{}, false
	}
	var numbers [3]int
	for i := range numbers {
		numbers[i], _ = strconv.Atoi(match[i+1]) // the pattern allows only a few digits
	}
	r := Release{numbers[0], numbers[1], numbers[2]}
	return r, r != Release{}
}

func (r Release) String() string { return fmt.Sprintf("%d.%d.%d", r.Major, r.Minor, r.Patch) }

// Series returns the first release of the same minor version.
func (r Release) Series() Release { return Release{r.Major, r.Minor, 0} }

// Compare orders releases from the oldest.
func (r Release) Compare(other Release) int {
	return cmp.Or(r.Major-other.Major, r.Minor-other.Minor, r.Patch-other.Patch)
}

// Before reports whether r is older than other.
func (r Release) Before(other Release) bool { return r.Compare(other) < 0 }

// Meets reports whether the release satisfies a required_version.
func (r Release) Meets(constraints version.Constraints) bool {
	return constraints.Check(version.Must(version.NewVersion(r.String())))
}

var namedVersion = regexp.MustCompile(`\d{1,4}(\.\d{1,4}){0,2}`)

// Nearest returns the 1.x release that meets a required_version and is nearest to d's own: the latest
// that is no later, or else the first that is.
func (d Dialect) Nearest(constraints version.Constraints) (Release, bool) {
	own := d.Release()
	candidates := []Release{own}
	for _, c := range constraints {
		if named, err := version.NewVersion(namedVersion.FindString(c.String())); err == nil {
			s := named.Segments()
			candidates = append(candidates, Release{s[0], s[1], s[2]}, Release{s[0], s[1], s[2] + 1}, Release{s[0], s[1] + 1, 0},
				Release{s[0], s[1], max(s[2]-1, 0)}, Release{s[0], max(s[1]-1, 0), 0})
		}
	}
	candidates = slices.DeleteFunc(candidates, func(r Release) bool { return r.Major != 1 || !r.Meets(constraints) })
	if len(candidates) == 0 {
		return Release{}, false
	}
	slices.SortFunc(candidates, Release.Compare)
	later, found := slices.BinarySearchFunc(candidates, own, Release.Compare)
	if found || later == 0 {
		return candidates[later], true
	}
	return candidates[later-1], true
}
