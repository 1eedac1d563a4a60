// What planls adds to the Language Server Protocol. docs/protocol.md describes what any client may rely on.

export type Action = 'create' | 'update' | 'replace' | 'destroy' | 'read' | 'forget' | 'import' | 'move' | 'defer' | '';
export type Certainty = 'planned' | 'assumed' | 'deferred' | 'stale';

export interface Position {
  line: number;
  character: number;
}

export interface Range {
  start: Position;
  end: Position;
}

export interface Location {
  uri: string;
  range: Range;
}

export interface Hint {
  position: Position;
  label: string;
  /** `short` is the label with only its verdict, if that is shorter. */
  data: { action: Action; certainty: Certainty; pending?: boolean; short?: string };
}

export interface Unit {
  id: string;
  name: string;
  summary: string;
  /** Why it has no plan, if it has none. */
  notPlanned: string;
  /** It only reads the outputs of the others, so it cannot be the one in view. */
  downstream: boolean;
}

/** A root as the notification `planls/status` gives it. */
export interface Root {
  /** Its folder's URI, with `#ENVIRONMENT` for a var file of an environment that is not selected. */
  uri: string;
  name: string;
  documents: string[];
  revision: number;
  brief: string;
  summary: string;
  level: 'info' | 'warning' | 'error';
  target: string;
  state: string;
  /** What pending changes are told by, if anything, and else why not. */
  base: string;
  baseProblem: string;
  /** The folder for all of which a choice of the base holds. It is empty if there can be none. */
  repository: string;
  activity: string;
  environment: string;
  environments: string[];
  saved: boolean;
  pulumi: boolean;
  /** Those that its open files reach. The first is the one in view. */
  units: Unit[];
}

/** An item of the tree of changes. With several units, the top level is those. Pending changes are under a last heading. */
export interface Change {
  /** Below a unit, it is the unit's id, ": " and the address. */
  id: string;
  label: string;
  detail: string;
  action: Action;
  certainty: Certainty;
  /** The base's plan has all that is at or below it. */
  pending?: boolean;
  location?: Location;
  comparable: boolean;
  /** The id of its unit, if the tree has a level for units. */
  unit?: string;
  notPlanned?: boolean;
  children: Change[];
}

export interface Span {
  range: Range;
  style: 'strong' | 'removed' | 'replaced' | 'added' | 'changed' | 'note' | 'muted';
  location?: Location;
}

export interface GraphNode extends Location {
  id: number;
  label: string;
  detail: string;
  action: Action;
  certainty: Certainty;
  source: boolean;
  /** The name of its unit, if the graph is of several. */
  unit?: string;
}

export interface GraphEdge {
  from: number;
  to: number;
  label: string;
}

export interface Graph {
  title: string;
  nodes: GraphNode[];
  edges: GraphEdge[];
}

/** The result of each request that is about one root. Each takes `{ uri }`. */
export interface Results {
  'planls/changes': Change[];
  /** The object before and after, masked, for the `id` of one leaf. */
  'planls/change': { before: string; after: string; hover: string } | null;
  /** The whole plan, with spans to colour and link. */
  'planls/document': { text: string; spans: Span[] };
  /** The text of `planls plan -format=markdown`. */
  'planls/markdown': string;
  /** The text of `planls doctor`. */
  'planls/doctor': string;
  /** The newest branches and tags. */
  'planls/bases': string[];
}

/** The result of each command. */
export interface Commands {
  'planls.chooseBase': null;
  'planls.chooseUnit': null;
  'planls.loadPlan': null;
  'planls.planUnit': null;
  'planls.reloadState': null;
  'planls.selectEnvironment': null;
  'planls.why': { cascade: Graph; subject?: string } | null;
}

/** The family of theme colours for an action. */
export function hue(action: Action): 'create' | 'update' | 'replace' | 'destroy' | 'other' {
  return action === 'create' || action === 'update' || action === 'replace' || action === 'destroy' ? action : 'other';
}
