import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import { coalesced, messageOf, reveal } from './editor';
import type { Graph, Root } from './protocol';
import type { Server } from './server';

/** What a picture is of: a declaration or an address in a root, or with "" its whole plan. */
export interface Subject {
  uri: string;
  what: string;
}

/** The panel that draws a cascade. It follows each edit. */
export class Cascade implements vscode.Disposable {
  private panel: vscode.WebviewPanel | undefined;
  private subject: Subject = { uri: '', what: '' };
  private graph: Graph = empty('');
  private readonly refresh: () => void;
  private readonly listener: vscode.Disposable;

  constructor(
    private readonly server: Server,
    private readonly extension: vscode.Uri,
  ) {
    this.refresh = coalesced(() => this.draw(), server.log, 100);
    this.listener = server.onStatus(this.refresh);
  }

  /** Names what stands at a position, if it has a cascade. The name outlasts the position, and the document. */
  async subjectAt(root: Root, document: string, position: string): Promise<Subject | undefined> {
    const why = await this.server.execute('planls.why', document, position);
    return why?.subject && why.cascade.nodes.length > 0 ? { uri: root.uri, what: why.subject } : undefined;
  }

  show(subject: Subject): void {
    this.subject = subject;
    this.panel ??= this.open();
    this.panel.reveal(undefined, true);
    this.refresh();
  }

  dispose(): void {
    this.panel?.dispose();
    this.listener.dispose();
  }

  private async fetch(): Promise<Graph | undefined> {
    const { uri, what } = this.subject;
    const why = await this.server.execute('planls.why', uri, what);
    return why?.cascade.nodes.length ? why.cascade : undefined;
  }

  private async draw(): Promise<void> {
    if (this.panel?.visible) {
      const graph = await this.fetch().catch((error: unknown) => empty(`No plan: ${messageOf(error)}.`));
      this.graph = graph ?? empty('No change starts here.');
      await this.panel.webview.postMessage(this.graph);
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
