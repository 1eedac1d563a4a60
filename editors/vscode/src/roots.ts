import * as vscode from 'vscode';
import { messageOf, setContext } from './editor';
import type { Root } from './protocol';
import type { Server } from './server';

/** The roots that the server plans, and the one that the user is working in. */
export class Roots {
  private all: Root[] = [];
  private currentURI = '';
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly server: Server,
    private readonly context: vscode.ExtensionContext,
  ) {
    context.subscriptions.push(
      server.onStatus((roots) => {
        roots.filter((root) => !this.named(root.uri)?.target).forEach((root) => this.restoreEnvironment(root));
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

  private update(): void {
    const active = vscode.window.activeTextEditor?.document.uri.toString() ?? '';
    this.currentURI = this.of(active)?.uri ?? this.currentURI;
    setContext('hasRoot', this.current !== undefined);
    setContext('saved', this.current?.saved ?? false);
    setContext('pulumi', this.current?.pulumi ?? false);
    this.changed.fire();
  }
}

function environmentKey(root: Root): string {
  return `environment ${root.uri}`;
}
