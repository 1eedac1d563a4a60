// Pulumi's programs are in ordinary languages, so their files are picked by folder and not by name alone.
import { existsSync } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import * as vscode from 'vscode';
import { type LanguageClient, TextDocumentSyncKind } from 'vscode-languageclient/node';

const projectFiles = ['Pulumi.yaml', 'Pulumi.yml', 'Pulumi.json'];
const libraries = ['node_modules', 'site-packages', 'vendor'];
const names = '{*.ts,*.tsx,*.mts,*.cts,*.js,*.jsx,*.mjs,*.cjs,*.py,*.go,Pulumi.yaml,Pulumi.yml,Pulumi.json,Pulumi.*.yaml,Main.yaml,Main.json}';

/** The answer holds for as long as the document is open. */
const known = new WeakMap<vscode.TextDocument, boolean>();

export function inPulumiProject(document: vscode.TextDocument): boolean {
  let inside = known.get(document);
  if (inside === undefined) {
    inside = vscode.languages.match({ scheme: 'file', pattern: `**/${names}` }, document) > 0 && belongs(dirname(document.uri.fsPath));
    known.set(document, inside);
  }
  return inside;
}

/** Climbs no further than the top of a repository, nor out of a library. */
function belongs(folder: string): boolean {
  if (projectFiles.some((name) => existsSync(join(folder, name)))) {
    return true;
  }
  const last = folder === dirname(folder) || existsSync(join(folder, '.git')) || libraries.some((name) => folder.endsWith(sep + name));
  return !last && belongs(dirname(folder));
}

/**
 * Has a running client serve each folder in which a program's file is opened. A selector by language
 * would send the server every file of that language, and offer its rename in all of them.
 */
export function attachToPrograms(client: LanguageClient): vscode.Disposable {
  const attached = new Set<string>();
  const attach = (document: vscode.TextDocument) => {
    const id = vscode.Uri.joinPath(document.uri, '..').toString();
    if (attached.has(id) || !inPulumiProject(document) || !client.isRunning()) {
      return;
    }
    attached.add(id);
    const documentSelector = [{ scheme: 'file', pattern: { baseUri: id, pattern: names } }];
    const registration = { id, registerOptions: { documentSelector } };
    client.getFeature('textDocument/didChange').register({ id, registerOptions: { documentSelector, syncKind: TextDocumentSyncKind.Incremental } });
    client.getFeature('textDocument/didSave').register(registration);
    client.getFeature('textDocument/didClose').register(registration);
    client.getFeature('textDocument/didOpen').register(registration); // which opens those that are open
    client.getFeature('textDocument/hover').register(registration);
    client.getFeature('textDocument/inlayHint').register(registration);
    client.getFeature('textDocument/codeLens').register(registration);
    client.getFeature('textDocument/codeAction').register(registration);
  };
  vscode.workspace.textDocuments.forEach(attach);
  return vscode.workspace.onDidOpenTextDocument(attach);
}
