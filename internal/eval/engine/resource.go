package engine

import (
	"slices"
	"strings"

	"github.com/hashicorp/hcl/v2"
	"github.com/zclconf/go-cty/cty"

	"planls/internal/eval/config"
	"planls/internal/model/addr"
	"planls/internal/model/marks"
	"planls/internal/model/plan"
	"planls/internal/model/values"
	"planls/internal/schema"
	"planls/internal/sys/sum"
)

// resource plans the instances of a resource, data or ephemeral block, and its orphans.
func (r *run) resource() {
	n := r.node
	decl, _ := n.decl.(*config.Resource)
	if !n.cyclic {
		r.checkResource(decl)
	}
	var report reporter
	switch {
	case n.excluded:
	case r.faulty:
		report.addUnplanned(failure)
	case r.Destroy:
		for _, in := range n.home.instances {
			r.results[in.addr] = valueResult(cty.DynamicVal)
		}
		r.planOrphans(&report)
	default:
		r.planInstances(&report, decl)
		r.planOrphans(&report)
		r.checkImports()
	}
	r.checkPreventDestroy(decl, report.Changes)
	if r.ctx.Err() != nil {
		return
	}
	if !n.cyclic && n.schema() != nil {
		r.dryProvisioners(decl)
		validate := !r.faulty && !r.blocked // as in the CLI, what follows an error is not put to the provider
		r.dryRun(n.home, func(v *eval) { v.dryResource(decl, validate) })
	}
	r.publish(&report)
}

func (r *run) checkResource(decl *config.Resource) {
	n := r.node
	if n.provider == nil {
		r.report(errorAt(decl.Provider.Range, "Provider configuration not present",
			"No provider block or module call gives this module a provider named %s.", decl.Provider))
	}
	p := n.plugin.loaded()
	if p.schema == nil {
		return
	}
	s := n.schema()
	if s == nil {
		what := [...]string{"resource type", "data source", "ephemeral resource"}[decl.Addr.Mode]
		r.report(errorAt(decl.TypeRange, "Invalid "+what, "The provider %s has no %s named %q.", n.source.Short(), what, decl.Addr.Type))
		return
	}
	r.report(s.Block.Check(decl.Body)...)
	r.findSecretReads(s.Block, decl.Body, decl.Refs)
	for _, traversal := range decl.Ignore {
		r.report(s.Block.CheckTraversal(traversal)...)
	}
	for _, ref := range slices.Concat(conditionRefs(decl.Postconditions), exprRefs(decl.Provisioning...)) {
		if ref.Kind == config.ToSelf {
			r.report(s.Block.CheckTraversal(ref.Rest)...)
		}
	}
}

// planInstances plans every instance that the block declares.
func (r *run) planInstances(report *reporter, decl *config.Resource) {
	n := r.node
	for _, hole := range n.home.unexpanded {
		report.addUnplanned(hole)
	}
	expansions := r.expand(r.storedKeys)
	refs := r.withoutUndeclared(instanceRefs(decl))
	shared, own := byInstance(refs)
	caches := make([]*keyCache, len(expansions))
	for i, x := range expansions {
		if x.expansion == nil {
			continue
		}
		in := n.home.instances[i]
		base := r.read(reading{}, shared, site{in: in})
		n.readProvider(&base, in.addr)
		common := request{decl: decl, refs: refs, maybe: x.expansion.maybe || in.maybe}
		common.gaps = plan.JoinGaps(in.gaps, r.gapsOf(x.expansion)...)
		common.latent = slices.Concat(decl.Latent, r.latent)
		common.shared = sharedBody(decl, len(x.expansion.keys))
		common.await(n, in, &base)
		caches[i] = r.needInstances(common, in, r.withUntargeted(in.addr, x.expansion), base, own)
	}
	if !r.settle() {
		return
	}
	r.expansions = make(map[addr.Module]*result, len(expansions))
	for i, x := range expansions {
		in := n.home.instances[i]
		r.expansions[in.addr] = x
		if x.expansion == nil {
			r.results[in.addr] = unexpandedResource(x, decl.Repetition.Kind)
			report.addUnplanned(x)
			continue
		}
		cells := caches[i].finish()
		if open := x.expansion.open; open != "" {
			report.Deferred = open
			report.add(cells[0])
			r.results[in.addr] = worse(valueResult(cty.DynamicVal), cells[0].result)
			continue
		}
		keys, shown := r.withoutSkipped(in.addr, caches[i].keys, cells)
		r.results[in.addr] = gather(decl.Repetition.Kind, keys, func(j int) *result { return shown[j].result },
			x.expansion.gaps).sharingIndexOf(n.results[in.addr])
		r.results[in.addr] = x.expansion.valueOf(r.results[in.addr])
		report.Incomplete = report.Incomplete || x.expansion.maybe
		report.Changes = slices.Grow(report.Changes, len(cells))
		for _, c := range cells {
			report.add(c)
		}
	}
}

// withoutUndeclared leaves out the references to nothing that the content of a dynamic block may have.
func (r *run) withoutUndeclared(refs []*config.Ref) []*config.Ref {
	return slices.DeleteFunc(refs, func(ref *config.Ref) bool {
		return slices.ContainsFunc(r.latent, func(fault config.LatentFault) bool { return *fault.Subject == ref.Range }) &&
			r.node.home.named[ref.Name] == nil
	})
}

// needInstances makes the tasks for the block's instances in one instance of its module. They all
// read base, and each its own references.
func (r *run) needInstances(q request, in *instance, x *expansion, base reading, own []*config.Ref) *keyCache {
	n := r.node
	inputs := func(sums []sum.Sum, i int) []sum.Sum {
		for _, ref := range own {
			sums = append(sums, sum.Sum{})
			if v, _ := r.view(ref, site{in, x.repeats[i]}); v.part != nil {
				sums[len(sums)-1] = v.part.sum
			}
		}
		return sums
	}
	var common sum.Input
	if len(x.keys) < minKeyCache || len(n.imports)+len(q.decl.Triggers) > 0 {
		inputs = nil
	} else {
		common = q.addTo(common.Add(n.text).Add(base.sum), n)
		if n.objects != nil {
			common = common.Add(n.objects.Sum)
		}
	}
	return r.reuseCells(in.addr, x.keys, common, inputs, func(i int) *task {
		at := site{in, x.repeats[i]}
		return r.needInstance(q, at, r.read(base, own, at))
	})
}

func (r *run) storedKeys(module addr.Module) []addr.Key {
	var keys []addr.Key
	for _, o := range r.node.objects.All() {
		if o.At.Module == module {
			keys = append(keys, o.At.Key)
		}
	}
	return keys
}

// needInstance makes the task for one instance.
func (r *run) needInstance(q request, at site, read reading) *task {
	n := r.node
	q.addr = addr.Instance{Module: at.in.addr, Resource: n.block.Resource, Key: at.repeat.key}
	q.prior = n.objects.Current(q.addr)
	q.skipped = !r.selects(n, q.addr)
	if r.isStandIn(q.addr.Key) { // each.key is then missing
		read.gaps = plan.JoinGaps(read.gaps, r.Assume.Gap)
	}
	key := make(sum.Input, 0, 96)
	if q.prior != nil {
		key = key.Add(q.prior.Identity())
	} else if len(n.imports) > 0 && q.addr.Key != addr.AnyKey {
		key = q.findImport(n, &read, key)
	}
	if slices.Contains(r.Replace, q.addr) {
		q.forced = plan.ReplaceByRequest
	}
	if len(q.decl.Triggers) > 0 && !q.skipped && q.addr.Key != addr.AnyKey {
		r.checkTriggers(&q, at, &read)
	}
	return r.need(cellID{module: at.in.addr, key: at.repeat.key}, at, read, q.addTo(key, n), func(v *eval) *result {
		s := &resourceEval{eval: v, request: q}
		if v.Assume != nil {
			return s.planWithoutState()
		}
		return s.plan()
	})
}

// await finds whether a change is pending in what a data source has to wait for. A resource of the
// same module counts only within the same instance of it.
func (q *request) await(n *node, in *instance, read *reading) {
	var doubts []plan.Gap
	for _, target := range n.waits {
		if target.lacksChanges {
			read.add(failure)
		} else if target.report != nil && target.report.Deferred != "" && target.deferred == "" { // in a stack, it is read all the same
			read.add(deferral(target.report.Deferred))
		}
		for module, change := range target.pending {
			switch {
			case target.block.Module == n.block.Module && module != in.addr:
			case change.Maybe:
				doubts = plan.JoinGaps(doubts, change.Gaps...)
			default:
				q.waiting = true
			}
		}
	}
	if !q.waiting && len(doubts) > 0 {
		q.waiting = true
		q.maybe = true
		q.gaps = plan.JoinGaps(q.gaps, doubts...)
	}
}

// A resourceEval is an instance of a resource while it is being planned.
type resourceEval struct {
	*eval
	request
	scope    *hcl.EvalContext
	provider *configured
	// config is the evaluated body, with marked taken off it.
	config cty.Value
	marked []cty.PathValueMarks
	// digest is that of the body.
	digest digest
	// unread is the value of an object that is to be imported and could not be read.
	unread cty.Value
	// dependentsView is a replacement as its dependents see it, where that has fewer marks than its change.
	dependentsView cty.Value
	// compared is made by versions.
	compared *blockVersions
	// doubted lists the missing parts that may differ from state, and contradicted those of them that certainly do.
	doubted, contradicted []cty.Path
	// unordered is as in standin.Difference.
	unordered []cty.Path
	// inPlace is what the provider planned from the prior object, before any replacement.
	inPlace cty.Value
	// replacesSample says that a replacement rests only on pathsThatMayReplace.
	replacesSample bool
	// made is the object that an apply would make of a new instance, under an Assumption.
	made *madeUp
	// readsOtherFiles says that a data source of the base would read files that are not on disk as the base has them.
	readsOtherFiles bool
}

// plan evaluates the instance, leaves its change in the cell, and returns its value.
func (s *resourceEval) plan() *result {
	if s.skipped {
		return s.asStored()
	}
	if s.addr.Key == addr.AnyKey {
		s.deferChange(plan.InstanceCountUnknown)
	}
	if s.node.schema() == nil {
		return s.assumeUnchanged(s.node.plugin.loaded().gap)
	}
	s.scope = s.eval.scope(s.refs)
	r := s.evaluate()
	if r.status == ready && len(s.decl.Postconditions) > 0 && s.cell.deferral == "" {
		s.scope.Variables["self"] = r.whole()
		if !s.conditions(s.decl.Postconditions, s.scope, "Resource postcondition failed", nil) {
			r = failure
		}
	}
	if r.status == failed && s.reading.standIn {
		s.assumeIfStandIn(r)
		return s.assumeUnchanged(s.reading.gaps...)
	}
	return r
}

func (s *resourceEval) evaluate() *result {
	if !s.conditions(s.decl.Preconditions, s.scope, "Resource precondition failed", nil) || !s.decode() || !s.findProvider() ||
		!s.validate() {
		return failure
	}
	switch {
	case s.addr.Resource.Mode != addr.Managed:
		return s.planRead()
	case s.Assume != nil:
		return s.planAssuming()
	default:
		return s.planManaged()
	}
}

// decode evaluates the body, and reports whether it can be put to the provider.
func (s *resourceEval) decode() bool {
	block, body := s.node.schema().Block, s.decl.Body
	if s.shared != nil && s.canShare() {
		body = s.shared()
	}
	value, diags := s.decodeBody(block, body)
	value = s.settleGaps(value)
	s.digest = s.result(value).digest
	s.noteArguments(block, value)
	s.config, s.marked = values.UnmarkDeepWithPaths(value)
	if !s.report(diags) {
		return false
	}
	ok := true
	for _, path := range marks.Paths(s.marked, marks.Ephemeral) {
		if s.addr.Resource.Mode != addr.Ephemeral && !slices.ContainsFunc(block.WriteOnlyPaths(s.config), path.HasPrefix) {
			s.fail(rangeOf(s.decl.Body, path), "Invalid use of ephemeral value",
				"%s is stored, so it cannot be ephemeral. Only a write-only argument can.",
				strings.TrimPrefix(addr.PathString(path[:min(1, len(path))]), "."))
			ok = false
		}
	}
	return ok
}

// decodeBody also brings to light the latent faults of each dynamic block that expands.
func (s *resourceEval) decodeBody(block *schema.Block, body hcl.Body) (cty.Value, hcl.Diagnostics) {
	var faults hcl.Diagnostics
	value, diags := block.DecodeNoting(body, s.scope, func(forEach hcl.Range) {
		for _, fault := range s.latent {
			if fault.ForEach == forEach && !slices.Contains(faults, fault.Diagnostic) {
				faults = append(faults, fault.Diagnostic)
			}
		}
	})
	if faults != nil { // HCL's own complaints follow from these
		return value, faults
	}
	return value, diags
}

// validate reports whether the provider accepts the body.
func (s *resourceEval) validate() bool {
	verdict, err := s.node.plugin.loaded().Validate(s.ctx, s.addr.Resource.Mode, s.addr.Resource.Type, s.config)
	if err != nil {
		s.noteFailedCall(s.node.source, err) // the calls that follow will fail too, or else do without it
	}
	return s.reportProvider(verdict, s.decl.Body)
}

func (s *resourceEval) findProvider() bool {
	key, ok := cty.NullVal(cty.String), true
	if expr := s.decl.Provider.Key; expr != nil {
		key, ok = s.value(expr, s.scope)
	} else if s.node.providerKey != nil {
		key = s.node.providerKey.result(s.in).whole()
	}
	if ok {
		s.provider = s.eval.provider(key, s.decl.Provider.Range)
	}
	return s.provider != nil
}
