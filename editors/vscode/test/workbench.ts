// VS Code, as code-server in Chromium, and the things that a user does and sees in it.
import { execFileSync, spawn } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as pause } from 'node:timers/promises';
import { inspect, isDeepStrictEqual } from 'node:util';
import { chromium, type FrameLocator, type Locator, type Page } from 'playwright-core';

/** Bounds every wait, so that a hang fails with a message. Nothing relies on it to pass. */
const patience = 300_000;
/** How long a menu that may have opened too early is given before it is opened again. */
const attempt = { timeout: 10_000 };

const quiet = {
  'telemetry.telemetryLevel': 'off',
  'extensions.autoCheckUpdates': false,
  'extensions.ignoreRecommendations': true,
  'chat.disableAIFeatures': true,
  'git.enabled': false,
  'remote.autoForwardPorts': false,
  'files.autoSave': 'off',
  'security.workspace.trust.startupPrompt': 'never',
  'workbench.startupEditor': 'none',
  'workbench.quickOpen.closeOnFocusLost': false,
  'workbench.tips.enabled': false,
  'workbench.reduceMotion': 'on',
  'workbench.secondarySideBar.defaultVisibility': 'hidden',
  'window.autoDetectColorScheme': true,
  'workbench.preferredDarkColorTheme': 'Dark Modern',
  'workbench.preferredLightColorTheme': 'Light Modern',
  'workbench.editor.useModal': 'off',
  'workbench.editor.languageDetection': false,
  // A tooltip that a resting mouse brings up can cover the next thing to click.
  'workbench.hover.delay': 3_600_000,
  'editor.hover.delay': 10_000,
  'breadcrumbs.enabled': false,
  'editor.minimap.enabled': false,
  'editor.cursorBlinking': 'solid',
  'editor.occurrencesHighlight': 'off',
  'editor.quickSuggestions': { other: 'off', strings: 'off', comments: 'off' },
};

export interface Setup {
  vsix: string;
  browser: string;
  folder: string;
  /** The file to open, relative to the folder. */
  file: string;
  viewport: { width: number; height: number };
  settings?: object;
  /** More extensions to install. */
  neighbours?: string[];
}

/** Runs a script in a fresh installation, and leaves no process or file behind. */
export async function withWorkbench(setup: Setup, script: (workbench: Workbench) => Promise<void>): Promise<void> {
  const home = mkdtempSync(join(tmpdir(), 'planls-code'));
  const settingsFile = join(home, 'user', 'User', 'settings.json');
  mkdirSync(join(settingsFile, '..'), { recursive: true });
  writeFileSync(settingsFile, JSON.stringify({ ...quiet, ...setup.settings }));

  const env = { ...process.env, EXTENSIONS_GALLERY: '{}', XDG_CONFIG_HOME: join(home, 'config'), XDG_DATA_HOME: join(home, 'data'), XDG_CACHE_HOME: join(home, 'cache') };
  const folders = ['--user-data-dir', join(home, 'user'), '--extensions-dir', join(home, 'extensions')];
  const install = [setup.vsix, ...(setup.neighbours ?? [])].flatMap((vsix) => ['--install-extension', vsix]);
  execFileSync('code-server', [...folders, ...install], { env });
  const flags = ['--bind-addr', '127.0.0.1:0', '--auth', 'none', '--disable-telemetry', '--disable-update-check', '--disable-proxy'];
  const server = spawn('code-server', [...folders, ...flags], { env, detached: true, stdio: ['ignore', 'pipe', 'ignore'] });
  process.on('SIGTERM', () => process.exit(1));
  process.on('exit', () => {
    if (server.pid && server.exitCode === null) {
      process.kill(-server.pid, 'SIGKILL'); // its whole group, which has the extension and the language server
    }
    rmSync(home, { recursive: true, force: true, maxRetries: 10 });
  });
  const url = await new Promise<URL>((resolve, reject) => {
    server.on('error', reject).on('exit', (code) => reject(new Error(`code-server ended with ${String(code)}`)));
    createInterface(server.stdout).on('line', (line) => {
      const address = /listening on (http:\/\/127\S+)/.exec(line)?.[1];
      if (address) {
        resolve(new URL(address));
      }
    });
  });

  const browser = await chromium.launch({
    executablePath: setup.browser,
    timeout: patience,
    args: [
      ...['--disable-gpu', '--disable-quic', '--no-first-run', '--disable-background-networking', '--disable-component-update', '--disable-sync'],
      ...['--no-proxy-server', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'],
    ],
  });
  try {
    const page = await browser.newPage({ viewport: setup.viewport, colorScheme: 'dark', permissions: ['clipboard-read', 'clipboard-write'] });
    page.setDefaultTimeout(patience);
    url.searchParams.set('folder', setup.folder);
    url.searchParams.set('payload', JSON.stringify([['openFile', `vscode-remote://${url.host}${join(setup.folder, setup.file)}`]]));
    await page.goto(url.href);
    await script(new Workbench(page));
  } finally {
    await browser.close();
    server.stdout.destroy();
    server.unref();
  }
}

/** Runs steps in order. Given a folder, it leaves there a picture of each in both themes, or of the failure. */
export async function play(w: Workbench, steps: Record<string, (w: Workbench) => Promise<void>>, screenshots: string): Promise<void> {
  const capture = (name: string) => w.page.screenshot({ path: join(screenshots, `${name.replaceAll(/\W+/g, '-')}.png`) });
  for (const [index, [name, step]] of Object.entries(steps).entries()) {
    console.log(`${Math.round(process.uptime())} s: ${name}`);
    try {
      await step(w);
    } catch (error) {
      console.log(await w.page.locator('.monaco-workbench').innerText({ timeout: 10_000 }).catch(String));
      await (screenshots && capture('failure'));
      throw error;
    }
    if (screenshots) {
      await capture(`${index + 10} ${name}`);
      await w.theme('light');
      await capture(`${index + 10} ${name} light`);
      await w.theme('dark');
    }
  }
}

/** Editors draw spaces as other kinds of space. */
function plain(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}

/** Waits until `get` gives what is wanted. A pattern is matched against a list's lines together. */
export async function expect(what: string, get: () => Promise<string | string[]>, want: RegExp | string | string[]): Promise<void> {
  let got: unknown;
  for (const deadline = Date.now() + patience; Date.now() < deadline; ) {
    got = await get().catch((error: unknown) => (error instanceof Error ? error : undefined));
    if (!(got instanceof Error) && (want instanceof RegExp ? want.test([got].flat().join('\n')) : isDeepStrictEqual(got, want))) {
      return;
    }
    await pause(200);
  }
  throw new Error(`${what}: got ${inspect(got)}, want ${inspect(want)}`);
}

export async function texts(locator: Locator): Promise<string[]> {
  return (await locator.allTextContents()).map(plain);
}

export class Workbench {
  readonly page: Page;

  constructor(page: Page) {
    this.page = page;
  }

  get statusItem(): Locator {
    return this.page.locator('[id="planls.planls.plan"]');
  }

  get picture(): FrameLocator {
    return this.page.frameLocator('iframe.webview').frameLocator('#active-frame');
  }

  /** One column of editors, from the left. */
  group(index: number): Locator {
    return this.page.locator('.editor-group-container').nth(index);
  }

  /** A row of the Plan view. */
  row(label: string): Locator {
    return this.page.locator('.sidebar .monaco-list-row', { hasText: label });
  }

  /** The status bar's text, without the age of the state. */
  readonly status = async () => (await texts(this.statusItem)).join().replace(/ · state .*/, '');

  readonly notifications = () => texts(this.page.locator('.notification-list-item-message'));

  readonly rows = async () => (await this.page.locator('.sidebar .monaco-list-row .monaco-icon-label-container').evaluateAll(
    (labels) => labels.map((label) => [...label.children].map((part) => part.textContent).join(' ')),
  )).map(plain);

  /** The active file and the cursor's line. */
  readonly place = async () => {
    const [tab] = await texts(this.page.locator('.editor-group-container.active .tab.active .label-name'));
    const [cursor] = await texts(this.page.locator('[id="status.editor.selection"]'));
    return `${tab ?? ''}:${/\d+/.exec(cursor ?? '')?.[0] ?? ''}`;
  };

  /** The lines on show in an editor, each with its coloured hints in «». */
  async lines(editor = this.group(0)): Promise<string[]> {
    const lines = await editor.locator('.view-lines:not(.line-delete) > .view-line').evaluateAll((all) =>
      all
        .sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
        .map((line) => {
          const hints = [...line.querySelectorAll('[class*="ced-"]')].map((span) => getComputedStyle(span, '::after').content).filter((text) => text !== 'none');
          return line.textContent + hints.map((text) => ` «${text.slice(1, -1).replaceAll('\\"', '"').trim()}»`).join('');
        }),
    );
    return lines.map(plain);
  }

  readonly hints = async () => (await this.lines()).filter((line) => line.includes('«'));

  /** The colour and slant of the hint on the line that holds some text. */
  async hintLook(text: string): Promise<string[]> {
    return this.group(0).locator('.view-line', { hasText: text }).locator('[class*="ced-"]').evaluateAll((spans) =>
      spans
        .map((span) => getComputedStyle(span, '::after'))
        .filter((style) => style.content !== 'none')
        .map((style) => `${style.color} ${style.fontStyle}${style.opacity === '1' ? '' : ' dimmed'}`),
    );
  }

  /** Does something again until it works: a menu shows what was true at the moment that it opened. */
  async retrying(action: () => Promise<void>): Promise<void> {
    for (const deadline = Date.now() + patience; ; ) {
      try {
        await action();
        return;
      } catch (error) {
        if (Date.now() > deadline) {
          throw error;
        }
        await this.page.keyboard.press('Escape');
      }
    }
  }

  /** Types into the palette, and picks a row. */
  async palette(typed: string, row: RegExp): Promise<void> {
    const choice = this.page.locator('.quick-input-list .monaco-list-row .label-name', { hasText: row }).first();
    await this.retrying(async () => {
      await this.page.keyboard.press('F1');
      await this.page.locator('.quick-input-box input').fill(typed, attempt);
      await choice.waitFor(attempt);
    });
    await choice.click();
    await this.page.mouse.move(0, 0); // or it would hover over what was beneath
  }

  command(title: string): Promise<void> {
    return this.palette(`>${title}`, new RegExp(`^${title.replace(/[()]/g, '\\$&')}…?$`));
  }

  /** Puts the cursor in the leftmost editor. */
  async goTo(line: number, column: number): Promise<void> {
    await this.group(0).locator('.tab.active .label-name').click();
    await this.palette(`:${line}:${column}`, new RegExp(`line ${line}\\b`, 'i'));
    await this.group(0).locator('.monaco-editor.focused').waitFor();
    await expect('the cursor', () => texts(this.page.locator('[id="status.editor.selection"]')), [`Ln ${line}, Col ${column}`]);
  }

  /** Types over some characters of the leftmost editor. */
  async typeOver(line: number, column: number, length: number, text: string): Promise<void> {
    await this.goTo(line, column);
    for (let i = 0; i < length; i++) {
      await this.page.keyboard.press('Shift+ArrowRight');
    }
    await (text ? this.page.keyboard.type(text) : this.page.keyboard.press('Delete'));
  }

  /** Shows the hover at the cursor, once it holds some text. */
  async hover(text: string | RegExp): Promise<void> {
    await this.retrying(async () => {
      await this.page.keyboard.press('Control+k');
      await this.page.keyboard.press('Control+i');
      await this.page.locator('.monaco-hover:not(.hidden)', { hasText: text }).waitFor(attempt);
    });
  }

  /** Opens the quick fixes at the cursor, once the first has a title. Enter then applies it. */
  async quickFixes(title: string): Promise<void> {
    await this.retrying(async () => {
      await this.page.keyboard.press('Control+Period');
      await this.page.locator('.action-widget .monaco-list-row.focused', { hasText: title }).waitFor(attempt);
    });
  }

  /** Grants Workspace Trust, by way of the extension's status item. */
  async trust(): Promise<void> {
    await this.statusItem.click();
    await this.page.locator('.workspace-trust-editor').getByRole('button', { name: /^Trust(?! Parent)/ }).first().click();
    await this.page.locator('.workspace-trust-editor.trusted').waitFor();
    const modal = this.page.locator('.monaco-modal-editor-block');
    await modal.getByRole('button', { name: /^Close/ }).first().click();
    await modal.waitFor({ state: 'detached' });
  }

  /** Replaces the settings for the remote machine, which is where the extension runs. */
  async configure(settings: object): Promise<void> {
    const tab = this.page.locator('.tab.active', { hasText: 'settings.json' });
    const text = this.page.locator('.monaco-editor.focused[data-uri$="settings.json"]');
    await this.palette('>Preferences: Open Remote Settings (JSON)', /Remote Settings \(JSON\)/);
    await text.waitFor();
    await this.page.keyboard.press('Control+a');
    await this.page.keyboard.insertText(JSON.stringify(settings));
    await tab.and(this.page.locator('.dirty')).waitFor();
    await this.page.keyboard.press('Control+s');
    await tab.and(this.page.locator(':not(.dirty)')).waitFor();
    await this.command('View: Close Editor');
    await tab.waitFor({ state: 'detached' });
  }

  async theme(colorScheme: 'dark' | 'light'): Promise<void> {
    await this.page.emulateMedia({ colorScheme });
    await this.page.locator(colorScheme === 'dark' ? '.monaco-workbench.vs-dark' : '.monaco-workbench.vs').waitFor();
  }
}
