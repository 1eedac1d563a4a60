package engine

import (
	"planls/internal/eval/config"
	"planls/internal/eval/moves"
	"planls/internal/model/addr"
	"planls/internal/model/plan"
	"planls/internal/model/secret"
	"planls/internal/sys/sum"
)

// A kind is what a node stands for.
type kind int

const (
	variableNode kind = iota
	localNode
	outputNode
	resourceNode    // a resource, data or ephemeral block
	orphanNode      // objects in state whose block is gone
	callNode        // the instances of a module call
	resultNode      // a module call as a whole: all its outputs, once all in it is planned
	pluginNode      // an installed provider and its schema
	providerNode    // a provider block, written or implied
	providerKeyNode // which instance of a provider block a module is passed
	checkNode
	importNode
	componentNode // a component of a stack, or a removed block for one
	inertNode     // a declaration with nothing to evaluate, which may still have faults
)

// A nodeID names a node for as long as it exists. Neither file nor offset is part of it.
type nodeID struct {
	module addr.Module
	name   string
	kind   kind
}

// A node is a declaration at one place in the tree of module calls. Each variable and output of a module is
// a node of its own, since a module as one node would make false cycles.
//
// While a level runs, each of its nodes writes only itself and reads only nodes of lower levels.
type node struct {
	nodeID
	// home is the module for each of whose instances the node is evaluated.
	home *module
	// decl is nil for what no block declares.
	decl config.Declaration
	// text is the fingerprint of all the text that the node evaluates.
	text sum.Sum
	// source is the provider of a plugin, a provider block, a resource or an orphan.
	source addr.Provider
	// alias is that of a provider that a component is passed.
	alias string
	// block and objects are the address and the state of a resource or an orphan.
	block   addr.Block
	objects *moves.Group

	links
	users, watchers []*node
	level           int

	dirty bool
	// cells is the memo. A cancelled run may leave cells in it that outcome does not reflect.
	cells map[cellID]*cell
	outcome
	// lastGood and lastOutput are the last report and output that were complete. They stand in
	// while the node is broken.
	lastGood   *plan.Resource
	lastOutput *plan.Output
	// lastSecrets are the secrets that were known when they were.
	lastSecrets []string
	// stale is lastGood marked stale, made when it is first needed.
	stale *plan.Resource
}

// links are a node's place in the graph. If they differ after the graph is rebuilt, the node is dirty.
type links struct {
	deps []*node
	// waits lists the resources whose pending changes defer the reading of a data source.
	waits []*node
	// child is the module that a call or its result stands for.
	child *module
	// plugin, provider and providerKey lead to the provider of a resource or an orphan.
	plugin, provider, providerKey *node
	// functions lists, by local name, the plugins whose functions the node may call.
	functions map[string]*node
	imports   []*node
	flags
}

type flags struct {
	// cyclic is set on each member of a cycle.
	cyclic bool
	// createFirst says that the resource, or one that depends on it, has create_before_destroy.
	createFirst bool
	// excluded is set on what -target leaves out, and targeted on the resources that it names.
	excluded, targeted bool
	// used is set on a provider block that some resource needs, and on an import whose resource is declared.
	used bool
}

// An outcome is what a node's last complete run left.
type outcome struct {
	// results holds the node's value in each instance of its module.
	results map[addr.Module]*result
	// extraSum covers what the node's users read of it apart from its results.
	extraSum sum.Sum
	// dryRunSum covers what static checks and the dry runs of its users read of the node.
	dryRunSum sum.Sum
	diags     []diagnostic
	reads     []inputRead
	// written holds the files that the node and all upstream of it would write in a real plan.
	written writtenFiles
	gaps    []plan.Gap
	secrets []string
	// public lists what would be among the secrets, if it were not printed upstream.
	public    []string
	rotations []secret.Rotation
	// secretReads lists the names that the node reads only for sensitive arguments.
	secretReads []string
	// knownTexts is the answer of texts, once it has been asked.
	knownTexts []string
	// faulty says that the declaration cannot be evaluated as it stands, for any instance.
	faulty bool
	// hasLatentFaults says that it would be faulty if a dynamic block in it expanded.
	hasLatentFaults bool
	// volatile says that a provider failed in a way that may pass, so the next pass tries again.
	volatile bool

	// report is the changes of a resource or an orphan, and lacksChanges says that some are absent
	// because of an error.
	report       *plan.Resource
	lacksChanges bool
	// expansions holds a resource's count or for_each in each instance of its module.
	expansions map[addr.Module]*result
	// keyCaches holds the long lists of cells, by module instance.
	keyCaches map[addr.Module]*keyCache
	// pending holds, for each module instance in which the resource has a change, one such change.
	pending map[addr.Module]*plan.Change
	// change is that of an output of the root.
	change *plan.Output
	// orphans says that the state has objects here that the configuration may no longer declare.
	orphans bool

	// In a component, deferred says what puts off the resources that depend on the node. open says that
	// some of its own keys are not known.
	deferred string
	open     bool
	// In a stack, components holds the instances of a component, and unfinished the instances of its
	// stack in which something of it is put off.
	components []*Component
	unfinished []addr.Module
}

// notify dirties what depends on a node that has just been visited.
func (n *node) notify(changed bool) {
	if n.dirty { // the visit was cancelled
		return
	}
	if changed {
		for _, user := range n.users {
			user.dirty = true
		}
	}
	// What is to happen to a resource can change while every value stays the same.
	for _, watcher := range n.watchers {
		watcher.dirty = true
	}
}

// A module is a place in the tree of module calls.
type module struct {
	path   addr.Module
	tree   *config.Tree
	parent *module
	// call and result are the nodes of the module's call, in its parent. The root has neither.
	call, result *node
	// called is the version of the call that the module's variables were last compared with.
	called config.Declaration
	// named holds the node of each declaration, by name.
	named    map[string]*node
	nodes    []*node
	outputs  []*node
	children map[string]*module

	// instances and unexpanded are written when the call is visited.
	instances []*instance
	// unexpanded says, for each place where the instances are not known, why.
	unexpanded []*result
}

// declaration returns the block that calls the module, which must not be the root.
func (m *module) declaration() *config.Call {
	call, _ := m.call.decl.(*config.Call)
	return call
}

// An instance is an instance of a module.
type instance struct {
	addr   addr.Module
	module *module
	parent *instance
	// repeat is the count or each of the call that made it.
	repeat repeat
	// gaps is what the existence of this instance rests on.
	gaps []plan.Gap
	// maybe says that the instance is one in state, and that its call may now make others.
	maybe bool
	// place is set only in a stack.
	place stackPlace
}

// String names the node for people. A block without labels has a name that is only a fingerprint.
func (n *node) String() string {
	switch decl := n.decl.(type) {
	case *config.Import:
		return "the import to " + n.module.Qualify(decl.Block.String())
	case *config.Moved:
		return "the move from " + n.module.Qualify(decl.From.String())
	case *config.Removed:
		return "the removal of " + n.module.Qualify(decl.From.String())
	case *config.Call:
		if decl.Stack != nil && decl.Stack.Removal != nil {
			return "the removal of " + n.module.Qualify(decl.Stack.Removal.Target.String())
		}
		return n.module.Qualify(n.name)
	case *config.Unplanned:
		return n.module.Qualify(decl.Type)
	default:
		return n.module.Qualify(n.name)
	}
}

// resource returns the node's block if that is a resource, and otherwise nil.
func (n *node) resource() *config.Resource {
	decl, _ := n.decl.(*config.Resource)
	return decl
}
