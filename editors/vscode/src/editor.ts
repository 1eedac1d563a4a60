// Small services of the editor that several views use.
import * as vscode from 'vscode';
import type { Location, Range } from './protocol';
import { inPulumiProject } from './pulumi';

const endings = [
  ...['tf', 'tofu', 'tfvars', 'tf.json', 'tofu.json', 'tfvars.json', 'tftpl', 'tpl'],
  // Terragrunt's shared files may have any name, so the server tells them from other HCL.
  ...['hcl', 'hcl.json', 'tfcomponent.json', 'tfdeploy.json', 'tfstack.json'],
];

/** The files that the server is told about: configuration, variables, templates, stacks and Terragrunt's. */
export const files = { scheme: 'file', pattern: `**/*.{${endings.join(',')}}` };

export function isPlanned(document: vscode.TextDocument): boolean {
  return vscode.languages.match(files, document) > 0 || inPulumiProject(document);
}

export function toRange({ start, end }: Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

/** Shows a place in the source, in the column where source is being edited. */
export async function reveal(location: Location): Promise<void> {
  const uri = vscode.Uri.parse(location.uri);
  const editors = vscode.window.visibleTextEditors;
  const editor = editors.find((e) => e.document.uri.toString() === uri.toString()) ?? editors.find((e) => isPlanned(e.document));
  const { start } = toRange(location.range);
  await vscode.window.showTextDocument(uri, {
    viewColumn: editor?.viewColumn ?? vscode.ViewColumn.One,
    selection: new vscode.Range(start, start),
  });
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Words a notification. One would turn `[text](command:…)` in a path or a value into a link. */
export function notice(text: string): string {
  return `planls: ${text.replaceAll('](', '] (')}`;
}

/** Keeps `$(name)` in a label from being drawn as an icon. */
export function withoutIcons(text: string): string {
  return text.replaceAll('$(', '\\$(');
}

export function setContext(key: string, value: boolean): void {
  void vscode.commands.executeCommand('setContext', `planls.${key}`, value);
}

/**
 * Returns a function that asks for some work to be done. The work runs soon, never twice at once, and
 * once more if it was asked for meanwhile, so its last run always follows the last request.
 */
export function coalesced(work: () => Promise<void>, log: vscode.LogOutputChannel, delay = 0): () => void {
  let wanted = false;
  let running = false;
  const run = async () => {
    running = true;
    while (wanted) {
      await new Promise((resolve) => setTimeout(resolve, delay));
      wanted = false;
      await work().catch((error: unknown) => log.warn(messageOf(error)));
    }
    running = false;
  };
  return () => {
    wanted = true;
    if (!running) {
      void run();
    }
  };
}
