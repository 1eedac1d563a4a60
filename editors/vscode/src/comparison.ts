import * as vscode from 'vscode';
import { coalesced, messageOf } from './editor';
import type { Row } from './planView';
import type { Server } from './server';

const scheme = 'planls-change';

/** One object before and after its change, in the editor's own diff view. Both sides follow each edit. */
export class Comparisons implements vscode.TextDocumentContentProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  private readonly listeners: vscode.Disposable[];

  constructor(private readonly server: Server) {
    const refresh = coalesced(
      () => {
        vscode.window.visibleTextEditors.filter(({ document }) => document.uri.scheme === scheme).forEach(({ document }) => this.changed.fire(document.uri));
        return Promise.resolve();
      },
      server.log,
      100,
    );
    this.listeners = [
      vscode.workspace.registerTextDocumentContentProvider(scheme, this),
      server.onStatus(refresh),
      vscode.window.onDidChangeVisibleTextEditors(refresh),
    ];
  }

  async show({ root, id, label, unit }: Row): Promise<void> {
    // The name ends in .tf so that an extension for the language colours it.
    const side = (name: string) => vscode.Uri.from({ scheme, path: `${name}.tf`, query: root, fragment: id });
    // A preview tab could take the place of the root's last open file, and so end its plan.
    const title = `${unit ? `${label} in ${unit}` : label} (state ↔ plan)`;
    await vscode.commands.executeCommand('vscode.diff', side('before'), side('after'), title, { preview: false });
  }

  async provideTextDocumentContent({ path, query: root, fragment: id }: vscode.Uri): Promise<string> {
    try {
      const change = await this.server.request('planls/change', root, id);
      return change?.[path.includes('before') ? 'before' : 'after'] ?? `# The plan no longer changes ${id}.\n`;
    } catch (error) {
      return `# No plan: ${messageOf(error)}.\n`;
    }
  }

  dispose(): void {
    vscode.Disposable.from(this.changed, ...this.listeners).dispose();
  }
}
