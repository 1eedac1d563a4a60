package dialect

import "strings"

// A Feature is syntax or a behaviour that came with some release. It holds the first release of
// each CLI that has it, or zero if none does.
type Feature struct{ first [len(products)]Release }

const never = ""

// Syntax, with the first release of Terraform and of OpenTofu to have it. Ask Accepts about these.
var (
	ImportIDExpressions      = since("1.6", "1.6")
	ImportForEach            = since("1.7", "1.7")
	ImportIdentity           = since("1.12", "1.12")
	RemovedBlocks            = since("1.7", "1.7")
	RemovedLifecycle         = since("1.7", "1.10")
	RemovedProvisioners      = since("1.9", "1.10")
	RemovedConnection        = since("1.9", never)
	ProviderFunctions        = since("1.8", "1.7")
	MovesAcrossTypes         = since("1.8", "1.10")
	ValidationReferences     = since("1.9", "1.9") // a variable's validation may refer to more than the variable
	Ephemerals               = since("1.10", "1.11")
	Actions                  = since("1.14", never)
	StateStore               = since("1.14", never)
	Deprecation              = since("1.15", "1.10")
	IgnoreNestedDeprecations = since("1.15", never)
	OutputType               = since("1.15", never)
	ConstVariables           = since("1.15", "1.12")
	ComputedSources          = since("1.15", "1.8") // a module's source and version may use variables
	LifecycleDestroy         = since("1.16", "1.12")
	DataStoreBlock           = since("1.16", never) // of terraform_data
	Encryption               = since(never, "1.7")
	TofuFiles                = since(never, "1.8") // and the object named tofu
	ProviderForEach          = since(never, "1.9")
	Enabled                  = since(never, "1.11")
	LanguageBlock            = since(never, "1.12")
	ComputedPreventDestroy   = since(never, "1.12")
)

// functions lists those that not every supported release has.
var functions = map[string]Feature{
	"base64gunzip":    since(never, "1.7"),
	"cidrcontains":    since(never, "1.7"),
	"convert":         since("1.15", never),
	"ephemeralasnull": Ephemerals,
	"issensitive":     since("1.8", "1.7"),
	"templatestring":  since("1.9", "1.7"),
	"urldecode":       since(never, "1.7"),
}

// How expressions evaluate. Ask Has about these.
var (
	// Refinements is that an unknown value may be known not to be null, or to have a prefix or bounds.
	Refinements = since("1.6", "1.6")
	// PreciseTry is that try and can evaluate an expression even if something that it refers to is partly unknown.
	PreciseTry = since("1.6", "1.6")
	// ConditionalMarks is that a conditional is sensitive if any of its three parts is, and that an
	// unknown result of an operator, a loop or a function stays sensitive.
	ConditionalMarks = since("1.10", "1.10")
	// UnknownConversions is that lookup and the conversions look into an argument that is unknown.
	UnknownConversions = since("1.10", never)
	// ShortCircuit is that one operand of && or || can decide, though the other is unknown or fails.
	ShortCircuit = since("1.12", "1.10")
	// ShallowNullTest is that comparing a value with null is sensitive only if the value as a whole is.
	ShallowNullTest = since(never, "1.12")
	// NullArguments is that contains looks for null, and that merge takes a lone null object.
	NullArguments = since("1.16", "1.13")
	// YAMLMergeLists is that yamldecode takes a list of mappings after <<.
	YAMLMergeLists = since(never, "1.12")
)

// How resources are planned. Ask Has about these.
var (
	// SchemaMarksInState is that state records the attributes that the schema calls sensitive.
	SchemaMarksInState = since("1.8", "1.8")
	// FreshCreateFirst is that a plan without refresh orders a replacement by create_before_destroy as it
	// is configured, and not as state recorded it.
	FreshCreateFirst = since("1.9", "1.9")
	WriteOnly        = since("1.11", "1.11")
	// ForgetsInOrder is that forgetting an object is ordered like destroying it.
	ForgetsInOrder = since("1.10", never)
	// ImpliedModuleMoves is that adding or removing the count of a module call moves its objects.
	ImpliedModuleMoves = since(never, "1.11")
	// TriggerPathsChecked is that replace_triggered_by must name an attribute of its target, once that changes.
	TriggerPathsChecked = since("1.15", "1.12")
	// TriggersOnCreate is that replace_triggered_by also fires when its target is created.
	TriggersOnCreate = since(never, "1.12")
	// SkipDestroyInState is that state remembers destroy = false after the block is gone.
	SkipDestroyInState = since(never, "1.12")
	ImportsInModules   = since("1.16", never)
	// NullDataOutput is that terraform_data knows its output at once when its input becomes null.
	NullDataOutput = since("1.16", never)
	// OwnRequiredVersion is that required_version counts only in a .tofu file.
	OwnRequiredVersion = since(never, "1.12")
)

// How a plan is printed. Ask Has about these.
var (
	// PairedListElements is that two lists of one length are compared element by element.
	PairedListElements = since("1.8", never)
	// UpdateLegend is that the legend says which way the arrow of an update points.
	UpdateLegend = since(never, "1.11")
	// PairedListTexts is that two texts of several lines in a list are compared line by line.
	PairedListTexts = since(never, "1.11")
	// ForgetCount is that the summary counts the objects to forget.
	ForgetCount = since(never, "1.10")
	// VariableTypesInJSON is that a JSON plan gives the type of each variable, and says whether it is required.
	VariableTypesInJSON = since(never, "1.11")
)

func since(terraformRelease, tofuRelease string) Feature {
	var f Feature
	for product, text := range [...]string{terraform: terraformRelease, openTofu: tofuRelease} {
		if strings.Count(text, ".") == 1 {
			text += ".0"
		}
		f.first[product], _ = ParseRelease(text)
	}
	return f
}

// First returns the first release of d's CLI that has a feature, if any does.
func (d Dialect) First(f Feature) (Release, bool) {
	first := f.first[d.product]
	return first, first != Release{}
}

// Has reports whether the release has a feature.
func (d Dialect) Has(f Feature) bool {
	first, ok := d.First(f)
	return ok && !d.Release().Before(first)
}

// Accepts is [Dialect.Has] for syntax. A release that is only presumed is given the benefit of the
// doubt, up to the pinned one: who writes newer syntax has more likely upgraded than erred.
func (d Dialect) Accepts(f Feature) bool {
	return d.Has(f) || !d.confirmed && d.Pinned().Has(f)
}

// AcceptsFunction reports whether the release has a function that planls knows.
func (d Dialect) AcceptsFunction(name string) bool {
	f, limited := functions[name]
	return !limited || d.Accepts(f)
}
