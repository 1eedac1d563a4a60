package render_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestAnEditOfDefaultTagsIsShownOnce(t *testing.T) {
	update := func(address, attribute string) string {
		return `update "` + address + `" {
			before = { ` + attribute + ` = { Team = "shop" } }
			after  = { ` + attribute + ` = { Team = "payments" } }
		}` + "\n"
	}
	p := parsePlan(t, []byte(update("aws_vpc.a", "tags_all")+update("aws_vpc.ab[0]", "tags_all")+update("aws_vpc.ab[1]", "tags_all")+
		update("own.a", "tags")+update("own.b", "tags")))
	const want = `~ update 3 resources
  aws_vpc.a, aws_vpc.ab[0], aws_vpc.ab[1]
  ~ tags_all["Team"] = "shop" -> "payments"

~ update own.a
  ~ tags["Team"] = "shop" -> "payments"

~ update own.b
  ~ tags["Team"] = "shop" -> "payments"

5 to change
`
	if d := cmp.Diff(want, view(t, "clear", p)); d != "" {
		t.Error(d)
	}
}
