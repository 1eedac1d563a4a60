// The commands that choose among the units which a root's files reach.
import * as vscode from 'vscode';
import { withoutIcons } from './editor';
import type { Root, Unit } from './protocol';
import type { Roots } from './roots';
import type { Server } from './server';

/** An id is the unit's folder, and then its environment if it has one. */
function folderOf({ id }: Unit): string {
  return id.replace(/@[^/]*$/, '');
}

/** Whether units in several folders read the root's files, so that an environment does not tell them apart. */
export function isShared(root: Root): boolean {
  return new Set(root.units.filter((unit) => !unit.downstream).map(folderOf)).size > 1;
}

export async function pickUnit(roots: Roots, root: Root): Promise<void> {
  const choices = root.units.filter((unit) => !unit.downstream).map((unit) => ({
    id: unit.id,
    label: withoutIcons(unit.name),
    description: withoutIcons(unit === root.units[0] ? `in view · ${unit.summary}` : unit.summary),
  }));
  const choice = await vscode.window.showQuickPick(choices, {
    placeHolder: 'The unit to plan first, and to verify. Hints cover them all',
    matchOnDescription: true,
  });
  if (choice) {
    await roots.selectUnit(root, choice.id);
  }
}

/** Tries again to plan a unit. Without an id it asks which, unless there is only one. */
export async function tryUnit(server: Server, root: Root, id?: string): Promise<void> {
  const choices = root.units
    .filter((unit) => unit.notPlanned)
    .map((unit) => ({ id: unit.id, label: withoutIcons(unit.name), description: withoutIcons(unit.notPlanned) }));
  id ??= (choices.length === 1 ? choices[0] : await vscode.window.showQuickPick(choices, { placeHolder: 'The unit to try' }))?.id;
  if (id) {
    await server.execute('planls.planUnit', root.uri, id);
  }
}
