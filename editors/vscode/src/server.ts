import { execFile } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { promisify } from 'node:util';
import * as vscode from 'vscode';
import { CloseAction, ErrorAction, LanguageClient, type Middleware, RevealOutputChannelOn } from 'vscode-languageclient/node';
import { files, messageOf, notice } from './editor';
import type { Commands, Hint, Results, Root } from './protocol';
import { attachToPrograms } from './pulumi';

/** A server that ends this many times within the period is left stopped. */
const crashLimit = { times: 3, period: 3 * 60_000 };

/** The library pops up its own account of each failed start, which would bury the one that helps. */
class QuietClient extends LanguageClient {
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }
}

/** The server's process: finding it, starting it again after a crash, and talking to it. */
export class Server {
  readonly log = vscode.window.createOutputChannel('planls', { log: true });
  /** Why the server is not running, if it should be. */
  failure = '';

  private readonly status = new vscode.EventEmitter<Root[]>();
  /** Fires with every root when any changes, and with none when the server stops or fails. */
  readonly onStatus = this.status.event;

  private client: LanguageClient | undefined;
  private programs: vscode.Disposable | undefined;
  private crashes: number[] = [];
  /** The last start or stop. Each waits for the one before it. */
  private turn = Promise.resolve();

  constructor(
    private readonly extension: vscode.Uri,
    private readonly middleware: Middleware,
  ) {}

  /** Starts the server afresh. In an untrusted workspace it does nothing. */
  restart(): Promise<void> {
    this.crashes = [];
    return this.inTurn(() => this.launch());
  }

  stop(): Promise<void> {
    return this.inTurn(() => this.end());
  }

  request<M extends keyof Results>(method: M, root: string, id?: string): Promise<Results[M]> {
    return this.send(method, { uri: root, id });
  }

  execute<C extends keyof Commands>(command: C, ...args: string[]): Promise<Commands[C]> {
    return this.send('workspace/executeCommand', { command, arguments: args });
  }

  /** Runs the user's own CLI, and returns its verdict. */
  run(command: 'planls.verify' | 'planls.preview', root: string, token: vscode.CancellationToken): Promise<string> {
    return this.send('workspace/executeCommand', { command, arguments: [root] }, token);
  }

  async hints(document: vscode.TextDocument): Promise<Hint[]> {
    if (!this.client?.isRunning()) {
      return [];
    }
    const range = { start: { line: 0, character: 0 }, end: { line: document.lineCount, character: 0 } };
    return (await this.send<Hint[] | null>('textDocument/inlayHint', { textDocument: { uri: document.uri.toString() }, range })) ?? [];
  }

  /** Makes the editor ask again for its own inlay hints. */
  refreshInlayHints(document: vscode.TextDocument): void {
    this.client?.getFeature('textDocument/inlayHint').getProvider(document)?.onDidChangeInlayHints.fire();
  }

  focus(): void {
    this.notify('planls/focus', {});
  }

  /** Says which lines are on the screen, so that they are planned first. */
  view(document: vscode.TextDocument, firstLine: number, lastLine: number): void {
    const range = { start: { line: firstLine, character: 0 }, end: { line: lastLine, character: 0 } };
    this.notify('planls/view', { textDocument: { uri: document.uri.toString() }, range });
  }

  private notify(method: string, params: object): void {
    if (this.client?.isRunning()) {
      this.client.sendNotification(method, params).catch((error: unknown) => this.log.warn(messageOf(error)));
    }
  }

  private async send<T>(method: string, params: object, token?: vscode.CancellationToken): Promise<T> {
    if (!this.client?.isRunning()) {
      throw new Error('the server is not running');
    }
    return token ? this.client.sendRequest<T>(method, params, token) : this.client.sendRequest<T>(method, params);
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    return (this.turn = this.turn.then(work));
  }

  private async end(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    this.programs?.dispose();
    this.report('');
    if (client?.isRunning()) {
      await client.dispose().catch((error: unknown) => this.log.warn(messageOf(error)));
    }
  }

  private async launch(): Promise<void> {
    await this.end();
    if (!vscode.workspace.isTrusted) {
      return;
    }
    const command = this.program();
    try {
      const { stdout } = await promisify(execFile)(command, ['version']);
      if (!stdout.startsWith('planls ')) {
        throw new Error('it is some other program');
      }
      this.log.info(`Starting ${command}: ${stdout.split('\n')[0] ?? ''}`);
    } catch (error) {
      const missing = error instanceof Error && 'code' in error && error.code === 'ENOENT';
      const why = missing ? 'there is no such program' : messageOf(error).trim();
      void this.fail(`Cannot run the server ${command}: ${why}. Set planls.path to a planls program, or empty it to use the extension's own.`, 'Open Settings');
      return;
    }
    const client = this.connect(command);
    this.client = client;
    await client.start().catch(() => this.crashed(client)); // it has logged why
    this.programs = attachToPrograms(client);
  }

  /** The planls to run. */
  program(): string {
    const name = process.platform === 'win32' ? 'planls.exe' : 'planls';
    const bundled = vscode.Uri.joinPath(this.extension, 'bin', name).fsPath;
    const chosen = vscode.workspace.getConfiguration('planls').get('path', '').trim();
    return chosen.replace(/^~(?=[/\\])/, homedir()) || (existsSync(bundled) ? bundled : name);
  }

  private connect(command: string): LanguageClient {
    const client: LanguageClient = new QuietClient(
      'planls',
      { command, args: ['serve'] },
      {
        documentSelector: [files],
        initializationOptions: {
          trusted: true, // it is started only in a trusted workspace
          previewOnSave: vscode.workspace.getConfiguration('planls').get<unknown>('previewOnSave') === true,
        },
        initializationFailedHandler: () => false,
        outputChannel: this.log,
        revealOutputChannelOn: RevealOutputChannelOn.Never,
        middleware: this.middleware,
        errorHandler: {
          error: () => ({ action: ErrorAction.Continue, handled: true }),
          closed: () => {
            this.crashed(client);
            return { action: CloseAction.DoNotRestart, handled: true, message: 'The server has ended.' };
          },
        },
      },
    );
    client.registerFeature({
      fillClientCapabilities: (capabilities) => (capabilities.experimental = { planlsStatus: true }),
      initialize: () => undefined,
      clear: () => undefined,
      getState: () => ({ kind: 'static' }),
    });
    client.onNotification('planls/status', ({ roots }: { roots: Root[] }) => {
      if (this.client === client) {
        this.status.fire(roots);
      }
    });
    return client;
  }

  private crashed(client: LanguageClient): void {
    if (this.client !== client) {
      return; // it was stopped, or its end has been noticed already
    }
    const now = Date.now();
    this.crashes = [...this.crashes.filter((time) => now - time < crashLimit.period), now];
    client.diagnostics?.clear();
    this.client = undefined;
    if (this.crashes.length < crashLimit.times) {
      setTimeout(() => void this.inTurn(() => this.launch())); // once the old client has cleaned up
    } else {
      void this.fail(`The server ended ${crashLimit.times} times in a row, so no plan is shown. Its log may say why.`, 'Show Log');
    }
  }

  private async fail(message: string, remedy: 'Open Settings' | 'Show Log'): Promise<void> {
    this.log.error(message);
    this.report(message);
    const choice = await vscode.window.showErrorMessage(notice(message), remedy, 'Restart');
    if (choice === 'Restart') {
      await this.restart();
    } else if (choice === 'Show Log') {
      this.log.show();
    } else if (choice === 'Open Settings') {
      await vscode.commands.executeCommand('workbench.action.openSettings', 'planls.path');
    }
  }

  private report(failure: string): void {
    this.failure = failure;
    this.status.fire([]);
  }
}
