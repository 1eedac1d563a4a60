package cli

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"planls/internal/testing/lab"
)

func TestFilesChooseTheUnitsThatTheyReach(t *testing.T) {
	files := chain()
	files["README.md"], files["lib/main.tf"], files["apart/gone.tf"], files["notes/gone.txt"] = "", "", "", ""
	var many []string
	for i := range 500 {
		many = append(many, fmt.Sprintf("docs/%d.md", i))
		files[many[i]] = ""
	}
	s := newShell(t, files)
	lab.Commit(t, s.dir)
	s.replace("app/main.tf", "data.terraform_remote_state.up.outputs.id", `"other"`)
	lab.Git(t, s.dir, "rm", "-q", "apart/gone.tf", "notes/gone.txt")

	changed := []string{"app <net delete/create", "web <app delete/create planned [app]"}
	s.wantUnits("plan app/main.tf", 0, changed...)
	s.wantUnits("plan README.md app/main.tf app/main.tf "+strings.Join(many, " "), 0, changed...)
	s.wantUnits("plan apart/gone.tf", 0, "apart no-op")
	s.want("plan -fail-on=replace README.md notes/gone.txt", 0, "No units", "")
	s.want("plan -fail-on=replace lib/main.tf", 0, "No units", "Warning: No unit reads lib/main.tf")
	s.want("plan -fail-on=replace README.md web/main.tf app/main.tf", 3, "Units:", "replace: terraform_data.a (in app)")

	// A slip must not pass for a file that reaches nothing.
	s.want("plan -fail-on=replace ap", 1, "", "there is no folder ap, nor such a file")
	s.want("plan README.md ap/main.tf", 1, "", "there is no folder ap/main.tf, nor such a file")
	s.want("plan notes", 1, "", "there is no folder notes")
	s.want("plan -target=a.b app/main.tf web/main.tf", 1, "", "are for one unit")
	elsewhere := t.TempDir()
	lab.Check(t, lab.WriteFiles(elsewhere, map[string]string{"main.tf": ""}))
	s.want("plan "+filepath.Join(elsewhere, "main.tf"), 1, "", "run planls in its repository")

	s.dir = filepath.Join(s.dir, "net")
	s.wantUnits("plan ../app/main.tf", 0, changed...)
}

func TestAffectedFilesAreJoinedByTheDeletedOnes(t *testing.T) {
	files := chain()
	files["apart/other.tf"] = ""
	s := newShell(t, files)
	lab.Commit(t, s.dir)
	s.replace("web/main.tf", "data.terraform_remote_state.up.outputs.id", `"other"`)
	s.replace("net/main.tf", "output", "# No change.\noutput")
	s.wantUnits("plan -affected apart/main.tf", 0)
	s.wantUnits("plan -affected net/main.tf", 0, "web <app delete/create")
	lab.Git(t, s.dir, "rm", "-q", "apart/main.tf")
	s.wantUnits("plan -affected web/main.tf", 0, "apart delete", "web <app delete/create")
}
