package engine

import (
	"bytes"
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/eval/symbolic"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/state"
	"planls/internal/schema"
	"planls/internal/sys/sum"
)

// A providerScope says where a provider block makes its data sources look. A result in state that was
// read in another region, account or project is no answer, though the data source's own arguments match.
type providerScope struct {
	// settings covers the value of each argument that may matter.
	settings sum.Sum
	// places holds each of the placeArguments that is known. account is that of AWS, if the block settles it.
	places  map[string]string
	account string
	// edited lists the arguments that may matter, and that may differ from the baseline's.
	edited []string
}

func (s providerScope) appendTo(in sum.Input) sum.Input {
	return in.Add(s.settings).Add(sum.Of(s.edited...))
}

// irrelevantToReads lists the provider arguments that are known not to change what a data source finds.
var irrelevantToReads = []string{"default_tags", "ignore_tags", "default_labels", "features", "max_retries", "retry_mode"}

// placeArguments say where to look, and have the same name in the results that record them.
var placeArguments = []string{"region", "project", "subscription_id"}

// accountArguments choose an AWS account, and do nothing else that bears on a data source.
var accountArguments = []string{"assume_role", "assume_role_with_web_identity", "profile", "allowed_account_ids", "forbidden_account_ids"}

// placeVariables lists, by provider and argument, the variables of the environment that stand in for it.
var placeVariables = map[string][]string{
	"aws.region":              {"AWS_REGION", "AWS_DEFAULT_REGION"},
	"google.project":          {"GOOGLE_PROJECT", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT"},
	"google.region":           {"GOOGLE_REGION", "GCLOUD_REGION", "CLOUDSDK_COMPUTE_REGION"},
	"azurerm.subscription_id": {"ARM_SUBSCRIPTION_ID"},
}

// compareProvider works out the scope of a provider block from its value, and whether it is edited.
func (v *eval) compareProvider(c *configured, decl *config.Provider, block *schema.Block, value cty.Value) {
	body, arguments := v.symbolicBody(decl.Body, decl.Refs), value.AsValueMap()
	// Another credential is most often for the same account.
	isCredential := func(name string) bool {
		attr := block.Attributes[name]
		return attr != nil && attr.Sensitive && !slices.Contains(placeArguments, name) || arguments[name].HasMarkDeep(marks.Ephemeral)
	}
	c.scope.places = v.placesOf(arguments)
	c.scope.account = accountOf(arguments)
	var settings sum.Input
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if isCredential(name) || slices.Contains(irrelevantToReads, name) {
			continue
		}
		d, _ := digestOf(arguments[name])
		settings = settings.Add(d.sum).Text(c.scope.places[name])
		if len(d.gaps) > 0 {
			settings = settings.Add(symbolic.Sum(body.argument(name)))
		}
	}
	c.scope.settings = settings.Sum()

	// Loading the baseline may run git, so it is left alone unless something needs the answer.
	isData := func(o *state.Object) bool { return o.Addr.Resource.Mode == addr.Data }
	if v.Baseline == nil || len(c.gaps) == 0 && v.Assume == nil && !v.isStack() && !slices.ContainsFunc(v.State.Objects, isData) {
		return
	}
	for _, e := range v.editedSettings(body) {
		if _, declared := arguments[e.name]; !declared || isCredential(e.name) {
			continue
		}
		v.noteEdit(c, e)
		if !slices.Contains(irrelevantToReads, e.name) {
			c.scope.edited = append(c.scope.edited, e.name)
		}
	}
	if len(c.gaps) == 0 {
		c.edits = nil
	}
}

func (v *eval) placesOf(arguments map[string]cty.Value) map[string]string {
	places := map[string]string{}
	for _, name := range placeArguments {
		value, declared := arguments[name]
		places[name] = knownString(value)
		if !declared || !value.IsNull() {
			continue
		}
		for _, variable := range placeVariables[strings.TrimSuffix(v.node.source.Type, "-beta")+"."+name] {
			places[name] = cmp.Or(places[name], v.recordFile(readEnv, variable))
		}
	}
	return places
}

var (
	arnAccount    = regexp.MustCompile(`^arn:[\w-]+:[\w-]+:[\w-]*:(\d{12}):`)
	storedAccount = regexp.MustCompile(`"arn":\s*"arn:[\w-]+:[\w-]+:[\w-]*:(\d{12}):`)
)

// accountOf returns the AWS account that a provider block's arguments settle, or nothing.
func accountOf(arguments map[string]cty.Value) string {
	elements := func(name string) []cty.Value {
		if v, _ := arguments[name].UnmarkDeep(); v != cty.NilVal && v.IsKnown() && !v.IsNull() && v.CanIterateElements() {
			return v.AsValueSlice()
		}
		return nil
	}
	if allowed := elements("allowed_account_ids"); len(allowed) == 1 {
		return knownString(allowed[0])
	}
	roles := slices.Concat(elements("assume_role_with_web_identity"), elements("assume_role"))
	if len(roles) == 0 {
		return ""
	}
	arn, _ := valueAt(roles[len(roles)-1], cty.GetAttrPath("role_arn"))
	if match := arnAccount.FindStringSubmatch(knownString(arn)); match != nil {
		return match[1]
	}
	return ""
}

// storedAccounts lists the AWS accounts in which the objects of a provider block are. A stored
// aws_caller_identity settles that alone.
func (s *resourceEval) storedAccounts(of addr.ProviderConfig) []string {
	side := s.useBase()
	if known, ok := side.accounts.Load(of); ok {
		accounts, _ := known.([]string)
		return accounts
	}
	var callers, owners []string
	for _, o := range s.State.Objects {
		isCaller := o.Addr.Resource.Type == callerIdentity
		if o.Provider != of || o.Assumed != nil || !isCaller && o.Addr.Resource.Mode != addr.Managed {
			continue
		}
		if match := storedAccount.FindSubmatch(o.JSON); match != nil && isCaller {
			callers = append(callers, string(match[1]))
		} else if match != nil {
			owners = append(owners, string(match[1]))
		}
	}
	if len(callers) > 0 {
		owners = callers
	}
	slices.Sort(owners)
	owners = slices.Compact(owners)
	side.accounts.Store(of, owners)
	return owners
}

// wasReadElsewhere reports whether a stored result may be from another place than the provider looks in
// now. predatesBase says that the baseline has its block, so that edits since then came after the read.
func (s *resourceEval) wasReadElsewhere(o *state.Object, stored cty.Value, predatesBase bool) bool {
	scope, own := s.provider.scope, s.config.AsValueMap()
	if !s.inStack() && o.Provider.Alias != s.provider.alias {
		return true
	}
	settled := map[string]bool{} // the arguments of which the state shows that they are applied
	for _, name := range placeArguments {
		now, was := scope.places[name], s.placeOfResult(stored, name)
		switch {
		case knownString(own[name]) != "", knownString(own["self_link"]) != "": // it says where to look
			settled[name] = true
		case now != "" && was == now:
			settled[name] = true
		case now != "" && was != "" && (name == "region" || !s.isMentioned(o.Provider, now)):
			return true
		}
	}
	if scope.account != "" {
		accounts := s.storedAccounts(o.Provider)
		if len(accounts) > 0 && !slices.Contains(accounts, scope.account) {
			return true
		}
		for _, name := range accountArguments {
			settled[name] = len(accounts) == 1 && o.Addr.Resource.Type != callerIdentity // whose ARN has the role in it
		}
	}
	return predatesBase && slices.ContainsFunc(scope.edited, func(name string) bool { return !settled[name] })
}

// describesProvider lists the data sources that only tell where their provider looks.
var describesProvider = []string{"google_client_config", "azurerm_client_config", "azurerm_subscription"}

// placeOfResult returns what a stored result records of one of the placeArguments of its provider.
func (s *resourceEval) placeOfResult(stored cty.Value, name string) string {
	attr := s.node.schema().Block.Attributes[name]
	switch typeName := s.addr.Resource.Type; {
	case attr != nil && (attr.Optional || slices.Contains(describesProvider, typeName)): // else it is that of what was found
		return knownString(stored.GetAttr(name))
	case typeName == "aws_region" && name == "region" && s.config.GetAttr("name").IsNull():
		return knownString(stored.GetAttr("name"))
	default:
		return ""
	}
}

// isMentioned reports whether any object of a provider block holds some text. A lookup may find its
// result in another project than its provider's, as that of a public image does.
func (s *resourceEval) isMentioned(of addr.ProviderConfig, text string) bool {
	s.useBase()
	quoted := []byte(strconv.Quote(text))
	return slices.ContainsFunc(s.State.Objects, func(o *state.Object) bool { return o.Provider == of && bytes.Contains(o.JSON, quoted) })
}

func knownString(v cty.Value) string {
	if v == cty.NilVal || v.Type() != cty.String || !v.IsKnown() || v.IsNull() {
		return ""
	}
	v, _ = v.Unmark()
	return v.AsString()
}
