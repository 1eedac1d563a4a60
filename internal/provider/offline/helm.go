package offline

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/provider"
)

// helm plans a release from its chart, of which it uses only the version. A local chart is read where
// it is. For an exact version from a repository, the listener plays the repository.
var helm = &Profile{
	Mode:         Placeholder,
	env:          clusterAtListener,
	withhold:     []string{"experiments"}, // the one experiment renders each chart against the cluster
	impliedFiles: chartFiles,
	prepare:      prepareRelease,
	answer:       answerHelm,
}

// clusterAtListener keeps a provider from Kubernetes's default, which is a cluster on localhost.
func clusterAtListener(listener string) []string { return []string{"KUBE_HOST=http://" + listener} }

// chartFiles names the file that holds a local chart's version.
func chartFiles(dir string, config cty.Value) []string {
	chart := text(config, "chart")
	if !couldBePath(chart) || strings.Contains(chart, "://") {
		return nil
	}
	return []string{inFolder(dir, chart) + string(filepath.Separator) + "Chart.yaml"}
}

var (
	exactVersion = regexp.MustCompile(`^v?\d+\.\d+\.\d+([-+][\w.+-]+)?$`)
	chartName    = regexp.MustCompile(`^\w[\w.-]*$`)
)

func prepareRelease(s *Setup, dir string, request provider.PlanRequest) Preparation {
	config, prior := request.Config, request.Prior.Value
	if config.IsNull() {
		return Preparation{}
	}
	chart, repository, version := text(config, "chart"), text(config, "repository"), text(config, "version")
	switch {
	case s.withheld != "" || text(prior, "manifest") != "":
		return Preparation{Refusal: "needs the cluster to render a manifest"}
	case !attribute(config, "chart").IsKnown() || !attribute(config, "repository").IsKnown():
		return Preparation{Refusal: "does not know the chart yet"}
	case mayBeTrue(config, "verify"):
		return Preparation{Refusal: "cannot verify the chart"}
	case repository == "" && isLocalChart(dir, chart):
		if mayBeTrue(config, "dependency_update") {
			return Preparation{Refusal: "might download dependencies into the chart's folder"}
		}
		return Preparation{}
	case !strings.Contains(repository, "://") || !chartName.MatchString(chart) || mayBeTrue(config, "lint"):
		return Preparation{Refusal: "needs the network to fetch the chart"}
	case !exactVersion.MatchString(version):
		return Preparation{Refusal: "needs the network to choose the chart's version"}
	}
	prepared := Preparation{Attribute: "repository", Replace: func(repository string) string {
		// Plain HTTP goes to the listener as a proxy, so the name is never looked up.
		return fmt.Sprintf("http://charts.invalid%s%s%.8x/%s/%s", ownPaths, chartsPath, sha256.Sum256([]byte(repository)), chart, version)
	}}
	if chart != text(prior, "chart") || repository != text(prior, "repository") || version != text(prior, "version") {
		prepared.Doubt = "could not check that the repository has this version of the chart"
	}
	return prepared
}

func isLocalChart(dir, chart string) bool {
	if !couldBePath(chart) {
		return false
	}
	info, err := os.Stat(inFolder(dir, chart))
	return err == nil && (info.IsDir() || info.Mode().IsRegular())
}

func mayBeTrue(config cty.Value, name string) bool {
	value := attribute(config, name)
	return !value.IsKnown() || value.RawEquals(cty.True)
}

const chartsPath = "charts/"

// answerHelm serves a repository whose one chart is empty, and has the name and version in its path.
func answerHelm(_ *Setup, operation string, w http.ResponseWriter) bool {
	path, ok := strings.CutPrefix(operation, chartsPath)
	parts := strings.Split(path, "/")
	if !ok || len(parts) != 4 {
		return false
	}
	name, version, file := parts[1], parts[2], parts[3]
	chart := map[string]any{"apiVersion": "v2", "name": name, "version": version}
	// JSON is YAML. A write fails only if the provider has hung up.
	if file == "index.yaml" {
		chart["urls"] = []string{name + "-" + version + ".tgz"} // Helm caches downloads by this name.
		_ = json.NewEncoder(w).Encode(map[string]any{"apiVersion": "v1", "entries": map[string]any{name: []any{chart}}})
		return true
	}
	content, _ := json.Marshal(chart)
	zipped := gzip.NewWriter(w)
	archive := tar.NewWriter(zipped)
	_ = archive.WriteHeader(&tar.Header{Name: name + "/Chart.yaml", Mode: 0o600, Size: int64(len(content))})
	_, _ = archive.Write(content)
	_ = archive.Close()
	_ = zipped.Close()
	return true
}
