package offline

import (
	"bytes"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/state"
	"planls/internal/provider/wire"
	"planls/internal/schema"
)

// setUp configures a profile with string arguments.
func setUp(t *testing.T, profile *Profile, arguments map[string]string, objects ...*state.Object) *Setup {
	t.Helper()
	block, config := &schema.Block{Attributes: map[string]*schema.Attribute{}}, map[string]cty.Value{}
	for name, value := range arguments {
		block.Attributes[name], config[name] = &schema.Attribute{Type: cty.String, Optional: true}, cty.StringVal(value)
	}
	setup, err := profile.Setup(block, cty.ObjectVal(config), profile.Hints(nil, objects))
	if err != nil {
		t.Fatal(err)
	}
	return setup
}

func TestCredentialsAreNeverPassed(t *testing.T) {
	arguments := map[string]string{}
	for _, name := range []string{
		"access_key", "secret_key", "token", "profile", "credentials", "access_token", "client_secret", "password", "exec", "endpoints",
		"host", "new_way_in",
	} {
		arguments[name] = "canary"
	}
	for name, profile := range profiles {
		sent := wire.ConfigureRequest("1", setUp(t, profile, arguments).Config(NoListener)).Body
		if bytes.Contains(sent, []byte("canary")) != (profile.Mode == Plain) {
			t.Errorf("%s (%s) is sent %q", name, profile.Mode, sent)
		}
	}
}

func TestWithheldDefaultsAreADoubt(t *testing.T) {
	profile, object := ProfileOf(addr.Provider{Namespace: "example", Type: "cloud"}), cty.EmptyObjectVal
	for argument, want := range map[string]string{"api_key": "", "default_tags": "was not given its default_tags"} {
		if got := setUp(t, profile, map[string]string{argument: "x"}).Doubt(object, object, object, nil); got != want {
			t.Errorf("%s: doubt = %q", argument, got)
		}
	}
}

func TestListenerTellsTheAccountAndRefusesTheRest(t *testing.T) {
	sandbox, err := aws.NewSandbox()
	if err != nil {
		t.Fatal(err)
	}
	defer sandbox.Close()
	listener := sandbox.Adopt(setUp(t, aws, map[string]string{"region": "cn-north-1"},
		&state.Object{JSON: []byte(`{"arn":"arn:aws-cn:iam::123456789012:role/r"}`)}))
	ask := func(action string) (int, string) {
		response, err := http.PostForm("http://"+listener, url.Values{"Action": {action}})
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		return response.StatusCode, string(body)
	}

	ask("Earlier")
	then := sandbox.Now()
	if _, body := ask("GetCallerIdentity"); !strings.Contains(body, "arn:aws-cn:iam::123456789012:root") {
		t.Errorf("identity = %s", body)
	}
	if status, _ := ask("DescribeVpcs"); status != http.StatusBadRequest {
		t.Errorf("status = %d", status)
	}
	if refused := sandbox.RefusedSince(then); !slices.Equal(refused, []string{"DescribeVpcs"}) {
		t.Errorf("refused = %q", refused)
	}
}

func TestTheObjectsOfAnAliasDoNotSettleARegion(t *testing.T) {
	region := cty.ObjectVal(map[string]cty.Value{"region": cty.StringVal("eu-west-3")})
	for alias, want := range map[string]string{"": "", "paris": "region"} {
		object := &state.Object{JSON: []byte(`{"region":"eu-west-3"}`)}
		object.Provider.Alias = alias
		if got := setUp(t, aws, nil, object).Guessed(cty.EmptyObjectVal, region); got != want {
			t.Errorf("with the alias %q, the guess is %q", alias, got)
		}
	}
}
