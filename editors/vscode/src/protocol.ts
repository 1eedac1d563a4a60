// What planls adds to the Language Server Protocol. docs/protocol.md describes each part.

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

export interface Root {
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
  activity: string;
  environment: string;
  environments: string[];
  saved: boolean;
  pulumi: boolean;
  /** Those that its open files reach. The first is the one in view. */
  units: Unit[];
}

export interface Change {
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

/** The result of each request that is about one root. */
export interface Results {
  'planls/changes': Change[];
  'planls/change': { before: string; after: string; hover: string } | null;
  'planls/document': { text: string; spans: Span[] };
  'planls/markdown': string;
  'planls/doctor': string;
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
