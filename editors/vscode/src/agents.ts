// Offers `planls mcp` to the editor's agents.
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import * as vscode from 'vscode';
import { notice } from './editor';
import type { Server } from './server';

// The API is new in VS Code 1.101, and the extension is built against that of the oldest release that it supports.
interface Definition {
  cwd?: vscode.Uri;
}

interface Provider {
  onDidChangeMcpServerDefinitions: vscode.Event<void>;
  provideMcpServerDefinitions(): Definition[];
  resolveMcpServerDefinition(definition: Definition): Promise<Definition>;
}

interface NewerAPI {
  McpStdioServerDefinition?: new (label: string, command: string, args: string[]) => Definition;
  lm: { registerMcpServerDefinitionProvider?(id: string, provider: Provider): vscode.Disposable };
}

/** There is a server for each folder of a trusted workspace. */
export function offerToAgents(server: Server, memory: vscode.Memento): vscode.Disposable {
  const { McpStdioServerDefinition: Stdio, lm } = vscode as NewerAPI;
  if (!Stdio || !lm.registerMcpServerDefinitionProvider) {
    return vscode.Disposable.from();
  }
  const changed = new vscode.EventEmitter<void>();
  const provider: Provider = {
    onDidChangeMcpServerDefinitions: changed.event,
    provideMcpServerDefinitions: () => {
      const folders = vscode.workspace.isTrusted ? (vscode.workspace.workspaceFolders ?? []) : [];
      return folders.map(({ name, uri }) => {
        const definition = new Stdio(folders.length > 1 ? `planls in ${name}` : 'planls', server.program(), ['mcp', uri.fsPath]);
        definition.cwd = uri;
        return definition;
      });
    },
    resolveMcpServerDefinition: async (definition) => {
      await (definition.cwd && askForTrust(server, memory, definition.cwd.fsPath));
      return definition;
    },
  };
  return vscode.Disposable.from(
    changed,
    lm.registerMcpServerDefinitionProvider('planls', provider),
    vscode.workspace.onDidChangeWorkspaceFolders(() => changed.fire()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => changed.fire()),
    vscode.workspace.onDidChangeConfiguration((change) => change.affectsConfiguration('planls.path') && changed.fire()),
  );
}

/** The server goes by planls's own trust list, which Workspace Trust does not add to. */
async function askForTrust(server: Server, memory: vscode.Memento, folder: string): Promise<void> {
  const key = `trusted for agents ${folder}`;
  if (memory.get<boolean>(key)) {
    return;
  }
  const detail = 'Planning runs the providers that are installed there, and fetches state through your own CLI.';
  if (await vscode.window.showInformationMessage(notice(`let agents plan ${folder}?`), { modal: true, detail }, 'Trust the Folder')) {
    await promisify(execFile)(server.program(), ['trust', folder]);
    await memory.update(key, true);
  }
}
