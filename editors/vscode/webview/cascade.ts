// Draws a cascade as a tree, which the browser lays out: each node stands beside its nearest cause, or in a
// narrow panel below it. Its other causes are drawn only while it is pointed at, or they would be a tangle.
import { type Graph, type GraphEdge, type GraphNode, hue } from '../src/protocol';
import { box, curve, drop, elbow, loop } from './lines';

declare function acquireVsCodeApi(): { postMessage(message: 'ready' | number): void };
const editor = acquireVsCodeApi();

/** All text goes in as text, never as HTML. */
function element(tag: string, className: string, ...content: (Node | string)[]): HTMLElement {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...content);
  return made;
}

function svg<K extends 'svg' | 'path'>(tag: K): SVGElementTagNameMap[K] {
  return document.createElementNS('http://www.w3.org/2000/svg', tag);
}

/** Picks for each node the edge that ends its shortest path from a start. */
function spanningTree({ nodes, edges }: Graph): { starts: GraphNode[]; tree: GraphEdge[] } {
  const starts = nodes.filter(({ id }) => !edges.some(({ to }) => to === id));
  const reached = new Set(starts.map(({ id }) => id));
  const tree: GraphEdge[] = [];
  for (const id of reached) {
    for (const edge of edges.filter(({ from }) => from === id)) {
      if (!reached.has(edge.to)) {
        reached.add(edge.to);
        tree.push(edge);
      }
    }
  }
  return { starts, tree };
}

function split(label = ''): { module: string; name: string } {
  const [, module = '', name = label] = /^((?:module\.[^.]+\.)*)(.+)$/.exec(label) ?? [];
  return { module: module.slice(0, -1), name };
}

/** A card names its unit and its module only where the cascade enters one. */
function card(node: GraphNode, via?: GraphEdge, cause?: GraphNode): HTMLElement {
  const { module, name } = split(node.label);
  const doubt = node.certainty === 'planned' || node.detail.includes('?') ? '' : ` (${node.certainty})`;
  const made = element(
    'button',
    `card ${node.action ? hue(node.action) : 'value'} ${node.certainty}`,
    element('span', 'name', name),
    element('span', 'detail', node.detail + doubt, element('span', 'via', via?.label ? ` · ${via.label}` : '')),
  );
  const entersUnit = node.unit !== cause?.unit;
  if (module !== split(entersUnit ? '' : cause?.label).module) {
    made.prepend(element('span', 'module', module || 'root module'));
  }
  if (entersUnit && node.unit) {
    made.prepend(element('span', 'unit', node.unit));
  }
  made.classList.toggle('source', node.source);
  made.title = [node.unit, node.label, node.detail].filter(Boolean).join('\n');
  made.addEventListener('click', () => editor.postMessage(node.id));
  return made;
}

class Picture {
  readonly root = element('main', 'picture');
  private readonly list = element('ul', '');
  private readonly cards = new Map<number, HTMLElement>();
  private readonly lines: { edge: GraphEdge; path: SVGPathElement }[];
  private readonly tree: GraphEdge[];

  constructor(private readonly graph: Graph) {
    const { starts, tree } = spanningTree(graph);
    this.tree = tree;
    const canvas = svg('svg');
    this.lines = graph.edges.map((edge) => ({ edge, path: canvas.appendChild(svg('path')) }));
    this.lines.forEach(({ edge, path }) => path.classList.toggle('extra', !tree.includes(edge)));
    this.list.append(...starts.map((node) => this.branch(node)));
    this.root.append(canvas, this.list);
  }

  private branch(node: GraphNode, via?: GraphEdge): HTMLElement {
    const made = card(node, via, via && this.graph.nodes[via.from]);
    this.cards.set(node.id, made);
    for (const [on, off] of [['mouseenter', 'mouseleave'], ['focus', 'blur']] as const) {
      made.addEventListener(on, () => this.highlight(node.id));
      made.addEventListener(off, () => this.highlight());
    }
    const effects = this.tree.filter(({ from }) => from === node.id).flatMap((edge) => {
      const effect = this.graph.nodes[edge.to];
      return effect ? this.branch(effect, edge) : [];
    });
    return element('li', '', made, ...(effects.length > 0 ? [element('ul', '', ...effects)] : []));
  }

  /** Picks out every path that leads to a node, and its direct effects. */
  private highlight(id?: number): void {
    const causes = new Set(id === undefined ? [] : [id]);
    for (const effect of causes) {
      this.graph.edges.filter(({ to }) => to === effect).forEach(({ from }) => causes.add(from));
    }
    const lit = new Set(causes);
    for (const { edge, path } of this.lines) {
      if (path.classList.toggle('lit', causes.has(edge.to) || edge.from === id)) {
        lit.add(edge.to);
      }
    }
    this.cards.forEach((made, key) => made.classList.toggle('dim', id !== undefined && !lit.has(key)));
  }

  /** Chooses the layout that fits the window, and joins the cards where it has put them. */
  arrange(): void {
    this.root.classList.remove('stacked');
    const stacked = this.root.classList.toggle('stacked', this.list.offsetWidth > this.root.clientWidth);
    for (const { edge, path } of this.lines) {
      const [from, to] = [this.cards.get(edge.from), this.cards.get(edge.to)];
      if (from && to) {
        const [inTree, other] = stacked ? [drop, loop] : [elbow, curve];
        path.setAttribute('d', (this.tree.includes(edge) ? inTree : other)(box(from), box(to)));
      }
    }
  }
}

let drawn = '';
let picture: Picture | undefined;
window.addEventListener('resize', () => picture?.arrange());
window.addEventListener('message', ({ data: graph }: MessageEvent<Graph>) => {
  const looks = JSON.stringify(graph, (key, value: unknown) => (key === 'range' ? undefined : value));
  if (looks !== drawn) {
    drawn = looks;
    picture = new Picture(graph);
    document.body.replaceChildren(element('h1', '', graph.title), picture.root);
    picture.arrange();
  }
});
editor.postMessage('ready');
