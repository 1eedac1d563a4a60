package plan

import (
	"github.com/zclconf/go-cty/cty"

	"planls/internal/model/addr"
	"planls/internal/model/state"
	"planls/internal/schema"
)

// A Change is what happens to one object.
type Change struct {
	Addr addr.Instance
	// MovedFrom is the object's address in state, if that is another.
	MovedFrom *addr.Instance
	// Deposed is the key of a deposed object, and empty for the current one.
	Deposed  string
	Provider addr.Provider
	Action   Action
	Reason   Reason

	// Schema describes Before and After. Where the provider is not available, it is an empty block
	// and the values are empty objects or null.
	Schema *schema.Block
	// SchemaVersion is the version of Schema, as state would record it.
	SchemaVersion int64
	// Before is null for a create or a read, and After for a delete or a forget. Their only mark is
	// marks.Sensitive, which is also on whatever the schema calls sensitive.
	Before, After cty.Value
	// Report, if set, says what differs, in place of a comparison of Before and After.
	Report *Report
	// ReplacePaths are the attributes that force a replacement.
	ReplacePaths []cty.Path
	// OpenSets are sets in After that are marked whole only because the schema calls an attribute
	// of their elements sensitive, and of which the CLI's own formats hide just that attribute.
	OpenSets []cty.Path
	// LegacySDK says that the provider does not tell null from empty and zero values.
	LegacySDK bool
	// Importing is set when the object is not in state yet and Before is what an import finds.
	Importing *Import
	// Awaits lists the IDs of the units that must be applied before the change is as shown.
	Awaits []string
	// Pending says that the plan of the base has the same change. It is set only where the two were compared.
	Pending bool
	// AtBase is the base's change of the same object, where that has one and it is another. See Alteration.
	AtBase *Change

	Certainty Certainty
	// Gaps is what an assumed change rests on.
	Gaps []Gap
	// AssumedPaths are the attributes whose value rests on a gap. They hold the value in state, or
	// are unknown where there is none or they may have changed.
	AssumedPaths []cty.Path
	// Maybe says that the action itself is in doubt, so it reads "may change" or "may replace".
	Maybe bool
	// MayReplace says that no provider could tell whether this update needs a replacement.
	MayReplace bool
	// Leaves is set only in the plan that an assumed state is made from. It is the object that an apply would leave.
	Leaves *state.Object
}

// An Import names the remote object to adopt, by ID or by identity.
type Import struct {
	ID       string
	Identity cty.Value // cty.NilVal when ID is used
	// Generated is the configuration that the CLI wrote for the object, in a saved plan.
	Generated string
	// FoundIdentity is the identity of the object that was found, as JSON at IdentityVersion, if it has one.
	FoundIdentity   []byte
	IdentityVersion int64
}

// An Action is what is done to an object.
type Action int

// The actions.
const (
	NoOp Action = iota
	Create
	Read
	Update
	DeleteThenCreate
	CreateThenDelete
	Delete
	Forget
	ForgetThenCreate // a replacement under OpenTofu's lifecycle { destroy = false }
	CreateThenForget // the same under Terraform's
)

// Steps returns the action as a JSON plan lists it.
func (a Action) Steps() []string {
	return [...][]string{
		{"no-op"}, {"create"}, {"read"}, {"update"}, {"delete", "create"}, {"create", "delete"},
		{"delete"}, {"forget"}, {"forget", "create"}, {"create", "forget"},
	}[a]
}

// IsReplace reports whether a new object takes the place of an old one.
func (a Action) IsReplace() bool {
	return a == DeleteThenCreate || a == CreateThenDelete || a == ForgetThenCreate || a == CreateThenForget
}

// Destroys reports whether an existing object is destroyed.
func (a Action) Destroys() bool {
	return a == DeleteThenCreate || a == CreateThenDelete || a == Delete
}

// A Reason explains an action. Its values are those of action_reason in a JSON plan.
type Reason string

// The reasons.
const (
	NoReason                      Reason = ""
	ReplaceBecauseTainted         Reason = "replace_because_tainted"
	ReplaceBecauseCannotUpdate    Reason = "replace_because_cannot_update"
	ReplaceByRequest              Reason = "replace_by_request"
	ReplaceByTriggers             Reason = "replace_by_triggers"
	DeleteBecauseNoResourceConfig Reason = "delete_because_no_resource_config"
	DeleteBecauseWrongRepetition  Reason = "delete_because_wrong_repetition"
	DeleteBecauseCountIndex       Reason = "delete_because_count_index"
	DeleteBecauseEachKey          Reason = "delete_because_each_key"
	DeleteBecauseNoModule         Reason = "delete_because_no_module"
	DeleteBecauseNoMoveTarget     Reason = "delete_because_no_move_target"
	DeleteBecauseEnabledFalse     Reason = "delete_because_enabled_false"
	ForgetBecauseConfigured       Reason = "forgot_because_lifecycle_destroy_in_config"
	ForgetBecauseRecorded         Reason = "forgot_because_lifecycle_destroy_in_state"
	ReadBecauseConfigUnknown      Reason = "read_because_config_unknown"
	ReadBecauseDependencyPending  Reason = "read_because_dependency_pending"
	ReadBecauseCheckNested        Reason = "read_because_check_nested"
)

// Certainty says how far a change can be relied on.
type Certainty int

// The certainties.
const (
	Planned  Certainty = iota // the provider planned it from the inputs that Terraform would have
	Assumed                   // it rests on a Gap
	Deferred                  // it cannot be planned until something else is applied
	Stale                     // it is the last good result of source that is broken now
)

func (c Certainty) String() string {
	return [...]string{"planned", "assumed", "deferred", "stale"}[c]
}

// A Gap is something that the real CLI would have and planls lacks. Subject and Reason read as
// one sentence.
type Gap struct {
	Subject string // "var.size"
	Reason  string // "is not set"
	Remedy  string // "Set it in terraform.tfvars, with -var, or as TF_VAR_size."
	// Setup says that the folder is not ready, and so may hide what an edit does. Init, trust or tidying a cache mends that.
	Setup bool
	// Opaque says that the subject may hold any change at all, as a module that is not installed may.
	Opaque bool
}

func (g Gap) String() string { return g.Subject + " " + g.Reason }
