// Run by vscode_test.go on the repository that editors.Story makes. It looks only at what is on the screen.
import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { expect, play, texts, withWorkbench, type Workbench } from './workbench.ts';

const [vsix = '', browser = '', folder = '', screenshots = ''] = process.argv.slice(2);
const saved = readFileSync(join(folder, 'shop/main.tf'), 'utf8');
const providerStarted = () => existsSync(join(folder, 'provider-started'));

const steps: Record<string, (w: Workbench) => Promise<void>> = {
  'an untrusted folder starts no provider': async (w) => {
    await expect('the status', w.status, 'no plan until trusted');
    await w.typeOver(2, 12, 1, '5');
    await w.command('planls: Restart the Server');
    await w.typeOver(2, 12, 1, '4');
    await expect('the status', w.status, 'no plan until trusted');
    assert(!providerStarted());
  },

  'trust starts the plan': async (w) => {
    await w.trust();
    await expect('the status', w.status, 'prod no changes');
    assert(providerStarted(), 'the provider leaves no mark, so its absence proved nothing');
  },

  'typing changes the hints': async (w) => {
    await w.typeOver(2, 12, 1, '6');
    await expect('the hints', w.hints, /"suffix" { «-\/\+ replace»\nlength = local.length «forces replacement · was 4»/);
    await expect('their colour', () => w.hintLook('"suffix"'), ['rgb(245, 143, 208) normal']);
    await expect('the status', w.status, 'prod ±4');
  },

  'a hover shows the diff': async (w) => {
    await w.goTo(5, 28);
    await w.hover(/length\s+=\s4\s->\s6\s#\sforces\sreplacement/);
  },

  'the Plan view leads to the source': async (w) => {
    await w.page.keyboard.press('Escape');
    await w.page.locator('.activitybar').getByRole('tab', { name: 'Plan' }).click();
    await expect('the rows', w.rows, [
      'Replace 4',
      'random_string.suffix by length',
      'terraform_data.bucket by triggers_replace',
      'module.app 2',
      'terraform_data.worker[0] by triggers_replace',
      'terraform_data.worker[1] by triggers_replace',
    ]);
    await w.row('terraform_data.bucket').click({ position: { x: 80, y: 10 } });
    await expect('the cursor', w.place, 'main.tf:10');
  },

  'before and after open in the diff editor': async (w) => {
    await w.row('random_string.suffix').hover();
    await w.row('random_string.suffix').getByRole('button', { name: 'Compare Before and After' }).click();
    await expect('before', () => w.lines(w.page.locator('.editor.original')), /^length = 4$/m);
    await expect('after', () => w.lines(w.page.locator('.editor.modified')), /^length = 6 # forces replacement$/m);
  },

  'the lens opens the plan, which follows edits and links back': async (w) => {
    await w.command('View: Close Editor');
    await w.page.locator('.codelens-decoration a', { hasText: '4 to replace' }).click();
    await expect('the plan', () => w.lines(w.group(1)), /length = 4 -> 6/);
    await w.typeOver(2, 12, 1, '7');
    await expect('the plan after an edit', () => w.lines(w.group(1)), /length = 4 -> 7/);
    // The editor draws its links again after an edit, and gives one another class while Ctrl is held over it.
    const link = w.group(1).locator('.detected-link, .detected-link-active', { hasText: 'terraform_data.bucket' });
    await expect('the cursor', async () => {
      const place = await w.place();
      if (place !== 'main.tf:10') {
        await link.click({ modifiers: ['Control'], timeout: 2000 });
      }
      return place;
    }, 'main.tf:10');
  },

  'the picture goes from the edited value to all that it replaces': async (w) => {
    await w.goTo(2, 4);
    await w.command('planls: Show the Cascade');
    await expect('the source', () => texts(w.picture.locator('.card.source .name')), ['local.length']);
    await expect('the replaced', () => texts(w.picture.locator('.card.replace .name')), ['random_string.suffix', 'terraform_data.bucket', 'terraform_data.worker']);
    await w.picture.locator('.card', { hasText: 'random_string.suffix' }).click();
    await expect('the cursor', w.place, 'main.tf:5');
  },

  'a half-typed line looks stale': async (w) => {
    await w.command('View: Close Editors in Other Groups');
    await w.typeOver(7, 13, 5, '');
    await expect('the hints', w.hints, /"suffix" { «-\/\+ replace \(stale\)»/);
    await expect('their look', () => w.hintLook('"suffix"'), ['rgb(153, 153, 153) italic']);
  },

  'typing a new block raises no alarm, and its error is listed once': async (w) => {
    await w.command('File: Revert File');
    await expect('the status', w.status, 'prod no changes');
    const icons = await w.statusItem.evaluateHandle((item) => {
      const seen: string[] = [];
      const note = () => seen.push(...[...item.querySelectorAll('.codicon')].map((icon) => icon.className));
      new MutationObserver(note).observe(item, { subtree: true, childList: true, attributes: true });
      return seen;
    });
    const errors = () => texts(w.page.locator('.markers-panel .monaco-list-row', { has: w.page.locator('.codicon-error') }));
    await w.command('View: Focus Problems (Errors, Warnings, Infos)');
    await w.goTo(1, 1);
    await w.page.keyboard.press('Control+End');
    await w.page.keyboard.insertText('resource "terraform_data" "new" {\ncount = 2\ninput = terraform_data.cache.i');
    await expect('the errors of half a block', errors, /./);
    await w.page.keyboard.insertText('\n}\n');
    await expect('the errors', errors, /^Unsupported attribute[^\n]*$/);
    await expect('the status', w.status, /errors/);
    const seen = (await icons.jsonValue()).join();
    assert.match(seen, /codicon-checklist/);
    assert.doesNotMatch(seen, /codicon-error/);
    await w.command('View: Toggle Panel Visibility');
  },

  'a rename destroys': async (w) => {
    await w.command('File: Revert File');
    await expect('the hints', w.hints, []);
    await w.typeOver(14, 28, 5, 'store');
    await expect('the rows', w.rows, ['Destroy 1', 'terraform_data.cache not in the configuration', 'Create 1', 'terraform_data.store']);
    await w.command('planls: Copy the Plan as Markdown');
    await expect('the clipboard', () => w.page.evaluate(() => navigator.clipboard.readText()), /^### 1 to destroy, 1 to add/);
  },

  'the moved fix saves it': async (w) => {
    await w.goTo(14, 30);
    await w.quickFixes('Add a moved block: 0 to destroy');
    await w.page.keyboard.press('Enter');
    await expect('the text', () => w.lines(), /moved {.*\nfrom = terraform_data.cache\nto = terraform_data.store\n}/);
    await expect('the status', w.status, 'prod →1');
  },

  'the status bar switches the environment': async (w) => {
    await w.command('File: Revert File');
    await expect('the status', w.status, 'prod no changes');
    await w.statusItem.click();
    await w.page.locator('.quick-input-list .monaco-list-row', { hasText: 'staging' }).click();
    await expect('the status', w.status, 'staging ~1 ?');
    await expect('the hints', w.hints, /input = var.size «"large" → "small"»/);
    await expect('the lens', () => texts(w.page.locator('.codelens-decoration')), /^1 to change · 1 assumed .* staging: state /);
    await w.typeOver(15, 11, 0, '!');
    await expect('an assumed hint', () => w.hintLook('var.engine'), ['rgb(226, 192, 141) italic']);
  },

  'hints can be hidden, or plain': async (w) => {
    await w.command('File: Revert File');
    await w.command('planls: Toggle Hints');
    await expect('hidden hints', w.hints, []);
    await w.configure({ 'planls.hints': 'plain' });
    await expect('plain hints', () => w.lines(), /^input = var.size ?"large" → "small"$/m);
    await w.configure({ 'planls.hints': 'colored' });
    await expect('coloured hints', () => w.lines(), /^input = var.size «"large" → "small"»$/m);
  },

  'a missing or crashing server is reported': async (w) => {
    await w.configure({ 'planls.path': join(folder, 'nowhere') });
    await expect('the message', w.notifications, /Cannot run the server .*nowhere: there is no such program/);
    await expect('the hints', w.hints, []);
    const crashing = join(folder, 'crashing');
    writeFileSync(crashing, '#!/bin/sh\n[ "$1" = version ] && echo planls test\n', { mode: 0o755 });
    await w.configure({ 'planls.path': crashing });
    await expect('the message', w.notifications, /The server ended 3 times in a row/);
    await expect('the status', w.status, 'planls is not running');
    await expect('the Plan view', () => texts(w.page.locator('.sidebar .message')), /The server ended/);
  },

  'a restart keeps the environment': async (w) => {
    await w.command('Notifications: Clear All Notifications');
    await w.configure({ 'planls.path': '' });
    await expect('the status', w.status, 'staging ~1 ?');
    await w.statusItem.click();
    await w.page.locator('.quick-input-list .monaco-list-row', { hasText: 'Automatic' }).click();
    await expect('the status', w.status, 'prod no changes');
  },

  'a saved plan is laid over the source': async (w) => {
    await w.command('planls: Load a Saved Plan');
    await w.page.locator('.quick-input-list .monaco-list-row', { hasText: 'saved.json' }).click();
    await expect('the hints', w.hints, /«"large" → "huge" \(saved\)»/);
    await w.command('planls: Go Back to the Live Plan');
    await expect('the hints', w.hints, []);
  },

  'verify runs the real CLI': async (w) => {
    await w.command('planls: Verify with the Real CLI');
    await expect('the status', () => texts(w.statusItem), /verified/);
    await w.command('Notifications: Show Notifications');
    await expect('the verdict', w.notifications, /agree/);
  },

  'the doctor reports': async (w) => {
    await w.command('Notifications: Clear All Notifications');
    await w.command('planls: Doctor');
    await expect('the report', () => w.lines(w.page.locator('.part.panel')), /Provider hashicorp\/random/);
    assert.equal(readFileSync(join(folder, 'shop/main.tf'), 'utf8'), saved, 'the file was saved, so the test proves nothing');
  },

  'a picture of a hundred nodes fits its width, with no overlap': async (w) => {
    await w.command('View: Toggle Panel Visibility');
    await w.palette('large/main.tf', /^main.tf$/);
    await expect('the status of another root', w.status, 'large no changes');
    await w.typeOver(2, 16, 1, '2');
    await expect('the status', w.status, 'large ±100');
    await w.command('planls: Show the Cascade');
    await expect('the cards', async () => String(await w.picture.locator('.card').count()), '101');
    const faults = await w.picture.locator('.card').evaluateAll((cards) => {
      const boxes = cards.map((card) => card.getBoundingClientRect());
      const overlap = (a: DOMRect, b: DOMRect) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
      return boxes.filter((a) => boxes.some((b) => overlap(a, b))).length + boxes.filter((box) => box.right > innerWidth).length;
    });
    assert.equal(faults, 0);
  },

  'the picture stays when a card replaces a preview tab': async (w) => {
    await w.command('View: Close Editors in Other Groups');
    await w.palette('branch/locals.tf', /^locals.tf$/);
    await expect('the status', w.status, 'branch ±1 · pending ~1 -1');
    await w.goTo(2, 4);
    await w.command('planls: Show the Cascade');
    await w.picture.locator('.card', { hasText: 'terraform_data.database' }).click();
    await expect('the cursor', w.place, 'main.tf:1');
    assert.equal(await w.page.locator('.tab', { hasText: 'locals.tf' }).count(), 0, 'the tab was no preview, so the test proves nothing');
    writeFileSync(join(folder, 'branch/locals.tf'), '\n\nlocals {\n  engine = "postgres-18"\n}\n');
    await expect('the source, once it has moved', () => texts(w.picture.locator('.card.source')), /^local.engine.*18/);
    execFileSync('git', ['checkout', 'locals.tf'], { cwd: join(folder, 'branch') });
  },

  'a narrow editor has the verdicts, and the diff in sight': async (w) => {
    await expect('the hints', w.hints, /local.engine «forces replacement …»/);
    await expect('the lenses', () => texts(w.page.locator('.codelens-decoration a')), /^1 to replace · pending: 1 to destroy, 1 to change\nstate /);
    await w.goTo(1, 30);
    await w.hover(/postgres-16/);
    const hover = w.page.locator('.monaco-hover:not(.hidden)');
    const [whole, line] = await Promise.all([hover.boundingBox(), hover.getByText(/forces\sreplacement/).first().boundingBox()]);
    assert(whole && line && line.y + line.height <= whole.y + whole.height, 'the diff is out of sight');
  },

  'what is pending is dimmed and folded': async (w) => {
    await w.page.keyboard.press('Escape');
    await w.command('View: Close Editors in Other Groups');
    await expect('the hints', w.hints, /«forces replacement · was "postgres-16"»[^]*«- destroy 1 of 2 \("bob"\) \(pending\)»/);
    await expect('their look', () => w.hintLook('"payments"'), ['rgb(226, 192, 141) normal dimmed']);
    await expect('the rows', w.rows, ['Replace 1', 'terraform_data.database by triggers_replace', 'Pending on main ~1 -1']);
  },

  'a hover shows what an edit alters in a pending change': async (w) => {
    await w.typeOver(8, 13, 5, 'large');
    await expect('the hints', w.hints, /«"shop" → "payments" \(pending\)»\nsize = "large" «"small" → "large"»/);
    await w.goTo(5, 30);
    await w.hover(/What this work alters in a pending change:.*input.size\s=\s"small"\s->\s"large"/s);
  },

  'with HEAD as the base, all is pending and on show': async (w) => {
    await w.page.keyboard.press('Escape');
    await w.command('File: Revert File');
    await w.command('planls: Select the Base');
    await w.page.locator('.quick-input-list .monaco-list-row', { hasText: 'HEAD' }).click();
    await expect('the status', w.status, 'branch pending ~1 ±1 -1');
    await expect('the rows', w.rows, /^Pending on HEAD ~1 ±1 -1\nDestroy 1\nterraform_data.user\[1\] "bob" · out of range for count\nReplace 1\n/);
  },

  'a restart keeps the base': async (w) => {
    await w.command('planls: Restart the Server');
    await w.typeOver(8, 13, 5, 'large'); // so that the old server's status cannot pass for the new one's
    await expect('the status after a restart', w.status, 'branch ~1 · pending ±1 -1');
    await w.command('File: Revert File');
  },

  'the walk-through opens the example': async (w) => {
    await w.palette('>Welcome: Open Walkthrough', /Open Walkthrough/);
    await w.page.locator('.quick-input-list .monaco-list-row', { hasText: 'Get Started with planls' }).click();
    await w.page.locator('.getting-started-step').getByRole('button', { name: 'Open the Example' }).click();
    await expect('the example', w.hints, /"database" { «-\/\+ replace»/);
    await w.page.keyboard.type('2.0.0');
    await expect('an edit of it', w.hints, /«"shop:1.4.0" → "shop:2.0.0"»/);
  },

  'agents are offered the server': async (w) => {
    await w.command('File: Revert File');
    await w.command('View: Close Editor');
    await w.configure({ 'chat.disableAIFeatures': false });
    await w.command('MCP: List Servers');
    await w.page.locator('.quick-input-list .monaco-list-row', { hasText: 'planls' }).waitFor();
    await w.page.keyboard.press('Escape');
  },

  'an apply in the terminal reloads remote state': async (w) => {
    let state = '';
    const backend = createServer((_, response) => response.writeHead(state ? 200 : 404).end(state)).unref();
    await once(backend.listen(0, '127.0.0.1'), 'listening');
    const { port } = backend.address() as AddressInfo;
    const large = readFileSync(join(folder, 'large/main.tf'), 'utf8');
    writeFileSync(join(folder, 'remote/main.tf'), `terraform {\n  backend "http" { address = "http://127.0.0.1:${port}" }\n}\n${large}`);
    await w.palette('remote/main.tf', /^main.tf$/);
    await expect('the status with no state', w.status, 'remote +100');
    await w.command('Terminal: Focus Terminal');
    await w.page.locator('.terminal-command-decoration').first().waitFor(); // the shell reports its commands
    state = readFileSync(join(folder, 'large/terraform.tfstate'), 'utf8');
    await w.page.keyboard.type('true apply\n');
    await expect('the status after it', w.status, 'remote no changes');
  },
};

const settings = { 'workbench.editor.enablePreviewFromQuickOpen': true };
await withWorkbench({ vsix, browser, folder, file: 'shop/main.tf', viewport: { width: 1400, height: 800 }, settings }, (w) => play(w, steps, screenshots));
console.log('all steps passed');
