// The extension is thin: it starts the server, and shows what the server says.
//
// It declares no language for .tf files, and selects them by name. A declaration could take them away
// from HashiCorp's or OpenTofu's extension, which use different ids.
import * as vscode from 'vscode';
import { offerToAgents } from './agents';
import { pickBase } from './base';
import { Cascade } from './cascade';
import { copyMarkdown, doctor, openSavedPlan, pickEnvironment, runCLI } from './commands';
import { Comparisons } from './comparison';
import { isPlanned, messageOf, notice, reveal, setContext } from './editor';
import { openExample } from './example';
import { Hints } from './hints';
import { middleware } from './middleware';
import { PlanDocuments } from './planDocument';
import { PlanView, type Row } from './planView';
import type { Root } from './protocol';
import { Roots } from './roots';
import { Server } from './server';
import { statusBar } from './statusBar';
import { pickUnit, tryUnit } from './units';

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const server: Server = new Server(context.extensionUri, middleware(() => ({ server, roots, hints })));
  running = server;
  const roots: Roots = new Roots(server, context);
  const hints: Hints = new Hints(server);
  const plans = new PlanDocuments(server, roots);
  const comparisons = new Comparisons(server);
  const cascade = new Cascade(server, context.extensionUri);
  const findings = vscode.window.createOutputChannel('planls doctor');

  const inRoot = (run: (root: Root) => Promise<unknown>) => (document?: unknown) =>
    run((typeof document === 'string' && roots.of(document)) || currentRoot(roots));
  const commands: Record<string, (argument: never) => unknown> = {
    showPlan: inRoot((root) => plans.show(root)),
    showCascade: (from?: Row | vscode.Uri) => showCascade(cascade, roots, from),
    compare: (row: Row) => comparisons.show(row),
    reveal,
    pickEnvironment: inRoot((root) => pickEnvironment(roots, root)),
    pickUnit: inRoot((root) => pickUnit(roots, root)),
    pickBase: inRoot((root) => pickBase(server, roots, root)),
    tryUnit: (row?: Row) => tryUnit(server, currentRoot(roots), row?.unit),
    toggleHints: () => hints.toggle(),
    runVerify: inRoot((root) => runCLI('planls.verify', server, root)),
    runPreview: inRoot((root) => runCLI('planls.preview', server, root)),
    refreshState: inRoot((root) => server.execute('planls.reloadState', root.uri)),
    openSavedPlan: inRoot((root) => openSavedPlan(server, root)),
    closeSavedPlan: inRoot((root) => server.execute('planls.loadPlan', root.uri, '')),
    copyMarkdown: inRoot((root) => copyMarkdown(server, root)),
    doctor: inRoot((root) => doctor(server, root, findings)),
    openExample: () => openExample(context),
    restart: () => server.restart(),
    showLog: () => server.log.show(),
  };

  context.subscriptions.push(
    server.log,
    findings,
    hints,
    plans,
    comparisons,
    cascade,
    new PlanView(server, roots),
    statusBar(server, roots),
    ...Object.entries(commands).map(([name, run]) => register(name, run)),
    startWhenNeeded(server),
    reloadAfterApply(roots),
    offerToAgents(server, context.workspaceState),
  );
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

function register(name: string, run: (argument: never) => unknown): vscode.Disposable {
  return vscode.commands.registerCommand(`planls.${name}`, async (argument: never) => {
    try {
      await run(argument);
    } catch (error) {
      void vscode.window.showErrorMessage(notice(messageOf(error)));
    }
  });
}

function currentRoot(roots: Roots): Root {
  if (!roots.current) {
    throw new Error('open a .tf file first');
  }
  return roots.current;
}

/** Pictures a row of the Plan view, else what is under the cursor, else the whole plan. */
async function showCascade(cascade: Cascade, roots: Roots, from?: Row | vscode.Uri): Promise<void> {
  if (from && 'root' in from && from.comparable) {
    cascade.show({ uri: from.root, what: from.id });
    return;
  }
  const editor = vscode.window.activeTextEditor;
  const document = editor?.document.uri.toString() ?? '';
  const root = roots.of(document);
  const cursor = editor?.selection.active;
  const subject = root && cursor && (await cascade.subjectAt(root, document, `${cursor.line}:${cursor.character}`));
  cascade.show(subject ?? { uri: currentRoot(roots).uri, what: '' });
}

/** Nothing on disk shows that a command in the editor's terminal has changed a remote state. */
function reloadAfterApply(roots: Roots): vscode.Disposable {
  return vscode.window.onDidEndTerminalShellExecution(({ execution }) => {
    if (/\b(apply|destroy|import|refresh|(un)?taint|state +(mv|rm|push|replace-provider))\b/.test(execution.commandLine.value)) {
      roots.reloadStates();
    }
  });
}

/** No process runs until a file needs it, and none while the workspace is not trusted. */
function startWhenNeeded(server: Server): vscode.Disposable {
  let needed = false;
  const consider = (document: vscode.TextDocument) => {
    if (!needed && isPlanned(document) && !document.uri.path.endsWith('.tpl')) {
      needed = true;
      setContext('used', true);
      void server.restart();
    }
  };
  const restart = () => void (needed && server.restart());
  vscode.workspace.textDocuments.forEach(consider);
  return vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(consider),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration('planls.path') || change.affectsConfiguration('planls.previewOnSave')) {
        restart();
      }
    }),
    vscode.window.onDidChangeWindowState(({ focused }) => {
      if (focused) {
        server.focus();
      }
    }),
  );
}
