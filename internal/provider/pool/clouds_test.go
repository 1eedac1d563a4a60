package pool_test

import (
	"errors"
	"flag"
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/state"
	"planls/internal/provider"
	"planls/internal/provider/pool"
	"planls/internal/testing/lab"
)

const (
	aws = "hashicorp/aws"
	vpc = `cidr_block = "10.0.0.0/16"`
)

var oldReleases = flag.Bool("old-releases", false, "also configure the older releases of the AWS provider again")

// stateOf returns a state whose objects have the given attributes.
func stateOf(source string, attributes ...string) *state.State {
	s := &state.State{}
	for _, json := range attributes {
		s.Objects = append(s.Objects, &state.Object{Provider: addr.ProviderConfig{Provider: address(source)}, JSON: []byte(json)})
	}
	return s
}

func TestAWS(t *testing.T) {
	opts := folder(t, aws)
	opts.Env = []string{"TF_AWS_DEFAULT_TAGS_stage=prod"}
	unconfigured(t, open(t, opts), aws) // fills the cache
	p := open(t, opts)
	p.SetState(stateOf(aws, `{"arn":"arn:aws:ec2:eu-west-1:123456789012:vpc/vpc-1"}`))
	// For real, each of these would need a file, a program or the network.
	const config = `region = "eu-west-1"; profile = "none"; max_retries = 25
		assume_role { role_arn = "arn:aws:iam::123456789012:role/admin" }
		default_tags { tags = { team = "net" } }`
	c := connect(t, p, aws, config)

	t.Run("replaces, with default tags", func(t *testing.T) {
		response := c.plan("aws_vpc", c.applied("aws_vpc", "vpc-1", vpc), `cidr_block = "10.1.0.0/16"`)
		wantReplace(t, response, "cidr_block")
		wantDoubt(t, response, "")
		if tags := response.Planned.GetAttr("tags_all"); !tags.RawEquals(cty.MapVal(map[string]cty.Value{"team": cty.StringVal("net"), "stage": cty.StringVal("prod")})) {
			t.Errorf("tags_all = %#v", tags)
		}
	})
	t.Run("doubts only the call that asked the network", func(t *testing.T) {
		const instance = `ami = "ami-1"; instance_type = %q`
		prior := c.applied("aws_instance", "i-1", fmt.Sprintf(instance, "t3.micro"))
		wantDoubt(t, c.plan("aws_instance", prior, fmt.Sprintf(instance, "t3.large")), "")

		requests := []provider.PlanRequest{c.request("aws_instance", prior, fmt.Sprintf(instance, "t4g.micro"))}
		for i := range 30 {
			requests = append(requests, c.request("aws_vpc", cty.NilVal, fmt.Sprintf(`cidr_block = "10.%d.0.0/16"`, i)))
		}
		var group sync.WaitGroup
		for _, request := range requests {
			group.Go(func() {
				response, err := c.Plan(t.Context(), request)
				if err != nil {
					t.Error(err)
				}
				wantDoubt(t, response, map[string]string{"aws_instance": "instance types"}[request.TypeName])
			})
		}
		group.Wait()
	})
	t.Run("plans a table that it cannot describe", func(t *testing.T) {
		const table = `name = "table"; billing_mode = "PAY_PER_REQUEST"; hash_key = "k"; attribute {; name = "k"; type = "S"; }`
		prior := c.applied("aws_dynamodb_table", "table", table)
		wantDoubt(t, c.plan("aws_dynamodb_table", prior, table), "")
		// An index in another resource could excuse this attribute.
		_, err := c.Plan(t.Context(), c.request("aws_dynamodb_table", prior, table+`; attribute {; name = "other"; type = "S"; }`))
		if !errors.Is(err, provider.ErrOffline) {
			t.Errorf("error = %v", err)
		}
	})
	t.Run("reads the pure data sources", func(t *testing.T) {
		for typeName, config := range map[string]string{
			"aws_arn":                                       `arn = "arn:aws:s3:::bucket"`,
			"aws_billing_service_account":                   "",
			"aws_cloudtrail_service_account":                "",
			"aws_default_tags":                              "",
			"aws_ecr_lifecycle_policy_document":             `rule {; priority = 1; selection {; tag_status = "any"; count_type = "imageCountMoreThan"; count_number = 1; }; }`,
			"aws_elastic_beanstalk_hosted_zone":             "",
			"aws_elb_hosted_zone_id":                        "",
			"aws_elb_service_account":                       "",
			"aws_iam_policy_document":                       `statement { actions = ["s3:*"] }`,
			"aws_lb_hosted_zone_id":                         "",
			"aws_route53_traffic_policy_document":           "",
			"aws_sagemaker_prebuilt_ecr_image":              `repository_name = "kmeans"`,
			"aws_service":                                   `service_id = "s3"`,
			"aws_service_principal":                         `service_name = "s3"`,
			"aws_cloudfront_log_delivery_canonical_user_id": "",
		} {
			t.Run(typeName, func(t *testing.T) {
				c := c
				c.t = t
				if c.read(addr.Data, typeName, config).IsNull() {
					t.Error("no result")
				}
			})
		}
		wantText(t, c.read(addr.Data, "aws_region", ""), "region", "eu-west-1")
		wantText(t, c.read(addr.Data, "aws_partition", ""), "partition", "aws")
	})
	t.Run("needs one process, whatever the credentials", func(t *testing.T) {
		if connect(t, p, aws, config+`; access_key = "a"; secret_key = unknown`).Configured != c.Configured {
			t.Error("credentials made a difference")
		}
		wantCalls(t, p, "Start", 1)
		wantCalls(t, p, "GetProviderSchema", 0)
	})
	t.Run("reports a wrong region", func(t *testing.T) {
		_, diags, err := c.Configure(t.Context(), c.decode(c.schemas.Config(), `region = "eu-wes"`))
		if err != nil || !diags.HasErrors() || !strings.Contains(diags[0].Summary, "eu-wes") {
			t.Errorf("diagnostics %+v, error %v", diags, err)
		}
	})
	t.Run("knows its partition", func(t *testing.T) {
		wantText(t, connect(t, p, aws, `region = "us-gov-west-1"`).read(addr.Data, "aws_partition", ""), "partition", "aws-us-gov")
	})
}

func TestOlderAWSReleases(t *testing.T) {
	for _, version := range lab.OldProviders[aws] {
		t.Run(version, func(t *testing.T) {
			p := open(t, folderAt(t, aws, version))
			p.SetState(stateOf(aws, `{"arn":"arn:aws-cn:ec2:cn-north-1:123456789012:vpc/vpc-1"}`))
			c := connect(t, p, aws, `profile = "none"; default_tags { tags = { team = "net" } }`)
			response := c.plan("aws_vpc", c.applied("aws_vpc", "vpc-1", vpc), `cidr_block = "10.1.0.0/16"`)
			wantReplace(t, response, "cidr_block")
			wantDoubt(t, response, "")
			if tags := response.Planned.GetAttr("tags_all"); !tags.RawEquals(cty.MapVal(map[string]cty.Value{"team": cty.StringVal("net")})) {
				t.Errorf("tags_all = %#v", tags)
			}
			const table = `name = "table"; billing_mode = "PAY_PER_REQUEST"; hash_key = "k"; attribute {; name = "k"; type = "S"; }`
			wantDoubt(t, c.plan("aws_dynamodb_table", c.applied("aws_dynamodb_table", "table", table), table), "")
			wantText(t, c.read(addr.Data, "aws_partition", ""), "partition", "aws-cn")
			wantText(t, c.read(addr.Data, "aws_region", ""), "name", "cn-north-1")
		})
	}
}

func TestAWSRegionFromSurroundings(t *testing.T) {
	const ireland, ohio = `{"region":"eu-west-1"}`, `{"arn":"arn:aws:sqs:us-east-2:123456789012:q"}`
	for _, test := range []struct {
		name, config string
		env, state   []string
		want, doubt  string
	}{
		{name: "environment", env: []string{"AWS_DEFAULT_REGION=us-west-2"}, state: []string{ireland}, want: "us-west-2"},
		{name: "state that agrees", state: []string{ohio, ohio}, want: "us-east-2"},
		{name: "state that differs", state: []string{ireland, ohio, ireland}, want: "eu-west-1", doubt: "guess the region"},
		{
			name: "unknown", config: "region = unknown; default_tags { tags = unknown }", state: []string{ireland}, want: "eu-west-1",
			doubt: "guess the region",
		},
		{name: "nothing", want: "us-east-1", doubt: "guess the region"},
	} {
		t.Run(test.name, func(t *testing.T) {
			opts := folder(t, aws)
			opts.Env = test.env
			p := open(t, opts)
			p.SetState(stateOf(aws, test.state...))
			c := connect(t, p, aws, test.config)
			response := c.plan("aws_vpc", cty.NilVal, vpc)
			wantText(t, response.Planned, "region", test.want)
			wantDoubt(t, response, test.doubt)
			wantDoubt(t, c.plan("aws_vpc", c.applied("aws_vpc", "vpc-1", vpc), vpc), "")

			_, _, err := c.Read(t.Context(), addr.Data, "aws_region", c.config(addr.Data, "aws_region", ""), cty.NilVal)
			if errors.Is(err, provider.ErrOffline) != (test.doubt != "") {
				t.Errorf("reading aws_region: %v", err)
			}
		})
	}
}

func TestGoogle(t *testing.T) {
	const google, bucket = "hashicorp/google", `name = "bucket"; location = %q`
	p := open(t, folder(t, google))
	p.SetState(stateOf(google, `{"project":"shop"}`))
	c := connect(t, p, google, `credentials = "absent.json"; zone = "europe-west1-b"; default_labels = { team = "net" }`)
	response := c.plan("google_storage_bucket",
		c.applied("google_storage_bucket", "bucket", fmt.Sprintf(bucket, "EU")), fmt.Sprintf(bucket, "US"))
	wantReplace(t, response, "location")
	wantDoubt(t, response, "")
	if team := response.Planned.GetAttr("terraform_labels").Index(cty.StringVal("team")); !team.RawEquals(cty.StringVal("net")) {
		t.Errorf("team = %#v", team)
	}
	disk := c.plan("google_compute_disk", cty.NilVal, `name = "disk"`)
	wantText(t, disk.Planned, "project", "shop")
	wantDoubt(t, disk, "")
	if policy := c.read(addr.Data, "google_iam_policy", `binding {; role = "roles/viewer"; members = ["allUsers"]; }`); !strings.Contains(policy.GetAttr("policy_data").AsString(), "allUsers") {
		t.Errorf("policy = %#v", policy)
	}
}

func TestAzure(t *testing.T) {
	const azurerm = "hashicorp/azurerm"
	const account = `name = "account"; resource_group_name = "group"; location = %q; account_tier = "Standard"; account_replication_type = "LRS"`
	const id = "/subscriptions/11111111-2222-3333-4444-555555555555/resourceGroups/group/providers/Microsoft.Storage/storageAccounts/account"
	p := open(t, folder(t, azurerm))
	p.SetState(stateOf(azurerm, fmt.Sprintf(`{"id":%q}`, id)))
	c := connect(t, p, azurerm, `features {}; client_id = "a"; client_secret = "b"; use_oidc = true`)
	response := c.plan("azurerm_storage_account",
		c.applied("azurerm_storage_account", id, fmt.Sprintf(account, "westeurope")), fmt.Sprintf(account, "eastus"))
	wantReplace(t, response, "location")
	wantDoubt(t, response, "")
}

// TestAnAWSProcessForgetsItsLastConfiguration has each setting come and go, for both of the provider's SDKs.
func TestAnAWSProcessForgetsItsLastConfiguration(t *testing.T) {
	const usual = `region = "eu-west-1"`
	configs := []string{
		usual,
		`region = "cn-north-1"; default_tags { tags = { team = "net" } }; ignore_tags { keys = ["Name"] }
			assume_role { role_arn = "arn:aws-cn:iam::123456789012:role/admin" }`,
		`region = "us-east-2"; default_tags { tags = { stage = "prod" } }; skip_requesting_account_id = true`,
		usual + "; skip_region_validation = true",
	}
	versions := []string{""}
	if *oldReleases {
		versions = append(versions, lab.OldProviders[aws]...)
	}
	for _, version := range versions {
		opts := folderAt(t, aws, version)
		answers := func(shared *pool.Shared, config string) string {
			p := shared.Open(opts)
			defer p.Close()
			c := connect(t, p, aws, config)
			all := []cty.Value{
				c.plan("aws_vpc", cty.NilVal, vpc+`; tags = { Name = "a" }`).Planned, c.read(addr.Data, "aws_default_tags", ""),
				c.read(addr.Data, "aws_partition", ""), c.read(addr.Data, "aws_region", ""),
				c.read(addr.Data, "aws_elb_service_account", `region = "us-east-1"`),
			}
			if rule := "aws_vpc_security_group_egress_rule"; c.schemas.Resource(addr.Managed, rule) != nil {
				const text = `security_group_id = "sg-1"; ip_protocol = "-1"; cidr_ipv4 = "10.0.0.0/8"; tags = { Name = "a" }`
				all = append(all, c.plan(rule, cty.NilVal, text).Planned)
			}
			return cty.TupleVal(all).GoString()
		}
		reused := share(t, pool.Limits{})
		first := answers(reused, configs[0])
		for _, config := range configs[1:] {
			got, want := answers(reused, config), first
			if !strings.HasPrefix(config, usual) {
				fresh := share(t, pool.Limits{})
				want = answers(fresh, config)
				fresh.Close()
			}
			if got != want {
				t.Errorf("version %q with %s gives\n%s\nwhere a new process gives\n%s", version, config, got, want)
			}
		}
		if starts := reused.Calls()["Start"]; starts != 1 {
			t.Errorf("version %q was started %d times", version, starts)
		}
		reused.Close()
	}
}

func TestAProcessIsKeptForAUnitUntilItRests(t *testing.T) {
	shared, opts := share(t, pool.Limits{}), folder(t, aws)
	viewed := connect(t, shared.Open(opts), aws, `region = "eu-west-1"`)
	var p *pool.Pool
	for _, root := range []string{"net", "app", "data"} {
		p = shared.Open(opts)
		c := connect(t, p, aws, fmt.Sprintf(`region = "us-east-1"; default_tags { tags = { root = %q } }`, root))
		wantText(t, cty.ObjectVal(c.plan("aws_vpc", cty.NilVal, vpc).Planned.GetAttr("tags_all").AsValueMap()), "root", root)
		p.Rest()
	}
	wantText(t, viewed.plan("aws_vpc", cty.NilVal, vpc).Planned, "region", "eu-west-1")
	wantCalls(t, p, "Start", 2)
	wantCalls(t, p, "ConfigureProvider", 4)
	wantCalls(t, p, "ValidateProviderConfig", 2)
}

func TestUnitsTakeTurnsWhereThereIsRoomForOneProcess(t *testing.T) {
	shared, opts := share(t, pool.Limits{Processes: 1}), folder(t, aws)
	var units sync.WaitGroup
	for _, region := range []string{"us-east-1", "us-east-2", "us-west-1"} {
		c := connect(t, shared.Open(opts), aws, fmt.Sprintf("region = %q", region))
		for i := range 4 {
			units.Go(func() {
				wantText(t, c.plan("aws_vpc", cty.NilVal, fmt.Sprintf(`cidr_block = "10.%d.0.0/16"`, i)).Planned, "region", region)
			})
		}
	}
	units.Wait()
	wantCalls(t, shared.Open(opts), "Start", 1)
}
