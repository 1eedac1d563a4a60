package engine

import (
	"errors"
	"slices"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/provider"
	"planls/internal/schema"
	"planls/internal/sys/sum"
)

// A plugin is an installed provider with its schema. If either cannot be had, gap says why.
type plugin struct {
	provider.Provider
	schema provider.Schema
	gap    plan.Gap
}

// A configured is one instance of a provider block.
type configured struct {
	// Configured is nil if the provider could not be configured, and gaps then says why.
	provider.Configured
	// gaps is what the configuration rests on.
	gaps []plan.Gap
	// unknown says that part of the configuration is not known until apply.
	unknown bool
	// missing lists the arguments that are, in whole or in part.
	missing []string
	// edits is empty unless there are gaps.
	edits  []settingEdit
	serial int
	scope  providerScope
	// undecided says that it is not even known which of a stack's provider blocks this is. Otherwise
	// source is the provider, and block its block.
	undecided bool
	source    addr.Provider
	block     nodeID
	alias     string
}

func (c *configured) sum() sum.Sum {
	in := sum.Input{}.Int(c.serial).Bool(c.unknown).Bool(c.undecided).Add(sum.Of(c.missing...)).Int(len(c.edits))
	for _, e := range c.edits {
		in = e.appendTo(in)
	}
	return appendGaps(c.scope.appendTo(in), c.gaps).Sum()
}

// serials tells apart the providers that a Set hands out, which have no content to fingerprint.
var serials atomic.Int64

// providerGap describes a provider's failure to answer.
func (e *env) providerGap(source addr.Provider, err error) plan.Gap {
	gap := plan.Gap{Subject: "provider " + source.Short(), Reason: err.Error(), Remedy: "Run a real plan to be sure."}
	switch {
	case errors.Is(err, provider.ErrNotInstalled):
		gap.Reason, gap.Remedy, gap.Setup = "is not installed", e.initRemedy(), true
	case errors.Is(err, provider.ErrUntrusted):
		gap.Reason, gap.Remedy, gap.Setup = "is not started in an untrusted folder", "Trust the folder.", true
	}
	return gap
}

// noteFailedCall takes note of a call that failed, and returns the gap that it leaves.
func (v *eval) noteFailedCall(source addr.Provider, err error) plan.Gap {
	v.interrupted = v.interrupted || v.ctx.Err() != nil
	lasting := errors.Is(err, provider.ErrNotInstalled) || errors.Is(err, provider.ErrUntrusted) || errors.Is(err, provider.ErrOffline)
	v.cell.volatile = v.cell.volatile || !lasting
	return v.providerGap(source, err)
}

// loadPlugin runs in every pass, since only the Set knows when a provider has been installed anew.
func (r *run) loadPlugin() {
	installed, err := r.Providers.Provider(r.node.source)
	if last := r.node.results[addr.Root]; err == nil && last != nil && last.plugin.Provider == installed {
		r.results[addr.Root] = last
		return
	}
	var schemas provider.Schema
	if err == nil {
		schemas, err = installed.Schema(r.ctx)
	}
	loaded := &result{plugin: &plugin{Provider: installed, schema: schemas}}
	loaded.sum = sum.Input{}.Int(int(serials.Add(1))).Sum()
	if err != nil {
		loaded.plugin = &plugin{gap: r.providerGap(r.node.source, err)}
		loaded.sum = sum.Of(loaded.plugin.gap.Reason, loaded.plugin.gap.Remedy)
	}
	r.results[addr.Root] = loaded
}

// loaded returns what a plugin node found.
func (n *node) loaded() *plugin {
	if r := n.resultAt(addr.Root); r.plugin != nil {
		return r.plugin
	}
	return &plugin{gap: unplannedGap(n.name)} // the node has reported a bug
}

// schema returns the schema of a resource or an orphan, or nil if there is none to be had.
func (n *node) schema() *schema.Resource {
	if p := n.plugin.loaded(); p.schema != nil {
		return p.schema.Resource(n.block.Resource.Mode, n.block.Resource.Type)
	}
	return nil
}

func (r *run) providerBlock() {
	n := r.node
	decl, ok := n.decl.(*config.Provider)
	if !ok {
		decl = &config.Provider{Body: hcl.EmptyBody()}
	}
	if p := n.plugin.loaded(); !n.cyclic && p.schema != nil {
		r.findSecretReads(p.schema.Config(), decl.Body, decl.Refs)
	}
	if r.faulty || n.excluded {
		return
	}
	if r.Component != nil {
		r.givenProvider()
		return
	}
	expansions := r.expand(func(addr.Module) []addr.Key { return nil })
	tasks := make([][]*task, len(expansions))
	for i, x := range expansions {
		if x.expansion == nil || x.expansion.open != "" {
			continue
		}
		for _, repeat := range x.expansion.repeats {
			at := site{n.home.instances[i], repeat}
			key := sum.Input{}.Int(r.prior.version).Bool(n.used) // an offline profile takes hints from state
			tasks[i] = append(tasks[i], r.need(cellID{module: at.in.addr, key: repeat.key}, at, r.read(reading{}, decl.Refs, at), key,
				func(v *eval) *result { return v.configure(decl) }))
		}
	}
	if !r.settle() {
		return
	}
	for i, x := range expansions {
		if x.expansion != nil && x.expansion.open != "" {
			x = valueResult(cty.DynamicVal)
		} else if x.expansion != nil {
			x = gather(decl.Repetition.Kind, x.expansion.keys, func(j int) *result { return tasks[i][j].result }, nil)
		}
		r.results[n.home.instances[i].addr] = x
	}
}

func (v *eval) configure(decl *config.Provider) *result {
	c := &configured{source: v.node.source, block: v.node.nodeID, alias: decl.Local.Alias}
	if p := v.node.plugin.loaded(); p.schema == nil {
		c.gaps = []plan.Gap{p.gap}
	} else if !v.configurePlugin(c, p, decl) {
		return failure
	}
	if v.previous != nil && v.previous.result.provider != nil && v.previous.result.provider.Configured == c.Configured {
		c.serial = v.previous.result.provider.serial
	} else {
		c.serial = int(serials.Add(1))
	}
	r := &result{provider: c}
	r.sum = c.sum()
	if v.isStack() {
		r.value = cty.CapsuleVal(providerType, c)
	}
	return r
}

func (v *eval) configurePlugin(c *configured, p *plugin, decl *config.Provider) bool {
	block := p.schema.Config()
	value, diags := block.Decode(decl.Body, v.scope(decl.Refs))
	// The legacy SDK calls an argument required if the environment does not set it, and the
	// environment of a provider here is not the user's.
	diags = slices.DeleteFunc(diags, func(diag *hcl.Diagnostic) bool { return diag.Summary == "Missing required argument" })
	v.noteArguments(block, value)
	if !v.node.used {
		return true
	}
	if !v.report(diags) {
		return false
	}
	value = v.settleGaps(value)
	plain, _ := value.UnmarkDeep()
	v.noteSecrets(value)
	for name, part := range value.AsValueMap() {
		// A credential shapes no plan, so one that is missing leaves no doubt.
		if attr := block.Attributes[name]; (attr == nil || !attr.Sensitive) && !part.HasMarkDeep(marks.Ephemeral) {
			d, _ := digestOf(part)
			c.gaps = plan.JoinGaps(c.gaps, d.gaps...)
			c.unknown = c.unknown || d.unknown
			if len(d.gaps) > 0 && !part.IsWhollyKnown() {
				c.missing = append(c.missing, name)
			}
		}
	}
	slices.Sort(c.missing)
	v.compareProvider(c, decl, block, value)
	answer, verdict, err := p.Configure(v.ctx, plain)
	if err != nil {
		c.gaps = plan.JoinGaps(c.gaps, v.noteFailedCall(v.node.source, err))
		return true
	}
	c.Configured = answer
	if v.node.decl == nil {
		return v.reportProvider(verdict, nil)
	}
	return v.reportProvider(verdict, decl.Body)
}

// providerKey evaluates the key of the provider instance that a caller passes to a module.
func (r *run) providerKey() {
	r.forEach(r.fromCaller(func(v *eval, passed *config.Expr) *result {
		value, ok := v.value(passed, v.scope(passed.Refs))
		if !ok {
			return failure
		}
		return v.result(value)
	}))
}

// readProvider adds the node's provider block, as it is in a module instance, to a reading.
func (n *node) readProvider(read *reading, module addr.Module) {
	for _, used := range []*node{n.provider, n.providerKey} {
		if used != nil {
			read.add(used.resultAt(module.Ancestor(used.module.Depth())))
		}
	}
}

// provider returns the configuration that manages the cell's object. For a provider block with
// for_each, key picks the instance. It returns nil after reporting that there is none.
func (v *eval) provider(key cty.Value, at hcl.Range) *configured {
	n := v.node
	block := n.provider.resultAt(v.id.module.Ancestor(n.provider.module.Depth()))
	switch {
	case block.provider != nil:
		return block.provider
	case block.members == nil:
		return &configured{gaps: block.gaps}
	}
	d, _ := digestOf(key)
	key, _ = key.UnmarkDeep()
	name, err := convert.Convert(key, cty.String)
	switch {
	case err == nil && !name.IsKnown() && len(d.gaps) > 0:
		return &configured{gaps: d.gaps}
	case err != nil || !name.IsKnown() || name.IsNull():
		v.fail(at, "Invalid provider instance key", "%s has for_each, so its key must be given, as a known string.", n.provider.name)
	case block.member(addr.NameKey(name.AsString())) == nil:
		v.fail(at, "Provider instance not present", "%s has no instance %s, which %s needs.", n.provider.name,
			addr.Quote(name.AsString()), n.address(v.id))
	default:
		member := block.member(addr.NameKey(name.AsString()))
		if member.provider == nil {
			return &configured{gaps: member.gaps}
		}
		return member.provider
	}
	return nil
}

// providerMeta evaluates the module's provider_meta for the node's provider, if it has one.
func (v *eval) providerMeta() cty.Value {
	declared, block := v.node.home.tree.Module, v.node.plugin.loaded().schema.Meta()
	if declared == nil || block == nil {
		return cty.NilVal
	}
	for local, body := range declared.Settings.Meta {
		if declared.Provider(local) == v.node.source {
			value, _ := block.Decode(body, v.scope(nil)) // it shapes no plan, so a misfit is left to the CLI
			return cty.UnknownAsNull(value)
		}
	}
	return cty.NilVal
}
