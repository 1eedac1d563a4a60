import * as vscode from 'vscode';
import { messageOf, setContext } from './editor';
import type { Root } from './protocol';
import type { Server } from './server';

/** The roots that the server plans, and the one that the user is working in. */
export class Roots {
  private all: Root[] = [];
  private currentURI = '';
  /** The last active file that had a root. */
  private document = '';
  /** The keys of the units and bases that were picked, and that the running server has been told. */
  private readonly restored = new Set<string>();
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly server: Server,
    private readonly context: vscode.ExtensionContext,
  ) {
    context.subscriptions.push(
      server.onStatus((roots) => {
        roots.filter((root) => !this.named(root.uri)?.target).forEach((root) => this.restoreEnvironment(root));
        if (roots.length === 0) {
          this.restored.clear();
        }
        this.restoreUnits(roots);
        roots.forEach((root) => this.restoreBase(root));
        this.all = roots;
        this.update();
      }),
      vscode.window.onDidChangeActiveTextEditor(() => this.update()),
    );
  }

  /** The root of the active file, else of the last active file that had one. */
  get current(): Root | undefined {
    return this.named(this.currentURI) ?? this.all[0];
  }

  named(uri: string): Root | undefined {
    return this.all.find((root) => root.uri === uri);
  }

  of(document: string): Root | undefined {
    return this.all.find((root) => root.documents.includes(document));
  }

  /** Switches a root's environment, and keeps the choice for the next time that the server starts. */
  async selectEnvironment(root: Root, name: string): Promise<void> {
    await this.server.execute('planls.selectEnvironment', root.uri, name);
    await this.context.workspaceState.update(environmentKey(root), name || undefined);
    // A unit that was picked earlier would bring its own environment back.
    for (const key of root.documents.map(unitKey).filter((one) => this.context.workspaceState.get(one, '').includes('@'))) {
      await this.context.workspaceState.update(key, undefined);
    }
  }

  /** Puts a unit in view for the folder of the active file, and keeps the choice in the same way. */
  async selectUnit(root: Root, id: string): Promise<void> {
    const document = root.documents.includes(this.document) ? this.document : (root.documents[0] ?? root.uri);
    this.restored.add(unitKey(document));
    await this.server.execute('planls.chooseUnit', document, id);
    await this.context.workspaceState.update(unitKey(document), id);
  }

  /** Switches the base of a root's repository, and keeps the choice in the same way. */
  async selectBase(root: Root, revision: string): Promise<void> {
    await this.server.execute('planls.chooseBase', root.uri, revision);
    this.restored.add(baseKey(root));
    await this.context.workspaceState.update(baseKey(root), revision || undefined);
  }

  reloadStates(): void {
    for (const root of this.all) {
      this.server.execute('planls.reloadState', root.uri).catch((error: unknown) => this.server.log.warn(messageOf(error)));
    }
  }

  private restoreEnvironment(root: Root): void {
    const name = this.context.workspaceState.get(environmentKey(root), '');
    if (root.environments.includes(name)) {
      this.server.execute('planls.selectEnvironment', root.uri, name).catch((error: unknown) => this.server.log.warn(messageOf(error)));
    }
  }

  /** The server finds units in the background, so a choice is sent once its unit is among them. */
  private restoreUnits(roots: Root[]): void {
    for (const root of roots) {
      for (const document of root.documents) {
        const key = unitKey(document);
        const id = this.context.workspaceState.get(key, '');
        if (!this.restored.has(key) && root.units.some((unit) => unit.id === id)) {
          this.restored.add(key);
          this.server.execute('planls.chooseUnit', document, id).catch((error: unknown) => this.server.log.warn(messageOf(error)));
        }
      }
    }
  }

  /** A revision that is gone by now leaves the default in place. */
  private restoreBase(root: Root): void {
    const revision = this.context.workspaceState.get<string>(baseKey(root));
    if (root.repository && revision && !this.restored.has(baseKey(root))) {
      this.restored.add(baseKey(root));
      this.server.execute('planls.chooseBase', root.uri, revision).catch((error: unknown) => this.server.log.warn(messageOf(error)));
    }
  }

  private update(): void {
    const active = vscode.window.activeTextEditor?.document.uri.toString() ?? '';
    if (this.of(active)) {
      this.document = active;
    }
    this.currentURI = this.of(this.document)?.uri ?? this.currentURI;
    setContext('hasRoot', this.current !== undefined);
    setContext('saved', this.current?.saved ?? false);
    setContext('pulumi', this.current?.pulumi ?? false);
    setContext('notPlanned', this.current?.units.some((unit) => unit.notPlanned) ?? false);
    this.changed.fire();
  }
}

function environmentKey(root: Root): string {
  return `environment ${root.uri}`;
}

function baseKey(root: Root): string {
  return `base ${root.repository}`;
}

function unitKey(document: string): string {
  return `unit ${document.slice(0, document.lastIndexOf('/'))}`;
}
