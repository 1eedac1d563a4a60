// Package wire reads and writes the messages of the provider plugin protocol, versions 5 and 6.
//
// It knows only the calls that change nothing, and only the fields that planls uses. Equal
// requests are encoded as equal bytes, so a request is its own cache key. The numbers in this
// package are the field numbers of tfplugin5.proto and tfplugin6.proto, which agree except in
// schema attributes.
package wire

import "fmt"

// A Method is a call that planls may make. No other call can be named.
type Method int

// The methods.
const (
	GetSchema Method = iota
	GetIdentities
	ValidateProvider
	ValidateResource
	ValidateData
	ValidateEphemeral
	Configure
	Upgrade
	UpgradeIdentity
	Plan
	Import
	ReadResource
	Move
	ReadData
	OpenEphemeral
	CloseEphemeral
	CallFunction
)

var methods = [...]struct {
	name        string // in protocol 6
	oldName     string // in protocol 5, where it differs
	diagnostics number // the field of the response that holds them
}{
	GetSchema:         {"GetProviderSchema", "GetSchema", 4},
	GetIdentities:     {"GetResourceIdentitySchemas", "", 2},
	ValidateProvider:  {"ValidateProviderConfig", "PrepareProviderConfig", 2},
	ValidateResource:  {"ValidateResourceConfig", "ValidateResourceTypeConfig", 1},
	ValidateData:      {"ValidateDataResourceConfig", "ValidateDataSourceConfig", 1},
	ValidateEphemeral: {"ValidateEphemeralResourceConfig", "", 1},
	Configure:         {"ConfigureProvider", "Configure", 1},
	Upgrade:           {"UpgradeResourceState", "", 2},
	UpgradeIdentity:   {"UpgradeResourceIdentity", "", 2},
	Plan:              {"PlanResourceChange", "", 4},
	Import:            {"ImportResourceState", "", 2},
	ReadResource:      {"ReadResource", "", 2},
	Move:              {"MoveResourceState", "", 2},
	ReadData:          {"ReadDataSource", "", 2},
	OpenEphemeral:     {"OpenEphemeralResource", "", 1},
	CloseEphemeral:    {"CloseEphemeralResource", "", 1},
	CallFunction:      {"CallFunction", "", 0},
}

// String returns the method's name in protocol 6.
func (m Method) String() string { return methods[m].name }

// Path returns the gRPC path of the method in a version of the protocol.
func (m Method) Path(protocol int) string {
	name := methods[m].name
	if old := methods[m].oldName; protocol == 5 && old != "" {
		name = old
	}
	return fmt.Sprintf("/tfplugin%d.Provider/%s", protocol, name)
}
