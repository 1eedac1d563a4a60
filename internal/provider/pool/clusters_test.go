package pool_test

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/provider"
	"planls/internal/testing/lab"
)

const helm = "hashicorp/helm"

// forbiddenServer returns a loopback address that no provider may call.
func forbiddenServer(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was called", r.URL) }))
	t.Cleanup(server.Close)
	return server.URL
}

func wantOffline(t *testing.T, c client, typeName, text, reason string) {
	t.Helper()
	_, err := c.Plan(t.Context(), c.request(typeName, cty.NilVal, text))
	if !errors.Is(err, provider.ErrOffline) || !strings.Contains(err.Error(), reason) {
		t.Errorf("%s: error = %v, want %q", text, err, reason)
	}
}

func TestHelm(t *testing.T) {
	for version, spelling := range map[string]string{"": "%s = { %s }", lab.OldProviders[helm][0]: "%s { %s }"} {
		t.Run("release "+version, func(t *testing.T) {
			opts, server := folderAt(t, helm, version), forbiddenServer(t)
			p := open(t, opts)
			c := connect(t, p, helm, fmt.Sprintf(spelling, "kubernetes", fmt.Sprintf("host = %q", server)))
			testLocalChart(t, c, opts.Dir)
			testChartFromRepository(t, c, server)
			testChartFromRepository(t, c, "oci://registry.invalid/charts")

			rendering := connect(t, p, helm, fmt.Sprintf(spelling, "experiments", "manifest = true"))
			wantOffline(t, rendering, "helm_release", `name = "web"; chart = "./chart"`, "render a manifest")
		})
	}
}

func testLocalChart(t *testing.T, c client, dir string) {
	const release, chart = `name = "web"; chart = "./chart"`, "apiVersion: v2\nname: web\nversion: %s\n"
	lab.Check(t, lab.WriteFiles(dir, map[string]string{"chart/Chart.yaml": fmt.Sprintf(chart, "0.1.0")}))
	prior := c.applied("helm_release", "web", release)
	wantText(t, prior, "version", "0.1.0")
	wantDoubt(t, c.plan("helm_release", prior, release), "")
	wantReplace(t, c.plan("helm_release", prior, release+`; namespace = "other"`), "namespace")

	needy := fmt.Sprintf(chart, "0.10.0") + "dependencies: [{name: part, version: 1.0.0, repository: 'file://../part'}]\n"
	lab.Check(t, lab.WriteFiles(dir, map[string]string{"needy/Chart.yaml": needy, "chart/Chart.yaml": fmt.Sprintf(chart, "0.10.0")}))
	wantText(t, c.plan("helm_release", prior, release).Planned, "version", "0.10.0")
	wantOffline(t, c, "helm_release", `name = "web"; chart = "./needy"; dependency_update = true`, "download dependencies")
	if entries := must(os.ReadDir(filepath.Join(dir, "needy"))); len(entries) != 1 {
		t.Errorf("the chart's folder now holds %v", entries)
	}
}

func testChartFromRepository(t *testing.T, c client, repository string) {
	release := fmt.Sprintf(`name = "db"; chart = "db"; repository = %q; repository_username = "u"; repository_password = "p"`, repository)
	prior := c.applied("helm_release", "db", release+`; version = "1.2.3"`)
	wantText(t, prior, "repository", repository)

	edited := c.plan("helm_release", prior, release+`; version = "1.2.3"; values = ["a: 1"]`)
	wantDoubt(t, edited, "")
	wantText(t, edited.Planned, "repository", repository)
	wantText(t, edited.Planned, "version", "1.2.3")
	if len(edited.RequiresReplace) > 0 || edited.Planned.GetAttr("metadata").IsKnown() {
		t.Errorf("new values gave %+v", edited)
	}
	upgraded := c.plan("helm_release", prior, release+`; version = "v2.0.0-rc.1"`)
	wantText(t, upgraded.Planned, "version", "v2.0.0-rc.1")
	wantDoubt(t, upgraded, "has this version")
	wantOffline(t, c, "helm_release", release+`; version = "~1.2"`, "choose the chart's version")
	wantOffline(t, c, "helm_release", fmt.Sprintf(`name = "db"; chart = "%s/db.tgz"`, repository), "fetch the chart")
}

func TestKubernetes(t *testing.T) {
	const kubernetes, metadata = "hashicorp/kubernetes", `metadata { name = "a" }; `
	config := fmt.Sprintf(`host = %q; ignore_labels = ["x"]; exec {; api_version = "v1"; command = "absent"; }`, forbiddenServer(t))
	c := connect(t, open(t, folder(t, kubernetes)), kubernetes, config)
	for typeName, text := range map[string]string{
		"kubernetes_namespace_v1":  "",
		"kubernetes_config_map_v1": `data = { k = "v" }`,
		"kubernetes_secret_v1":     `data = { k = "v" }`,
		"kubernetes_service_v1":    `spec {; port { port = 80 }; }`,
		"kubernetes_deployment_v1": `spec {; template {; metadata {}; spec {; container { name = "c" }; }; }; }`,
		"kubernetes_persistent_volume_claim_v1": `spec {; access_modes = ["ReadWriteOnce"]
			resources { requests = { storage = "1Gi" } }; }`,
	} {
		prior := c.applied(typeName, "default/a", metadata+text)
		relabelled := c.plan(typeName, prior, `metadata {; name = "a"; labels = { team = "net" }; }; `+text)
		renamed := c.plan(typeName, prior, `metadata { name = "b" }; `+text)
		wantDoubt(t, relabelled, "")
		name := cty.GetAttrPath("metadata").IndexInt(0).GetAttr("name")
		if cty.NewPathSet(relabelled.RequiresReplace...).Has(name) || !cty.NewPathSet(renamed.RequiresReplace...).Has(name) {
			t.Errorf("%s: a label replaces %#v, and a name %#v", typeName, relabelled.RequiresReplace, renamed.RequiresReplace)
		}
	}
	wantOffline(t, c, "kubernetes_manifest", `manifest = { apiVersion = "v1", kind = "Namespace", metadata = { name = "a" } }`, "")
}
