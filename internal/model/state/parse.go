package state

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/zclconf/go-cty/cty"
	ctyjson "github.com/zclconf/go-cty/cty/json"

	"planls/internal/model/source"
)

// ErrEncrypted says that OpenTofu has encrypted the state, so that only its CLI can read it.
var ErrEncrypted = errors.New("the state is encrypted by OpenTofu")

// document is the top level of a state file, and the fields that tell other files from one.
type document struct {
	Version          *uint64                 `json:"version"`
	TerraformVersion string                  `json:"terraform_version"`
	Serial           uint64                  `json:"serial"`
	Lineage          string                  `json:"lineage"`
	Outputs          map[string]storedOutput `json:"outputs"`
	Resources        []storedResource        `json:"resources"`
	signs
}

// signs are fields that only other kinds of file have.
type signs struct {
	EncryptionVersion jsontext.Value `json:"encryption_version"`
	Backend           jsontext.Value `json:"backend"`
	FormatVersion     jsontext.Value `json:"format_version"`
	PlannedValues     jsontext.Value `json:"planned_values"`
}

type storedOutput struct {
	Value     jsontext.Value `json:"value"`
	Type      jsontext.Value `json:"type"`
	Sensitive bool           `json:"sensitive"`
}

// tolerant accepts what the CLIs' own JSON reader accepts.
var tolerant = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true), json.MatchCaseInsensitiveNames(true))

// Parse reads a state file of version 4. Empty input is the state of a root never applied. The
// result shares no memory with data, and no error quotes a stored value.
func Parse(data []byte) (*State, error) {
	data = source.UTF8(data)
	if len(data) == 0 {
		return &State{}, nil
	}
	if bytes.HasPrefix(data, []byte("PK\x03\x04")) {
		return nil, errors.New("this is a zip archive, such as a saved plan, not a state")
	}
	var doc document
	if err := json.Unmarshal(data, &doc, tolerant); err != nil {
		return nil, explain(data, err)
	}
	if err := doc.identify(doc.Version); err != nil {
		return nil, err
	}
	s := &State{
		TerraformVersion: doc.TerraformVersion, Lineage: doc.Lineage, Serial: doc.Serial,
		Outputs: make(map[string]Output, len(doc.Outputs)),
	}
	for name, stored := range doc.Outputs {
		value, ok := typedValue(stored.Value, stored.Type)
		if !ok {
			return nil, fmt.Errorf("the state's output %q has no type, or a value that is not of its type", name)
		}
		s.Outputs[name] = Output{Value: value, Sensitive: stored.Sensitive}
	}
	objects, err := readObjects(doc.Resources)
	if err != nil {
		return nil, err
	}
	s.Objects = objects
	return s, nil
}

// identify returns an error that says what the file is, unless it is a state of version 4.
func (s *signs) identify(version *uint64) error {
	switch {
	case s.EncryptionVersion != nil:
		return ErrEncrypted
	case s.PlannedValues != nil:
		return errors.New("this is a plan in JSON, not a state")
	case s.FormatVersion != nil:
		return errors.New(`this is the output of "show -json", not a state; "state pull" prints the state`)
	case version == nil:
		return errors.New(`this is not a state: it has no "version"`)
	case *version == 4:
		return nil
	case s.Backend != nil:
		return errors.New(`this file holds a backend's settings, not a state; "state pull" prints the state`)
	case *version < 4:
		return fmt.Errorf("the state has version %d, from Terraform 0.11 or earlier; planls reads version 4", *version)
	default:
		return fmt.Errorf("the state has version %d, which is newer than the version 4 that planls reads", *version)
	}
}

// explain rewords an error of the JSON decoder, whose own text may quote the input.
func explain(data []byte, err error) error {
	line := func(offset int64) int { return bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n")) + 1 }
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the state is cut off: its JSON ends early, after %d bytes", len(data))
	}
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if strings.Contains(syntax.Err.Error(), "max depth") {
			return fmt.Errorf("the state nests deeper than the limit of 10000, on line %d", line(syntax.ByteOffset))
		}
		return fmt.Errorf("the state is not valid JSON: line %d has a syntax error", line(syntax.ByteOffset))
	}
	// Another version or kind of file may use the same names for other things.
	var head struct {
		Version *uint64 `json:"version"`
		signs
	}
	if json.Unmarshal(data, &head, tolerant) != nil {
		return errors.New(`this is not a state: it is not a JSON object with a numeric "version"`)
	}
	if err := head.identify(head.Version); err != nil {
		return err
	}
	if semantic, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("the state is malformed: %q, on line %d, has the wrong type or form",
			semantic.JSONPointer, line(semantic.ByteOffset))
	}
	return errors.New("the state is malformed")
}

// typedValue decodes a value that is stored beside its type.
func typedValue(value, typ jsontext.Value) (v cty.Value, ok bool) {
	defer func() {
		if recover() != nil { // cty panics on some malformed types and mixed collections
			v, ok = cty.NilVal, false
		}
	}()
	t, err := ctyjson.UnmarshalType(typ)
	if err != nil {
		return cty.NilVal, false
	}
	v, err = ctyjson.Unmarshal(value, t)
	return v, err == nil
}
