import * as vscode from 'vscode';
import { coalesced } from './editor';
import { type Action, type Change, hue, type Root } from './protocol';
import type { Roots } from './roots';
import type { Server } from './server';

/** A change, with the root that it belongs to. */
export interface Row extends Change {
  root: string;
  kind: 'unit' | 'pending' | 'heading' | 'other';
}

const icons: Record<Action, string> = {
  'create': 'diff-added',
  'update': 'diff-modified',
  'replace': 'sync',
  'destroy': 'diff-removed',
  'read': 'eye',
  'forget': 'diff-ignored',
  'import': 'arrow-left',
  'move': 'diff-renamed',
  'defer': 'watch',
  '': 'sign-out',
};

/** A branch with more rows than this starts closed, unless it holds destroys or replacements. */
const manyRows = 30;
const manyUnits = 5;

/** The top of the tree is units, or else what a unit has below it. */
function kindOf(change: Change, above: Row['kind'] | 'top'): Row['kind'] {
  if (above === 'top' && change.unit) {
    return 'unit';
  }
  if (above === 'top' || above === 'unit') {
    return change.pending ? 'pending' : 'heading';
  }
  return above === 'pending' ? 'heading' : 'other';
}

function loses({ action }: Change): boolean {
  return action === 'destroy' || action === 'replace';
}

function state(open: boolean): vscode.TreeItemCollapsibleState {
  return open ? vscode.TreeItemCollapsibleState.Expanded : vscode.TreeItemCollapsibleState.Collapsed;
}

/** The Plan view: the current root's changes as a tree. */
export class PlanView implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changed.event;
  private rows: Row[] = [];
  private base = '';
  private readonly view = vscode.window.createTreeView('planls.plan', { treeDataProvider: this });
  private readonly listeners: vscode.Disposable[];

  constructor(
    private readonly server: Server,
    private readonly roots: Roots,
  ) {
    const refresh = coalesced(() => this.fetch(), server.log, 100);
    this.listeners = [roots.onDidChange(refresh), this.view.onDidChangeVisibility(refresh)];
  }

  getChildren(parent?: Row): Row[] {
    return parent ? parent.children.map((child) => ({ ...child, root: parent.root, kind: kindOf(child, parent.kind) })) : this.rows;
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const item = new vscode.TreeItem(row.label);
    item.id = `${row.root} ${row.id}`;
    item.description = row.detail;
    if (row.kind === 'unit') {
      return this.unitItem(item, row);
    }
    if (row.kind === 'pending') {
      return this.pendingItem(item, row);
    }
    if (row.children.length > 0) {
      item.collapsibleState = state(row.children.length <= manyRows || loses(row));
      // Below a row without an icon, the editor would draw leaves as far left as the unit above it.
      const icon = row.kind === 'heading' ? (row.unit ?? row.pending) && icons[row.action] : 'package';
      item.iconPath = icon ? new vscode.ThemeIcon(icon) : undefined;
      return item;
    }
    const color = row.certainty === 'stale' ? 'disabledForeground' : `planls.${hue(row.action)}Foreground`;
    item.iconPath = new vscode.ThemeIcon(row.certainty === 'assumed' ? 'question' : icons[row.action], new vscode.ThemeColor(color));
    if (row.comparable) {
      item.contextValue = row.action === 'replace' ? 'replaced' : 'changed';
    }
    if (row.location) {
      item.command = { title: 'Go to the Source', command: 'planls.reveal', arguments: [row.location] };
    }
    return item;
  }

  async resolveTreeItem(item: vscode.TreeItem, row: Row): Promise<vscode.TreeItem> {
    const change = row.comparable ? await this.server.request('planls/change', row.root, row.id) : null;
    item.tooltip = change ? new vscode.MarkdownString(change.hover) : `${row.label} ${row.detail}`;
    return item;
  }

  dispose(): void {
    vscode.Disposable.from(this.view, this.changed, ...this.listeners).dispose();
  }

  /** Among many units, only those that lose an object start open. */
  private unitItem(item: vscode.TreeItem, row: Row): vscode.TreeItem {
    if (row.children.length > 0) {
      item.collapsibleState = state(this.rows.length <= manyUnits || loses(row));
    }
    const color = row.certainty === 'stale' || !row.action ? 'disabledForeground' : `planls.${hue(row.action)}Foreground`;
    item.iconPath = new vscode.ThemeIcon(row.notPlanned ? 'question' : 'layers', new vscode.ThemeColor(color));
    item.contextValue = row.notPlanned ? 'notPlanned' : undefined;
    return item;
  }

  /** What is pending is folded, unless it is all that there is. The editor remembers by id whether a row is open. */
  private pendingItem(item: vscode.TreeItem, row: Row): vscode.TreeItem {
    const alone = this.rows.every((top) => top.pending ?? top.notPlanned);
    item.id = `${row.root} ${row.id} ${alone ? 'alone' : 'folded'}`;
    item.label = `${row.label} on ${this.base}`;
    item.collapsibleState = state(alone);
    const warning = new vscode.ThemeIcon('warning', new vscode.ThemeColor('list.warningForeground'));
    item.iconPath = loses(row) ? warning : new vscode.ThemeIcon('history');
    return item;
  }

  private headline(root: Root | undefined): string {
    if (root && this.rows[0]?.kind === 'unit') {
      return root.summary;
    }
    if (root) {
      return `${[root.name, root.saved || root.pulumi ? root.target : root.environment].filter(Boolean).join(' · ')}: ${root.summary}`;
    }
    if (!vscode.workspace.isTrusted) {
      return 'Planning starts the provider programs in this folder, so there is no plan in Restricted Mode.';
    }
    return this.server.failure || 'Open a .tf file to see its plan.';
  }

  private async fetch(): Promise<void> {
    const root = this.roots.current;
    if (!this.view.visible) {
      return;
    }
    let rows: Row[] = [];
    try {
      const changes = root?.target ? await this.server.request('planls/changes', root.uri) : [];
      rows = changes.map((change) => ({ ...change, root: root?.uri ?? '', kind: kindOf(change, 'top') }));
    } finally {
      if (JSON.stringify(rows) !== JSON.stringify(this.rows) || root?.base !== this.base) {
        this.rows = rows;
        this.base = root?.base ?? '';
        this.changed.fire(undefined);
      }
      this.view.message = this.headline(root);
    }
  }
}
