package offline

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/state"
	"planls/internal/model/values"
	"planls/internal/schema"
)

// The indexes of aws.ambient.
const (
	awsRegion = iota
	awsAccount
)

const placeholder = "planls-offline"

var aws = &Profile{
	Mode:                 Profiled,
	files:                noFile,
	reconfigurableBefore: 7,
	// The provider learns its account from the listener, unless the user has it skip that.
	keep: []string{
		"region", "default_tags", "ignore_tags", "skip_region_validation", "skip_credentials_validation", "skip_requesting_account_id",
	},
	placeholders: awsPlaceholders,
	toValidate:   withoutDefaultTags,
	ambient: []setting{
		awsRegion:  {name: "region", env: []string{"AWS_REGION", "AWS_DEFAULT_REGION"}, stored: storedAWSRegion, fallback: "us-east-1"},
		awsAccount: {name: "account", configured: configuredAWSAccount, stored: storedAWSAccount, fallback: "000000000000"},
	},
	env: func(listener string) []string {
		// The variables for STS and IAM are for versions that predate AWS_ENDPOINT_URL.
		url := "=http://" + listener
		return []string{"AWS_ENDPOINT_URL" + url, "TF_AWS_STS_ENDPOINT" + url, "TF_AWS_IAM_ENDPOINT" + url, "TF_LOG_PROVIDER_AWS=off"}
	},
	inherit: []string{"TF_AWS_DEFAULT_TAGS_", "TF_AWS_IGNORE_TAGS_"},
	answer:  answerAWS,
	doubt:   doubtAWS,
	sources: pure(
		data("aws_arn"),
		data("aws_billing_service_account"),
		data("aws_cloudfront_log_delivery_canonical_user_id"),
		data("aws_cloudtrail_service_account"),
		data("aws_cloudwatch_log_data_protection_policy_document"),
		data("aws_default_tags"),
		data("aws_ecr_lifecycle_policy_document"),
		data("aws_elastic_beanstalk_hosted_zone"),
		data("aws_elb_hosted_zone_id"),
		data("aws_elb_service_account"),
		data("aws_iam_policy_document"),
		data("aws_lb_hosted_zone_id"),
		data("aws_networkmanager_core_network_policy_document"),
		data("aws_partition"),
		data("aws_region"),
		data("aws_route53_traffic_policy_document"),
		data("aws_sagemaker_prebuilt_ecr_image"),
		data("aws_service"),
		data("aws_service_principal"),
	),
}

func awsPlaceholders(listener string, block *schema.Block) map[string]cty.Value {
	arguments := map[string]cty.Value{
		"access_key":              cty.StringVal(placeholder),
		"secret_key":              cty.StringVal(placeholder),
		"skip_metadata_api_check": cty.True,
		"skip_get_ec2_platforms":  cty.True,
		"max_retries":             cty.NumberIntVal(1),
	}
	// Before 5.27, endpoints in the environment are not enough. The argument that tells those releases
	// came a little later. An endpoints block takes the provider seconds, so it is sent only where it is needed.
	isOld := block.Attributes["token_bucket_rate_limiter_capacity"] == nil
	if endpoints := block.Blocks["endpoints"]; endpoints != nil && isOld && listener != NoListener {
		urls := endpoints.Block.Empty()
		for _, service := range []string{"sts", "iam", "ec2", "dynamodb"} {
			urls = values.WithAttribute(urls, service, cty.StringVal("http://"+listener))
		}
		arguments["endpoints"] = cty.SetVal([]cty.Value{urls})
	}
	return arguments
}

// withoutDefaultTags empties the map that is often a root's own. Each validation has the provider check
// the schemas of all its resources, which takes twenty times as long as configuring it.
func withoutDefaultTags(config cty.Value) cty.Value {
	blocks := attribute(config, "default_tags")
	if !blocks.Type().IsListType() || len(elements(blocks)) != 1 {
		return config
	}
	block := elements(blocks)[0]
	if tags := attribute(block, "tags"); tags.Type().Equals(cty.Map(cty.String)) && tags.IsKnown() {
		emptied := values.WithAttribute(block, "tags", cty.MapValEmpty(cty.String))
		return values.WithAttribute(config, "default_tags", cty.ListVal([]cty.Value{emptied}))
	}
	return config
}

var arnPattern = regexp.MustCompile(`^arn:[^:]*:[^:]*:([^:]*):(\d{12})?:`)

func parseARN(arn string) (region, account string) {
	if match := arnPattern.FindStringSubmatch(arn); match != nil {
		return match[1], match[2]
	}
	return "", ""
}

func storedAWSRegion(o *state.Object, attributes storedAttributes) string {
	// The region of a data source, or of a global service's ARN, need not be the provider's.
	if o.Addr.Resource.Mode != addr.Managed {
		return ""
	}
	if attributes.Region != "" {
		return attributes.Region
	}
	region, _ := parseARN(attributes.ARN)
	return region
}

func storedAWSAccount(o *state.Object, attributes storedAttributes) string {
	switch resource := o.Addr.Resource; {
	case resource.Type == "aws_caller_identity":
		return attributes.AccountID
	case resource.Mode == addr.Managed:
		_, account := parseARN(attributes.ARN)
		return account
	}
	return ""
}

// configuredAWSAccount returns the account of the last role assumed, or the only one allowed.
func configuredAWSAccount(config cty.Value) string {
	if roles := elements(attribute(config, "assume_role")); len(roles) > 0 {
		if _, account := parseARN(text(roles[len(roles)-1], "role_arn")); account != "" {
			return account
		}
	}
	if allowed := elements(attribute(config, "allowed_account_ids")); len(allowed) == 1 && allowed[0].IsKnown() && !allowed[0].IsNull() {
		return allowed[0].AsString()
	}
	return ""
}

// partitions maps the prefixes of region names outside the commercial partition.
var partitions = map[string]string{
	"cn-": "aws-cn", "us-gov-": "aws-us-gov", "eusc-": "aws-eusc",
	"us-iso-": "aws-iso", "us-isob-": "aws-iso-b", "eu-isoe-": "aws-iso-e", "us-isof-": "aws-iso-f",
}

// answerAWS tells the provider its account and partition, which it builds ARNs and defaults from.
func answerAWS(s *Setup, operation string, w http.ResponseWriter) bool {
	switch operation {
	case "GetUser":
		// What a role is told. The provider then asks STS.
		w.WriteHeader(http.StatusForbidden)
		fmt.Fprint(w, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>")
	case "GetCallerIdentity":
		partition := "aws"
		for prefix, name := range partitions {
			if strings.HasPrefix(s.settings[awsRegion].value, prefix) {
				partition = name
			}
		}
		fmt.Fprintf(w, "<GetCallerIdentityResponse><GetCallerIdentityResult>"+
			"<Arn>arn:%s:iam::%s:root</Arn><UserId>%[2]s</UserId><Account>%[2]s</Account>"+
			"</GetCallerIdentityResult></GetCallerIdentityResponse>",
			partition, html.EscapeString(s.settings[awsAccount].value))
	default:
		return false
	}
	return true
}

func doubtAWS(operation string, prior, planned cty.Value) string {
	switch operation {
	case "DescribeTable":
		// The answer only excuses attributes that other resources index, so a plan that passes
		// without it is the same with it.
		return ""
	case "DescribeInstanceTypes":
		// A change of processor architecture forces replacement, and a family has only one.
		before, _, _ := strings.Cut(text(prior, "instance_type"), ".")
		after, _, _ := strings.Cut(text(planned, "instance_type"), ".")
		if before != "" && before == after {
			return ""
		}
		return "could not look up the instance types"
	}
	return unreachable
}
