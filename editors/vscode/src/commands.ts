// The commands that act on a root and have no view of their own.
import * as vscode from 'vscode';
import { isPlanned, notice, withoutIcons } from './editor';
import type { Root } from './protocol';
import type { Roots } from './roots';
import type { Server } from './server';

export async function pickEnvironment(roots: Roots, root: Root): Promise<void> {
  if (root.environments.length === 0) {
    void vscode.window.showInformationMessage(notice(`${root.name} has one target: ${root.target}. Name others as environments in .planls.hcl.`));
    return;
  }
  const choice = await vscode.window.showQuickPick(
    [
      ...root.environments.map((name) => ({ name, label: withoutIcons(name), description: name === root.environment ? 'in use' : '' })),
      { name: '', label: 'Automatic', description: 'as the folder was initialized' },
    ],
    { placeHolder: `The environment to plan ${root.name} against` },
  );
  if (choice) {
    await roots.selectEnvironment(root, choice.name);
  }
}

/** The CLI reads the disk, so its verdict on unsaved work would be about something else. */
export async function verify(server: Server, root: Root): Promise<void> {
  const unsaved = vscode.workspace.textDocuments.filter((document) => document.isDirty && isPlanned(document));
  if (unsaved.length > 0) {
    const choice = await vscode.window.showWarningMessage('Verify plans the saved files, and some are not saved.', { modal: true }, 'Save and Verify');
    if (!choice || !(await Promise.all(unsaved.map((document) => document.save()))).every(Boolean)) {
      return;
    }
  }
  // The server's own progress goes to the status bar, where it cannot be cancelled.
  const progress = { location: vscode.ProgressLocation.Notification, title: notice(`verifying ${root.name}`), cancellable: true };
  await vscode.window.withProgress(progress, async (_, token) => {
    try {
      void vscode.window.showInformationMessage(notice(await server.verify(root.uri, token)));
    } catch (error) {
      if (!token.isCancellationRequested) {
        throw error;
      }
    }
  });
}

export async function openSavedPlan(server: Server, root: Root): Promise<void> {
  const chosen = await vscode.window.showOpenDialog({
    title: 'A plan file, or the output of show -json',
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
