import * as vscode from 'vscode';
import { coalesced, messageOf, reveal, toRange } from './editor';
import type { Results, Root, Span } from './protocol';
import type { Roots } from './roots';
import type { Server } from './server';

const scheme = 'planls-plan';

const colored = (id: string) => ({ color: new vscode.ThemeColor(id) });
const styles: Record<Span['style'], vscode.DecorationRenderOptions> = {
  strong: { fontWeight: 'bold' },
  removed: colored('planls.destroyForeground'),
  replaced: colored('planls.replaceForeground'),
  added: colored('planls.createForeground'),
  changed: colored('planls.updateForeground'),
  note: colored('planls.otherForeground'),
  muted: colored('editorCodeLens.foreground'),
};

/** The whole plan of a root as a read-only document that follows each edit. A URI's query is the root. */
export class PlanDocuments implements vscode.TextDocumentContentProvider, vscode.DocumentLinkProvider, vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.changed.event;
  /** The last answer for each root whose document is open. */
  private readonly plans = new Map<string, Results['planls/document']>();
  private readonly types = new Map(Object.entries(styles).map(([style, look]) => [style, vscode.window.createTextEditorDecorationType(look)]));
  private readonly listeners: vscode.Disposable[];

  constructor(
    private readonly server: Server,
    private readonly roots: Roots,
  ) {
    const refresh = coalesced(() => this.refresh(), server.log, 100);
    this.listeners = [
      vscode.workspace.registerTextDocumentContentProvider(scheme, this),
      vscode.languages.registerDocumentLinkProvider({ scheme }, this),
      vscode.commands.registerCommand('planls.followLink', async (root: string, index: number) => {
        const location = this.plans.get(root)?.spans[index]?.location;
        await (location && reveal(location));
      }),
      server.onStatus(refresh),
      vscode.window.onDidChangeVisibleTextEditors(refresh),
      vscode.workspace.onDidChangeTextDocument(() => this.paint()),
    ];
  }

  async show(root: Root): Promise<void> {
    // A tab shows only what follows the last slash, so the name gets a look-alike.
    const title = `Plan of ${root.name.replaceAll('/', '\u2215')}${root.units.length > 1 ? ' and others' : ''}`;
    const uri = vscode.Uri.from({ scheme, path: title, query: root.uri });
    const document = await vscode.languages.setTextDocumentLanguage(await vscode.workspace.openTextDocument(uri), 'planls-plan');
    const shown = vscode.window.visibleTextEditors.find((editor) => editor.document === document);
    await vscode.window.showTextDocument(document, { viewColumn: shown?.viewColumn ?? vscode.ViewColumn.Beside, preview: false, preserveFocus: true });
    this.paint();
  }

  async provideTextDocumentContent({ query: root }: vscode.Uri): Promise<string> {
    return (this.plans.get(root) ?? (await this.fetch(root))).text;
  }

  /** A link names its span, not its target: a block can move while the text of the plan stays the same. */
  provideDocumentLinks({ uri: { query: root } }: vscode.TextDocument): vscode.DocumentLink[] {
    return (this.plans.get(root)?.spans ?? []).flatMap((span, index) => {
      const target = vscode.Uri.from({ scheme: 'command', path: 'planls.followLink', query: encodeURIComponent(JSON.stringify([root, index])) });
      return span.location ? Object.assign(new vscode.DocumentLink(toRange(span.range), target), { tooltip: 'Go to the source' }) : [];
    });
  }

  dispose(): void {
    vscode.Disposable.from(this.changed, ...this.listeners, ...this.types.values()).dispose();
  }

  private async fetch(root: string): Promise<Results['planls/document']> {
    const instead = (text: string) => ({ text: `${text}\n`, spans: [] });
    const plan = this.roots.named(root)
      ? await this.server.request('planls/document', root).catch((error: unknown) => instead(`No plan: ${messageOf(error)}.`))
      : instead('This root is not being planned. Open one of its files.');
    this.plans.set(root, plan);
    return plan;
  }

  private editors(): vscode.TextEditor[] {
    return vscode.window.visibleTextEditors.filter((editor) => editor.document.uri.scheme === scheme);
  }

  private async refresh(): Promise<void> {
    for (const { document } of this.editors()) {
      if ((await this.fetch(document.uri.query)).text !== document.getText()) {
        this.changed.fire(document.uri);
      }
    }
    this.paint();
  }

  private paint(): void {
    for (const editor of this.editors()) {
      const plan = this.plans.get(editor.document.uri.query);
      if (plan?.text === editor.document.getText()) {
        for (const [style, type] of this.types) {
          editor.setDecorations(type, plan.spans.filter((span) => span.style === style).map((span) => toRange(span.range)));
        }
      }
    }
  }
}
