// The choice of the base, which tells a branch's own changes from those that were pending.
import * as vscode from 'vscode';
import { withoutIcons } from './editor';
import type { Root } from './protocol';
import type { Roots } from './roots';
import type { Server } from './server';

export async function pickBase(server: Server, roots: Roots, root: Root): Promise<void> {
  const names = await server.request('planls/bases', root.uri);
  const choice = await vscode.window.showQuickPick<vscode.QuickPickItem & { revision?: string }>(
    [
      { revision: '', label: 'The default branch' },
      { revision: 'HEAD', label: 'HEAD', description: 'all that is committed counts as pending' },
      ...names.map((name) => ({ revision: name, label: withoutIcons(name), description: name === root.base ? 'in use' : '' })),
      { label: 'Another revision…' },
    ],
    { placeHolder: 'What this work starts from. Changes that its plan has too are pending' },
  );
  const revision = choice && (choice.revision ?? (await vscode.window.showInputBox({ prompt: 'A branch, a tag or a commit' })));
  if (revision !== undefined) {
    await roots.selectBase(root, revision.trim());
  }
}
