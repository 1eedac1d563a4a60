import * as vscode from 'vscode';
import { coalesced, isPlanned } from './editor';
import { type Hint, hue } from './protocol';
import type { Server } from './server';
import { measureEditors } from './width';

/** Each text costs the editor a style rule, so only hints this many lines from the screen get theirs. */
const margin = 150;

/** The characters that a hint takes beside its label. */
const padding = 4;

/** How the hints of one action and certainty look. */
interface Look {
  text: vscode.TextEditorDecorationType;
  mark: vscode.TextEditorDecorationType;
}

/** Draws hints as decorations, since the editor's own inlay hints have no colour by action. */
export class Hints implements vscode.Disposable {
  /** The command has reversed the setting, for this window only. */
  private toggled = false;
  private readonly looks = new Map<string, Look>();
  private readonly fetched = new WeakMap<vscode.TextDocument, { version: number; hints: Hint[] }>();
  private columnsOf: (editor: vscode.TextEditor) => number = () => Infinity;
  private readonly listeners: vscode.Disposable[];
  private readonly refresh: () => void;

  constructor(private readonly server: Server) {
    this.refresh = coalesced(() => this.fetch(), server.log);
    this.listeners = [
      server.onStatus(this.refresh),
      vscode.window.onDidChangeVisibleTextEditors(this.refresh),
      vscode.window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => {
        this.sayView();
        this.draw(textEditor);
      }),
      // No event says that an editor is resized, so its width is taken again at the user's next move.
      vscode.window.onDidChangeTextEditorSelection(({ kind }) => kind === vscode.TextEditorSelectionChangeKind.Mouse && this.refresh()),
      vscode.window.onDidChangeActiveTextEditor(this.refresh),
      vscode.window.tabGroups.onDidChangeTabGroups(this.refresh),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (isPlanned(document)) {
          this.refresh();
        }
      }),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration('planls.hints')) {
          this.toggled = false;
          this.restyle();
        }
      }),
    ];
  }

  get style(): string {
    const chosen = vscode.workspace.getConfiguration('planls').get<string>('hints', 'colored');
    if (!this.toggled) {
      return chosen;
    }
    return chosen === 'off' ? 'colored' : 'off';
  }

  toggle(): void {
    this.toggled = !this.toggled;
    this.restyle();
  }

  dispose(): void {
    vscode.Disposable.from(...this.listeners, ...[...this.looks.values()].flatMap((look) => [look.text, look.mark])).dispose();
  }

  private restyle(): void {
    this.refresh();
    for (const editor of vscode.window.visibleTextEditors) {
      this.server.refreshInlayHints(editor.document);
    }
  }

  /** Hints are fetched for a whole file, for the overview ruler, so their range does not say what is in view. */
  private sayView(): void {
    const editor = vscode.window.activeTextEditor;
    const first = editor?.visibleRanges[0];
    const last = editor?.visibleRanges.at(-1);
    if (editor && first && last && isPlanned(editor.document)) {
      this.server.view(editor.document, first.start.line, last.end.line);
    }
  }

  private async fetch(): Promise<void> {
    this.sayView();
    this.columnsOf = await measureEditors();
    const documents = new Set(vscode.window.visibleTextEditors.map((editor) => editor.document).filter(isPlanned));
    await Promise.all(
      [...documents].map(async (document) => {
        const { version } = document;
        this.fetched.set(document, { version, hints: this.style === 'colored' ? await this.server.hints(document) : [] });
        vscode.window.visibleTextEditors.filter((editor) => editor.document === document).forEach((editor) => this.draw(editor));
      }),
    );
  }

  private draw(editor: vscode.TextEditor): void {
    const fetched = this.fetched.get(editor.document);
    if (fetched?.version !== editor.document.version) {
      return; // the editor moves the old ones along with the text until the new ones come
    }
    const first = (editor.visibleRanges[0]?.start.line ?? 0) - margin;
    const last = (editor.visibleRanges.at(-1)?.end.line ?? 0) + margin;
    const byLook = new Map<Look, Hint[]>();
    for (const hint of fetched.hints) {
      const look = this.lookOf(hint);
      byLook.set(look, byLook.get(look) ?? []).get(look)?.push(hint);
    }
    const rangeOf = ({ position }: Hint) => new vscode.Range(position.line, position.character, position.line, position.character);
    const room = this.columnsOf(editor) - padding;
    const labelOf = ({ position, label, data }: Hint) => (position.character + label.length > room ? (data.short ?? label) : label);
    for (const look of this.looks.values()) {
      const hints = byLook.get(look) ?? [];
      const near = hints.filter(({ position }) => first <= position.line && position.line <= last);
      editor.setDecorations(look.mark, hints.map(rangeOf));
      editor.setDecorations(
        look.text,
        near.map((hint) => ({ range: rangeOf(hint), renderOptions: { after: { contentText: `\u00a0${labelOf(hint)}\u00a0` } } })),
      );
    }
  }

  private lookOf({ data: { action, certainty, pending } }: Hint): Look {
    const quiet = action === ''; // a component or a deployment in which nothing changes
    const key = `${quiet ? 'quiet' : hue(action)} ${certainty} ${pending ? 'pending' : 'own'}`;
    let look = this.looks.get(key);
    if (!look) {
      const color = new vscode.ThemeColor(quiet || certainty === 'stale' ? 'editorCodeLens.foreground' : `planls.${hue(action)}Foreground`);
      const after: vscode.ThemableDecorationAttachmentRenderOptions = { color, margin: '0 0 0 2ch' };
      if (pending) {
        after.textDecoration = 'none; opacity: 0.7'; // the API has no opacity for text that is added
      }
      if (certainty === 'planned') {
        after.backgroundColor = quiet || pending ? undefined : new vscode.ThemeColor(`planls.${hue(action)}Background`);
      } else {
        after.fontStyle = 'italic';
        after.border = certainty === 'stale' ? undefined : '1px dashed';
      }
      const unmarked = quiet || (pending && action !== 'destroy' && action !== 'replace');
      look = {
        text: vscode.window.createTextEditorDecorationType({ after, isWholeLine: true }),
        mark: vscode.window.createTextEditorDecorationType({
          overviewRulerColor: unmarked ? undefined : color,
          overviewRulerLane: vscode.OverviewRulerLane.Center,
        }),
      };
      this.looks.set(key, look);
    }
    return look;
  }
}
