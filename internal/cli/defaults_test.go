package cli

import (
	"fmt"
	"strings"
	"testing"

	"planls/internal/model/dialect"
	"planls/internal/testing/lab"
)

func TestAnEditOfDefaultTagsIsShownOnce(t *testing.T) {
	lab.Provider(t, "hashicorp/aws")
	main := `provider "aws" {
		region = "eu-west-1"
		default_tags { tags = { Team = "shop" } }
	}`
	var objects []string
	for _, name := range []string{"a", "b", "c"} {
		main += fmt.Sprintf("\nresource \"aws_ecs_cluster\" %[1]q { name = %[1]q }", name)
		objects = append(objects, fmt.Sprintf(`{"mode": "managed", "type": "aws_ecs_cluster", "name": %[1]q,
			"provider": "provider[\"registry.terraform.io/hashicorp/aws\"]", "instances": [{"attributes": {
			"id": %[1]q, "arn": "arn", "name": %[1]q, "region": "eu-west-1", "setting": [], "tags_all": {"Team": "shop"}}}]}`, name))
	}
	s := newShell(t, map[string]string{"main.tf": main, "terraform.tfstate": `{"version": 4, "resources": [` + strings.Join(objects, ",") + "]}"})
	lab.Check(t, lab.QuickInit(dialect.Terraform, s.dir))
	lab.Commit(t, s.dir)
	s.replace("main.tf", "shop", "payments")

	// The annotated format has an editor's hints. There the new value stands only on the edited line.
	for format, each := range map[string]string{"clear": "aws_ecs_cluster.", "annotated": "~ update · default tags\n"} {
		code, out, errs := s.run(t.Context(), "plan -format="+format)
		if code != 0 || strings.Count(out, "payments") != 1 || strings.Count(out, each) != 3 {
			t.Errorf("%s: exit %d, and want the edit once and %q for each block:\n%s%s", format, code, each, out, errs)
		}
	}
}
