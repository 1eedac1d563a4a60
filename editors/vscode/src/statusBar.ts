import * as vscode from 'vscode';
import { isPlanned, withoutIcons } from './editor';
import type { Root } from './protocol';
import type { Roots } from './roots';
import type { Server } from './server';
import { isShared } from './units';

const icons = { info: '$(checklist)', warning: '$(warning)', error: '$(error)' };

/** Shows the current root's plan in a few characters, or why there is none. */
export function statusBar(server: Server, roots: Roots): vscode.Disposable {
  const item = vscode.window.createStatusBarItem('plan', vscode.StatusBarAlignment.Left);
  item.name = 'Plan';

  const show = (text: string, tooltip: string | vscode.MarkdownString, command: string, failed = false) => {
    Object.assign(item, { text, tooltip, command });
    item.backgroundColor = failed ? new vscode.ThemeColor('statusBarItem.errorBackground') : undefined;
    item.show();
  };
  const update = () => {
    const root = roots.current;
    const active = vscode.window.activeTextEditor?.document;
    const editing = active !== undefined && isPlanned(active);
    if (server.failure) {
      show('$(error) planls is not running', server.failure, 'planls.restart', true);
    } else if (!vscode.workspace.isTrusted && editing) {
      show('$(shield) no plan until trusted', 'Planning starts programs in this folder.', 'workbench.trust.manage');
    } else if (root && (!editing || roots.of(active.uri.toString()))) {
      const text = [root.brief, root.state].filter(Boolean).join(' · ').replace('  ', '\u2002');
      show(`${root.activity ? '$(sync~spin)' : icons[root.level]} ${withoutIcons(text)}`, tooltipOf(root), pickerOf(root));
    } else {
      item.hide();
    }
  };
  update();
  return vscode.Disposable.from(item, roots.onDidChange(update));
}

/** How many units a tooltip lists. */
const listedUnits = 12;

function pickerOf(root: Root): string {
  return isShared(root) ? 'planls.pickUnit' : 'planls.pickEnvironment';
}

function tooltipOf(root: Root): vscode.MarkdownString {
  const tooltip = new vscode.MarkdownString();
  const units = root.units.length > 1 ? root.units.map((unit) => `${unit.name}: ${unit.summary}`) : [];
  const choice = isShared(root) ? 'unit in view' : root.pulumi ? 'stack' : 'environment';
  const lines = [
    units.length > 0 ? root.summary : `${root.name}: ${root.summary}`,
    ...units.slice(0, listedUnits),
    units.length > listedUnits ? `… and ${units.length - listedUnits} more` : '',
    root.target,
    root.base ? `Changes that the plan of ${root.base} has too are pending.` : root.baseProblem && `No base: ${root.baseProblem}.`,
    root.activity && `${root.activity}…`,
    `Click to select the ${choice}.`,
  ];
  for (const line of lines.filter(Boolean)) {
    tooltip.appendText(line).appendMarkdown('\n\n');
  }
  return tooltip;
}
