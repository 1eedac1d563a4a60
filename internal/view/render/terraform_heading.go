package render

import (
	"fmt"

	"planls/internal/model/addr"
	"planls/internal/model/plan"
)

// heading returns the comment lines above a resource.
func (w *cliWriter) heading(c *plan.Change) string {
	name := objectName(c)
	if c.Action == plan.NoOp && c.MovedFrom != nil {
		return w.paint(w.bold, "  # "+c.MovedFrom.String()) + " has moved to " + w.paint(w.bold, name) + "\n" + w.importNotes(c)
	}
	comment := "  # "
	spared := c.Action == plan.CreateThenForget || c.Action == plan.Forget && w.dialect.IsTerraform()
	if spared {
		comment = " # "
	}
	text := w.paint(w.bold, comment+name) + " " + w.fate(c) + "\n"
	if why := because(c); why != "" {
		text += comment + "(" + why + ")\n"
	}
	if c.Deposed != "" {
		text += comment + "(left over from a partially-failed replacement of this instance)\n"
	}
	if spared {
		text += comment + "(destroy = false is set in the configuration)\n"
	}
	if c.MovedFrom != nil {
		text += "  # " + w.reset + "(moved from " + c.MovedFrom.String() + ")\n"
	}
	return text + w.importNotes(c)
}

func objectName(c *plan.Change) string {
	if c.Deposed != "" {
		return fmt.Sprintf("%s (deposed object %s)", c.Addr, c.Deposed)
	}
	return c.Addr.String()
}

// fate returns the predicate of a heading's first line.
func (w *cliWriter) fate(c *plan.Change) string {
	alarm := func(text string) string { return w.bold + w.paint(w.red, text) }
	switch c.Action {
	case plan.NoOp:
		return "will be imported"
	case plan.Create:
		return "will be created"
	case plan.Read:
		return "will be read during apply"
	case plan.Update:
		return "will be updated in-place"
	case plan.Delete:
		return "will be " + alarm("destroyed")
	case plan.CreateThenForget:
		return "must be replaced, but the existing object will not be destroyed"
	case plan.Forget:
		if c.Deposed != "" && w.dialect.IsTerraform() {
			return "will be removed from Terraform state, but " + alarm("will not be destroyed")
		}
		return w.either("will no longer be managed by Terraform, but "+alarm("will not be destroyed"),
			"will be removed from the OpenTofu state "+alarm("but will not be destroyed"))
	case plan.DeleteThenCreate, plan.CreateThenDelete, plan.ForgetThenCreate:
	}
	text := "must be " + alarm("replaced")
	switch c.Reason {
	case plan.ReplaceBecauseTainted:
		text = w.either("is tainted, so ", "is tainted, so it ") + text
	case plan.ReplaceByRequest:
		text = "will be " + alarm("replaced") + ", as requested"
	case plan.ReplaceByTriggers:
		text = "will be " + alarm("replaced") + " due to changes in replace_triggered_by"
	}
	if c.Action == plan.ForgetThenCreate {
		text += " - " + w.paint(w.bold+w.yellow, "older instance will not be destroyed") + " (lifecycle.destroy = false)"
	}
	return text
}

// because returns why an object is destroyed, forgotten or read, or nothing.
func because(c *plan.Change) string {
	switch c.Reason {
	case plan.ForgetBecauseConfigured:
		return "because lifecycle.destroy = false is set in the configuration"
	case plan.ForgetBecauseRecorded:
		return "because lifecycle.destroy = false was configured before this resource was removed from the configuration"
	}
	if c.Action != plan.Delete && c.Action != plan.Read {
		return ""
	}
	switch c.Reason {
	case plan.ReadBecauseConfigUnknown:
		return "config refers to values not yet known"
	case plan.ReadBecauseDependencyPending:
		return "depends on a resource or a module with changes pending"
	case plan.ReadBecauseCheckNested:
		return "config will be reloaded to verify a check block"
	case plan.DeleteBecauseNoResourceConfig:
		return fmt.Sprintf("because %s is not in configuration", c.Addr.Resource)
	case plan.DeleteBecauseNoModule:
		return fmt.Sprintf("because %s is not in configuration", c.Addr.Module)
	case plan.DeleteBecauseNoMoveTarget:
		if c.MovedFrom != nil {
			return fmt.Sprintf("because %s was moved to %s, which is not in configuration", c.MovedFrom, c.Addr)
		}
	case plan.DeleteBecauseCountIndex:
		return fmt.Sprintf("because index %s is out of range for count", c.Addr.Key)
	case plan.DeleteBecauseEachKey:
		return fmt.Sprintf("because key %s is not in for_each map", c.Addr.Key)
	case plan.DeleteBecauseEnabledFalse:
		return "because enabled is false"
	case plan.DeleteBecauseWrongRepetition:
		return [...]string{
			addr.Single:  "because resource uses count or for_each",
			addr.Counted: "because resource does not use count",
			addr.Named:   "because resource does not use for_each",
		}[c.Addr.Key.Kind]
	}
	return ""
}

func (w *cliWriter) importNotes(c *plan.Change) string {
	if c.Importing == nil {
		return ""
	}
	var text string
	switch {
	case c.Action == plan.NoOp && c.MovedFrom == nil:
	case c.Importing.ID == "":
		text = "  # " + w.reset + "(will be imported first)\n"
	default:
		text = "  # " + w.reset + `(imported from "` + c.Importing.ID + "\")\n"
	}
	if c.Importing.Generated != "" && c.Action == plan.NoOp {
		text += "  #" + w.reset + " (config will be generated)\n"
	}
	if c.Action.Destroys() {
		text += "  # " + w.reset + w.paint(w.yellow, "Warning: this will destroy the imported resource") + "\n"
	}
	return text
}
