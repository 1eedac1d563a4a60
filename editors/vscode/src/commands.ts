// The commands that act on a root and have no view of their own.
import * as vscode from 'vscode';
import { isPlanned, notice, withoutIcons } from './editor';
import type { Root } from './protocol';
import type { Roots } from './roots';
import type { Server } from './server';

export async function pickEnvironment(roots: Roots, root: Root): Promise<void> {
  if (root.environments.length === 0 && !root.pulumi) {
    void vscode.window.showInformationMessage(notice(`${root.name} has one target: ${root.target}. Name others as environments in .planls.hcl.`));
    return;
  }
  const choice = await vscode.window.showQuickPick(
    [
      ...root.environments.map((name) => ({ name, label: withoutIcons(name), description: name === root.environment ? 'in use' : '' })),
      { name: '', label: 'Automatic', description: root.pulumi ? 'the stack that Pulumi has selected' : 'as the folder was initialized' },
    ],
    { placeHolder: root.pulumi ? `The stack of ${root.name} to preview` : `The environment to plan ${root.name} against` },
  );
  if (choice) {
    await roots.selectEnvironment(root, choice.name);
  }
}

const runs = {
  'planls.verify': { warning: 'Verify plans the saved files', button: 'Save and Verify', doing: 'verifying' },
  'planls.preview': { warning: 'Pulumi runs the saved files', button: 'Save and Preview', doing: 'previewing' },
};

/** The CLI reads the disk, so its verdict on unsaved work would be about something else. */
export async function runCLI(command: keyof typeof runs, server: Server, root: Root): Promise<void> {
  const { warning, button, doing } = runs[command];
  const unsaved = vscode.workspace.textDocuments.filter((document) => document.isDirty && isPlanned(document));
  if (unsaved.length > 0) {
    const choice = await vscode.window.showWarningMessage(`${warning}, and some are not saved.`, { modal: true }, button);
    if (!choice || !(await Promise.all(unsaved.map((document) => document.save()))).every(Boolean)) {
      return;
    }
  }
  // The server's own progress goes to the status bar, where it cannot be cancelled.
  const progress = { location: vscode.ProgressLocation.Notification, title: notice(`${doing} ${root.name}`), cancellable: true };
  await vscode.window.withProgress(progress, async (_, token) => {
    try {
      void vscode.window.showInformationMessage(notice(await server.run(command, root.uri, token)));
    } catch (error) {
      if (!token.isCancellationRequested) {
        throw error;
      }
    }
  });
}

export async function openSavedPlan(server: Server, root: Root): Promise<void> {
  const chosen = await vscode.window.showOpenDialog({
    title: root.pulumi ? 'The output of pulumi preview --json' : 'A plan file, or the output of show -json',
    openLabel: 'Load',
    defaultUri: vscode.Uri.parse(`${root.uri}/`),
  });
  if (chosen?.[0]) {
    await server.execute('planls.loadPlan', root.uri, chosen[0].fsPath);
  }
}

export async function copyMarkdown(server: Server, root: Root): Promise<void> {
  await vscode.env.clipboard.writeText(await server.request('planls/markdown', root.uri));
  vscode.window.setStatusBarMessage('Copied the plan as Markdown', 5000);
}

export async function doctor(server: Server, root: Root, output: vscode.OutputChannel): Promise<void> {
  const progress = { location: vscode.ProgressLocation.Window, title: 'Examining the root' };
  output.replace(await vscode.window.withProgress(progress, () => server.request('planls/doctor', root.uri)));
  output.show(true);
}
