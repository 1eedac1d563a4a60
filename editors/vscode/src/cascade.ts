import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { coalesced, messageOf, reveal } from './editor';
import type { Graph } from './protocol';
import type { Server } from './server';

/** What a picture is of: the place of a cursor, an address, or with "" a root's whole plan. */
export interface Subject {
  uri: string;
  what: vscode.Position | string;
}

/** The panel that draws a cascade. It follows each edit. */
export class Cascade implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private subject: Subject = { uri: '', what: '' };
  private graph: Graph = empty('');
  private readonly refresh: () => void;
  private readonly listeners: vscode.Disposable[];

  constructor(
    private readonly server: Server,
    private readonly extension: vscode.Uri,
  ) {
    this.refresh = coalesced(() => this.draw(), server.log, 100);
    this.listeners = [server.onStatus(this.refresh), vscode.workspace.onDidChangeTextDocument((event) => this.follow(event))];
  }

  /** Shows the first of some subjects that has a cascade, or else the last. */
  async show(...subjects: Subject[]): Promise<void> {
    for (const subject of subjects) {
      this.subject = subject;
      if (await this.fetch()) {
        break;
      }
    }
    this.panel ??= this.open();
    this.panel.reveal(undefined, true);
    this.refresh();
  }

  dispose(): void {
    this.panel?.dispose();
    vscode.Disposable.from(...this.listeners).dispose();
  }

  private async fetch(): Promise<Graph | undefined> {
    const { uri, what } = this.subject;
    const why = await this.server.execute('planls.why', uri, typeof what === 'string' ? what : `${what.line}:${what.character}`);
    return why?.cascade.nodes.length ? why.cascade : undefined;
  }

  private async draw(): Promise<void> {
    if (this.panel?.visible) {
      const graph = await this.fetch().catch((error: unknown) => empty(`No plan: ${messageOf(error)}.`));
      this.graph = graph ?? empty('No change starts here.');
      await this.panel.webview.postMessage(this.graph);
    }
  }

  /** Keeps the subject on its line while lines come and go above it. */
  private follow({ document, contentChanges }: vscode.TextDocumentChangeEvent): void {
    for (const { range, text } of document.uri.toString() === this.subject.uri ? contentChanges : []) {
      const { what } = this.subject;
      if (typeof what !== 'string' && range.end.isBefore(what)) {
        this.subject.what = what.translate(text.split('\n').length - 1 - (range.end.line - range.start.line));
      }
    }
  }

  private open(): vscode.WebviewPanel {
    const dist = vscode.Uri.joinPath(this.extension, 'dist');
    const panel = vscode.window.createWebviewPanel(
      'planls.cascade',
      'Cascade',
      { viewColumn: vscode.ViewColumn.Beside, preserveFocus: true },
      { enableScripts: true, enableFindWidget: true, localResourceRoots: [dist] },
    );
    const { webview } = panel;
    const nonce = randomUUID();
    const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(dist, name)).toString();
    webview.html = `<!DOCTYPE html>
      <html lang="en">
      <meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'">
      <link rel="stylesheet" href="${asset('cascade.css')}">
      <body><script nonce="${nonce}" src="${asset('cascade.js')}"></script></body>
      </html>`;
    // The page says "ready" each time that it is loaded, and otherwise the id of a node that was clicked.
    webview.onDidReceiveMessage(async (message: 'ready' | number) => {
      const node = this.graph.nodes.find(({ id }) => id === message);
      if (message === 'ready') {
        this.refresh();
      } else if (node?.uri) {
        await reveal(node);
      }
    });
    panel.onDidDispose(() => (this.panel = undefined));
    return panel;
  }
}

function empty(title: string): Graph {
  return { title, nodes: [], edges: [] };
}
